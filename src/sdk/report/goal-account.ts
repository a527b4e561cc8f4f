import type { ToolOutcome } from "../../agent/tool-call.ts";
import type { CheckResult } from "../../harness/checks.ts";
import type { RecordedRuling } from "../../harness/critique.ts";
import type { Move } from "../../harness/flow.ts";
import type { GoalReport } from "../../harness/goal-report.ts";
import type { Goal } from "../../harness/harness.ts";
import type { ExecutionPlan, Step } from "../../harness/plan.ts";
import type { Examined } from "../../harness/standards.ts";
import type { Look } from "../../harness/tree.ts";
import type { RecordOf } from "../../journal/records.ts";
import type { FileChange } from "../../workspace/types.ts";

export interface StepAccount {
  step: Step;
  status: "accepted" | "begun" | "open";
  /** The latest review of it. */
  ruling?: RecordedRuling;
}

export interface CheckAccount {
  command: string;
  /** How it first did ahead of the work that it judges. */
  before?: CheckResult["status"];
  /** How it last did after work. */
  after?: CheckResult["status"];
}

export type Rejection =
  | { type: "check"; step: string | undefined; check: CheckResult }
  | { type: "ruling"; step: string | undefined; ruling: RecordedRuling }
  | { type: "replan"; why: string };

/** The examinations of each check, on the last tree on which it had any. */
export interface Examinations {
  tree: string;
  byCommand: Map<string, { tree: string; all: Examined[] }>;
}

/** What the records say of one goal, whether or not it ended. */
export interface GoalAccount {
  goal: Pick<Goal, "text" | "checks" | "flow" | "outside">;
  steps: StepAccount[];
  checks: Map<string, CheckAccount>;
  examinations: Examinations;
  rejections: Rejection[];
  /** The files that a tool wrote or a review saw changed. */
  touched: Set<string>;
  /** All changes, once the last review has seen them. */
  changes: FileChange[] | undefined;
  lastReview: RecordedRuling | undefined;
  /** Of a workflow's goal step that has completed. */
  report?: GoalReport;
}

export const noExaminations = (): Examinations => ({ tree: "", byCommand: new Map() });

export function noteExamination(examinations: Examinations, { kind, value }: RecordOf<"end">): void {
  if (kind === "tree") examinations.tree = (value as Look).tree;
  if (kind !== "examination" || !value) return;
  const { tree, byCommand } = examinations;
  const examined = value as Examined;
  const earlier = byCommand.get(examined.command);
  byCommand.set(examined.command, { tree, all: [...(earlier?.tree === tree ? earlier.all : []), examined] });
}

export const newAccount = ({ text, checks, flow, outside }: Goal): GoalAccount => ({
  goal: { text, checks, flow, outside },
  steps: [],
  checks: new Map(),
  examinations: noExaminations(),
  rejections: [],
  touched: new Set(),
  changes: undefined,
  lastReview: undefined,
});

export function noteInGoal(account: GoalAccount, record: RecordOf<"end">): void {
  const { key, kind, value } = record;
  const current = account.steps.find(({ status }) => status === "begun");
  noteExamination(account.examinations, record);
  if (kind === "plan") {
    const open = (value as ExecutionPlan).steps.map((step): StepAccount => ({ step, status: "open" }));
    account.steps = [...account.steps.filter(({ status }) => status === "accepted"), ...open];
  } else if (kind === "state") noteMove(account, value as Move);
  else if (kind === "report") account.report = value as GoalReport;
  else if (kind === "check") noteCheck(account, value as CheckResult, current?.step.id);
  else if (kind === "ruling") {
    const ruling = value as RecordedRuling;
    if (ruling.subject === "goal") account.lastReview = ruling;
    if (ruling.subject === "step" && current) current.ruling = ruling;
    if (ruling.decision !== "accept") account.rejections.push({ type: "ruling", step: current?.step.id, ruling });
  } else if (kind === "changes" && /verify\.\d+\/changes$/.test(key)) {
    for (const { path } of value as FileChange[]) account.touched.add(path);
    if (!current) account.changes = value as FileChange[];
  } else if (kind === "tool") {
    const wrote = (value as ToolOutcome).details?.wrote;
    if (wrote) account.touched.add(wrote);
  }
}

function noteMove(account: GoalAccount, { state, step, why }: Move): void {
  const next = account.steps.find(({ status }) => status !== "accepted");
  if (state === "replanning") account.rejections.push({ type: "replan", why: why ?? "" });
  if (!next || step === undefined) return;
  next.status = state === "dispatching" ? "accepted" : "begun";
  account.changes = account.lastReview = undefined;
}

function noteCheck({ checks, rejections }: GoalAccount, check: CheckResult, step: string | undefined): void {
  const { command, status, before } = check;
  const known = checks.get(command) ?? { command };
  checks.set(command, before ? { before: status, ...known } : { ...known, after: status });
  if (!before && status !== "passed") rejections.push({ type: "check", step, check });
}
