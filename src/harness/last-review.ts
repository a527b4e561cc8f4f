import { paragraphs } from "../base/prompt-text.ts";
import { rejectionOf } from "../journal/at-most-once.ts";
import type { Scope } from "../journal/scope.ts";
import type { FileChange } from "../workspace/types.ts";
import { isFlowCheck } from "./checks.ts";
import { learn } from "./critique.ts";
import { type Failure, failure, type Goal, type Harness } from "./harness.ts";
import type { Progress } from "./progress.ts";
import { goalCriterion, goalReview } from "./prompts/challenger.ts";
import type { Examination } from "./protection/types.ts";
import { alteredFiles, askAboutAlterations, needsApproval, type Standard } from "./standards.ts";
import { look } from "./tree.ts";
import type { JudgedCriterion, Verdict } from "./verdict.ts";
import { type Refuted, type Upheld, verify } from "./verification.ts";

export interface ReportedCheck {
  command: string;
  /** A `proof` failed before the work, and a `guard` passed then too. An `altered` one proves nothing: see `tests`. */
  role: "proof" | "guard" | "altered";
  from: "goal" | "flow" | "plan";
  /** Present where its protected files changed. */
  tests?: Examination | undefined;
  /** A person approved that it passes only with them altered. */
  approved?: boolean | undefined;
}

/** What a completed goal leaves, and how much of it is proven. */
export interface GoalReport {
  /** The closing answer. */
  output: string;
  /** `checks` needs proof: from one of the goal's checks, or from a check of every step. */
  verifiedBy: "checks" | "review";
  changes: FileChange[];
  /** All passed on the final tree. */
  checks: ReportedCheck[];
  /** `proven` says that a proof passed with the criterion's step. Without it, only a model judged the criterion. */
  criteria: (JudgedCriterion & { step: string; proven: boolean })[];
  /** What the Challenger noticed in accepted work, short of critical. */
  issues: Verdict["issues"];
  trees: { base: string; final: string };
}

const answersOf = ({ accepted }: Progress) =>
  paragraphs(...accepted.filter(({ isAnswer }) => isAnswer).map(({ reply }) => reply)) || undefined;

const proofsOf = ({ baseline, accepted }: Progress) => [
  ...baseline.filter(({ status }) => status === "failed").map(({ command }) => command),
  ...accepted.flatMap(({ proofs }) => proofs),
];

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
    const result = await verify(at, harness, {
      subject: "goal",
      standards: standardsOf(progress),
      examined: progress.examined,
      from: progress.base,
      checks: [...checks],
      known: progress.setback ? undefined : accepted.at(-1)?.checked,
      criteria: [goalCriterion],
      answer: () => answersOf(progress),
      written: [...written, ...progress.written],
      objection: progress.objection,
      prompt: (evidence) => goalReview(goal.text, progress, { ...evidence, proofs: proofsOf(progress) }),
    });
    if (result.status === "refuted") progress.objection = result.objection ?? progress.objection;
    if (result.status !== "upheld") return result;
    const approval = await approveAlterations(at, harness, progress, result);
    if (approval === "lapsed" && ++lapses === goal.limits.lapses)
      return failure("limit", "The workspace keeps changing while the altered tests wait for approval.");
    if (typeof approval === "object") return approval;
    // Replay may bring a pass from before the workspace was altered, or from another home. Eras never come back, so
    // every later attempt takes this same turn.
    if (approval === "stands" && result.checked.era === harness.era) return result;
  }
}

/** Once a step is accepted, its checks have passed before all later ones. */
const standardsOf = ({ base, baseline, accepted }: Progress): Standard[] => [
  ...baseline.map(({ command }) => ({ command, from: base, binding: true })),
  ...accepted.flatMap(({ standards, checked }) =>
    standards.flatMap((standard) =>
      standard.binding ? standard : [standard, { ...standard, from: checked.tree, binding: true }],
    ),
  ),
];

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
  progress.needsPlan = true;
  return failure("rejected", summary);
}

export const gravestFirst: Examination["verdict"][] = ["bent", "unprotected", "new_tests", "holds"];

export function goalReport(
  goal: Goal,
  progress: Progress,
  { checked, changes, ruling, examinations }: Upheld,
): GoalReport {
  const { accepted, baseline, base } = progress;
  const failedBefore = proofsOf(progress);
  const checks = checked.results.map(({ command }): ReportedCheck => {
    const own = examinations.filter((examination) => examination.command === command);
    const [worst] = own.toSorted((a, b) => gravestFirst.indexOf(a.verdict) - gravestFirst.indexOf(b.verdict));
    const approved = own.some(needsApproval) || undefined;
    const role =
      worst?.verdict === "bent" && !approved ? "altered" : failedBefore.includes(command) ? "proof" : "guard";
    const from = baseline.some((check) => check.command === command)
      ? "goal"
      : isFlowCheck(goal, command)
        ? "flow"
        : "plan";
    return {
      command,
      role,
      from,
      tests: worst && { verdict: worst.verdict, files: worst.files, diff: worst.diff },
      approved,
    };
  });
  const isProof = (command: string) => checks.some((check) => check.command === command && check.role === "proof");
  const goalProven = baseline.some(({ status }) => status === "failed");
  const stepsProven = accepted.length > 0 && accepted.every(({ proofs }) => proofs.some(isProof));
  const issues = [...accepted.flatMap((step) => step.ruling.issues), ...ruling.issues];
  const last = accepted.at(-1);
  return {
    output: (last?.isAnswer ? answersOf(progress) : last?.reply) ?? "",
    verifiedBy: goalProven || stepsProven ? "checks" : "review",
    changes,
    checks,
    criteria: accepted.flatMap(({ step, ruling, proofs }) =>
      ruling.criteria.map((criterion) => ({ ...criterion, step: step.id, proven: proofs.some(isProof) })),
    ),
    issues: [...new Map(issues.map((issue) => [issue.summary, issue])).values()],
    trees: { base, final: checked.tree },
  };
}
