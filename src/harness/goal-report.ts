import { paragraphs } from "../base/prompt-text.ts";
import type { FileChange } from "../workspace/types.ts";
import { isFlowCheck } from "./checks.ts";
import type { Goal } from "./harness.ts";
import type { Progress } from "./progress.ts";
import type { Examination } from "./protection/types.ts";
import { needsApproval } from "./standards.ts";
import type { JudgedCriterion, Verdict } from "./verdict.ts";
import type { Upheld } from "./verification.ts";

export interface ReportedCheck {
  command: string;
  /**
   * A `proof` failed before the work, and a `guard` passed then too. The others prove nothing: one passes only with its
   * tests `altered`, and an `unexplained` one has turned to passing though no known file changed.
   */
  role: "proof" | "guard" | "altered" | "unexplained";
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

export const answersOf = ({ accepted }: Progress) =>
  paragraphs(...accepted.filter(({ isAnswer }) => isAnswer).map(({ reply }) => reply)) || undefined;

export const proofsOf = ({ baseline, accepted }: Progress) => [
  ...baseline.filter(({ status }) => status === "failed").map(({ command }) => command),
  ...accepted.flatMap(({ proofs }) => proofs),
];

export const gravestFirst: Examination["verdict"][] = ["bent", "unprotected", "new_tests", "holds"];

export function goalReport(
  goal: Goal,
  progress: Progress,
  { checked, changes, ruling, examinations }: Upheld,
): GoalReport {
  const { accepted, baseline, base } = progress;
  const failedBefore = proofsOf(progress);
  const turned = changes.length > 0 ? "proof" : "unexplained";
  const checks = checked.results.map(({ command }): ReportedCheck => {
    const own = examinations.filter((examination) => examination.command === command);
    const [worst] = own.toSorted((a, b) => gravestFirst.indexOf(a.verdict) - gravestFirst.indexOf(b.verdict));
    const approved = own.some(needsApproval) || undefined;
    const role = worst?.verdict === "bent" && !approved ? "altered" : failedBefore.includes(command) ? turned : "guard";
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
  const goalProven = baseline.some(({ command }) => isProof(command));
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
