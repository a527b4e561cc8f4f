import { paragraphs } from "../base/prompt-text.ts";
import { oneLine } from "../base/text.ts";
import { rejectionOf } from "../journal/at-most-once.ts";
import type { Scope } from "../journal/scope.ts";
import { type CheckResult, runChecks } from "./checks.ts";
import { learn } from "./critique.ts";
import { answersOf, proofsOf } from "./goal-report.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import type { Progress } from "./progress.ts";
import { goalCriterion, goalReview } from "./prompts/challenger.ts";
import { alteredFiles, askAboutAlterations, needsApproval } from "./standards.ts";
import { look } from "./tree.ts";
import { type Refuted, type Upheld, verify } from "./verification.ts";

/** The goal's checks and every accepted step's, on the final tree, and then a review of the goal as a whole. */
export async function lastReview(
  scope: Scope,
  harness: Harness,
  progress: Progress,
): Promise<Upheld | Refuted | Failure> {
  const { goal } = harness;
  const { accepted, baseline } = progress;
  const checks = new Set([...baseline.map(({ command }) => command), ...accepted.flatMap(({ step }) => step.checks)]);
  const written = new Set(
    accepted.flatMap(({ changes }) => changes.filter(({ unseen }) => unseen).map(({ path }) => path)),
  );
  for (let round = 1, lapses = 0; ; round++) {
    const at = scope.child(`last-review.${round}`);
    // A replan may drop a check for good reason. If that one has stopped passing, the Challenger and the person hear of it.
    const dropped = [...progress.guards].filter((command) => !checks.has(command));
    const broken = (await runChecks(at.child("dropped"), harness, dropped, { before: false })).filter(
      ({ status }) => status === "failed",
    );
    const result = await verify(at, harness, {
      subject: "goal",
      standards: progress.standards.all,
      examined: progress.setback ? undefined : accepted.at(-1)?.examined,
      from: progress.base,
      checks: [...checks],
      known: progress.setback ? undefined : accepted.at(-1)?.checked,
      criteria: [goalCriterion],
      answer: () => answersOf(progress),
      written: [...written, ...progress.written],
      objection: progress.objection,
      prompt: (evidence) => goalReview(goal.text, progress, { ...evidence, proofs: proofsOf(progress), broken }),
    });
    if (result.status === "refuted") progress.objection = result.objection ?? progress.objection;
    if (result.status !== "upheld") return result;
    const approval = await approveAlterations(at, harness, progress, result);
    if (approval === "lapsed" && ++lapses === goal.limits.lapses)
      return failure("limit", "The workspace keeps changing while the altered tests wait for approval.");
    if (typeof approval === "object") return approval;
    // Replay may bring a pass from before the workspace was altered, or from another home. Eras never come back, so
    // every later attempt takes this same turn.
    if (approval === "stands" && result.checked.era === harness.era)
      return { ...result, ruling: { ...result.ruling, issues: [...result.ruling.issues, ...broken.map(asIssue)] } };
  }
}

const asIssue = ({ command, output }: CheckResult) =>
  ({
    severity: "major",
    summary: `\`${command}\` passed before the work and fails now. A later plan dropped it.`,
    evidence: oneLine(output, 400),
  }) as const;

/** What passes only with altered tests completes only if a person says so, and only on the tree that was reviewed. */
async function approveAlterations(
  scope: Scope,
  harness: Harness,
  progress: Progress,
  { examinations, checked }: Upheld,
): Promise<"stands" | "outdated" | "lapsed" | Failure> {
  const bent = examinations.filter(needsApproval);
  if (bent.length === 0) return "stands";
  const answer = await scope.effect("alterations", "answer", (effect) =>
    checked.era === harness.era ? askAboutAlterations(effect, bent, scope.retries) : null,
  );
  if (!answer) return "outdated";
  if (answer.approved) {
    const now = await look(scope, "tree-after-approval", harness);
    return now.era !== checked.era ? "outdated" : now.tree === checked.tree ? "stands" : "lapsed";
  }

  const summary = rejectionOf(`the changes to ${alteredFiles(bent) || "the tests"}`, answer.reason);
  const commands = bent.map(({ command }) => command).join("; ");
  await learn(scope, harness, { subject: "goal" }, [
    { text: `Tests were altered to make a check pass: ${commands}`, evidence: summary },
  ]);
  progress.setback = {
    summary,
    detail: paragraphs(
      "Put them back as they were, and make the checks pass with them.",
      ...bent.map(({ diff }) => diff),
    ),
  };
  progress.standards.reject(bent);
  progress.needsPlan = true;
  return failure("rejected", summary);
}
