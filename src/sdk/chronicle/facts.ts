import type { RecordedRuling } from "../../harness/critique.ts";
import { titleOf } from "../../harness/plan.ts";
import type { JudgedCriterion, Verdict } from "../../harness/verdict.ts";
import type { Answer, JournalRecord } from "../../journal/records.ts";
import { labelOf } from "../../workflow/trail.ts";
import type { FileChange } from "../../workspace/types.ts";
import { accountOf } from "../report/account.ts";
import { type Tested, testsOf, type Weighed, weigh, worthOf } from "../report/checks.ts";
import type { Rejection, StepAccount } from "../report/goal-account.ts";

export interface GoalFacts {
  /** For a workflow's goal step, its visit. */
  name: string;
  /** `worth` says in words what the check proves. */
  checks: (Weighed & { worth: string })[];
  steps: {
    id: string;
    title: string;
    status: StepAccount["status"];
    criteria: (Pick<JudgedCriterion, "id" | "text"> & Partial<JudgedCriterion>)[];
  }[];
  lastReview: RecordedRuling | undefined;
  issues: Verdict["issues"];
  changes: FileChange[] | undefined;
  rejections: Rejection[];
}

/** What a run's report is written from, as plain data. */
export interface Facts {
  output: unknown;
  goals: GoalFacts[];
  /** A workflow's own checks whose protected files changed. */
  tests: Tested[];
  answers: (Answer & { summary: string })[];
  models: string[];
  /** An outside agent worked in it, at a cost that Vera does not know. */
  outside: boolean;
}

export function factsOf(records: readonly JournalRecord[]): Facts {
  const { run, goals, examinations, answers, models, outside } = accountOf(records);
  return {
    output: run.output,
    goals: [...goals].map(([path, account]) => {
      const report = account.report ?? (run.status === "completed" ? run.report : null);
      return {
        name: labelOf(path),
        checks: weigh(account, answers, report).map((check) => ({
          ...check,
          worth: worthOf(check).replaceAll("*", ""),
        })),
        steps: account.steps.map(({ step, status, ruling }) => ({
          id: step.id,
          title: titleOf(step),
          status,
          criteria: ruling?.criteria ?? step.criteria,
        })),
        lastReview: account.lastReview,
        issues: report?.issues ?? [],
        changes: report?.changes ?? account.changes,
        rejections: account.rejections,
      };
    }),
    tests: [...examinations.byCommand.keys()]
      .map((command) => testsOf(examinations, command, answers))
      .filter(({ tests }) => tests),
    answers: answers.map(({ wait, ...answer }) => ({ ...answer, summary: wait.summary })),
    models: [...models],
    outside,
  };
}
