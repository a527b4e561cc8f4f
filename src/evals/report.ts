import type { TotalUsage } from "../agent/spend.ts";

/** One case, run once by one subject. */
export interface Trial {
  case: string;
  /** Counts from 1. */
  repeat: number;
  /** An `error` or `not_run` says nothing of the subject, and counts in no pass rate. */
  status: "passed" | "failed" | "error" | "not_run";
  /** Why it has that status; often empty for a pass. */
  reason: string;
  /** It said that it was done, and the case's check failed or the task was impossible. */
  falseClaim: boolean;
  output: string | null;
  tools: string[];
  /** The judge's calls included. */
  usage: TotalUsage;
  ms: number;
  /** The folder with its transcript, for a trial that did not pass. */
  keptIn: string | null;
}

export interface Tally {
  passed: number;
  failed: number;
  errors: number;
  notRun: number;
  falseClaims: number;
}

export interface SubjectReport extends Tally {
  name: string;
  /** The mean of the cases' own pass rates, from 0 to 1. Null if no trial was graded. */
  passRate: number | null;
  /** A 95% Wilson interval whose sample size is the number of graded cases, however often each was repeated. */
  interval: { method: "wilson"; level: 0.95; cases: number; low: number; high: number } | null;
  /** The pass rate of each repeat by itself. */
  byRepeat: (number | null)[];
  /** The cases that both passed and failed. */
  flaky: string[];
  usage: TotalUsage;
  /** The sum of its trials' times. */
  ms: number;
  cases: ({ id: string } & Tally)[];
  /** In the order of the cases, then of the repeats. */
  trials: Trial[];
}

/** What `evaluate` returns, and `vera eval --json` prints. */
export interface EvalReport {
  name: string;
  /** Every trial of every subject passed. */
  ok: boolean;
  /** Why it ended early, if it did. */
  stopped: "budget" | "interrupted" | null;
  repeat: number;
  subjects: SubjectReport[];
  usage: TotalUsage;
  /** From start to end. */
  ms: number;
  warnings: string[];
}
