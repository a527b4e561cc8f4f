import { paragraphs } from "../base/prompt-text.ts";
import type { Scope } from "../journal/scope.ts";
import type { FileChange } from "../workspace/types.ts";
import type { Failure, Harness } from "./harness.ts";
import type { Progress } from "./progress.ts";
import { goalCriterion, goalReview } from "./prompts/challenger.ts";
import type { JudgedCriterion, Verdict } from "./verdict.ts";
import { type Refuted, type Upheld, verify } from "./verification.ts";

/** What a completed goal leaves, and how much of it is proven. */
export interface GoalReport {
  /** The closing answer. */
  output: string;
  /** `checks` needs proof: from one of the goal's checks, or from a check of every step. */
  verifiedBy: "checks" | "review";
  changes: FileChange[];
  /** All passed on the final tree. A `proof` failed before the work; a `guard` passed then too. */
  checks: { command: string; role: "proof" | "guard"; from: "goal" | "plan" }[];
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
  for (let round = 1; ; round++) {
    const result = await verify(scope.child(`last-review.${round}`), harness, {
      subject: "goal",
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
    // Replay may bring a pass from before the workspace was altered, or from another home. Eras never come back, so
    // every later attempt takes this same turn.
    if (result.status !== "upheld" || result.checked.era === harness.era) return result;
  }
}

export function goalReport(progress: Progress, { checked, changes, ruling }: Upheld): GoalReport {
  const { accepted, baseline, base } = progress;
  const proofs = proofsOf(progress);
  const goalProven = baseline.some(({ status }) => status === "failed");
  const stepsProven = accepted.length > 0 && accepted.every((step) => step.proofs.length > 0);
  const issues = [...accepted.flatMap((step) => step.ruling.issues), ...ruling.issues];
  const last = accepted.at(-1);
  return {
    output: (last?.isAnswer ? answersOf(progress) : last?.reply) ?? "",
    verifiedBy: goalProven || stepsProven ? "checks" : "review",
    changes,
    checks: checked.results.map(({ command }) => ({
      command,
      role: proofs.includes(command) ? "proof" : "guard",
      from: baseline.some((check) => check.command === command) ? "goal" : "plan",
    })),
    criteria: accepted.flatMap(({ step, ruling, proofs }) =>
      ruling.criteria.map((criterion) => ({ ...criterion, step: step.id, proven: proofs.length > 0 })),
    ),
    issues: [...new Map(issues.map((issue) => [issue.summary, issue])).values()],
    trees: { base, final: checked.tree },
  };
}
