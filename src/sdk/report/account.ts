import type { Goal } from "../../harness/harness.ts";
import { isUnder } from "../../journal/flights.ts";
import type { Answer, JournalRecord, RecordOf, Wait } from "../../journal/records.ts";
import type { VisitRow } from "../../workflow/trail.ts";
import type { PinnedGoal } from "../pinned.ts";
import type { RunSummary } from "../run-summary.ts";
import { RunView } from "../run-view.ts";
import {
  type Examinations,
  type GoalAccount,
  newAccount,
  noExaminations,
  noteExamination,
  noteInGoal,
} from "./goal-account.ts";

/** All that a report tells: a fold over a run's records. */
export interface Account {
  run: RunSummary<unknown>;
  /** A goal's own, or those of a workflow's goal steps, by visit. */
  goals: Map<string, GoalAccount>;
  /** A workflow's tries, by path. */
  visits: Map<string, VisitRow>;
  /** Of a workflow's own checks. */
  examinations: Examinations;
  answers: (Answer & { wait: Wait })[];
  models: Set<string>;
  /** An outside agent worked in it. */
  outside: boolean;
}

/** A later try at a goal step goes on with the same goal. */
const visitOf = (path: string): string => path.replace(/-try\d+$/, "");

export function accountOf(records: readonly JournalRecord[]): Account {
  const start = records[0] as RecordOf<"start">;
  const view = new RunView(start);
  const goals = new Map(start.kind === "goal" ? [["", newAccount((start.input as PinnedGoal).goal)]] : []);
  const visits = new Map<string, VisitRow>();
  const atWork = new Set<string>();
  const examinations = noExaminations();
  const asked = new Map<string, Wait>();
  const answers = new Map<string, Account["answers"][number]>();
  const models = new Set<string>();
  let outside = false;

  for (const record of records) {
    for (const event of view.apply(record)) {
      if (event.type === "model_reply") models.add(event.model);
      if (event.type === "outside_start") outside = true;
      if (event.type === "wait") asked.set(event.wait.hash, event.wait);
      if (event.type !== "visit") continue;
      const { path, type, status } = event.visit;
      visits.set(path, event.visit);
      if (type === "goal" && status === "running") atWork.add(path);
      else atWork.delete(path);
    }
    if (record.type === "answer") {
      const wait = asked.get(record.hash);
      if (wait) answers.set(record.hash, { wait, approved: record.approved, reason: record.reason });
    }
    if (record.type !== "end") continue;
    const path = start.kind === "goal" ? "" : [...atWork].find((path) => isUnder(path, record.key));
    if (path !== undefined && record.kind === "goal") goals.set(visitOf(path), newAccount(record.value as Goal));
    const goal = path === undefined ? undefined : goals.get(visitOf(path));
    if (goal) noteInGoal(goal, record);
    else noteExamination(examinations, record);
  }
  return { run: view.summary(false), goals, visits, examinations, answers: [...answers.values()], models, outside };
}
