import type { TotalUsage } from "../agent/spend.ts";

/** What a subject is given for one trial. It holds nothing of what is expected. */
export interface EvalTask {
  id: string;
  /** Counts from 1. */
  repeat: number;
  /** The case's input, followed by its visible checks. */
  prompt: string;
  checks: readonly string[];
  inputs: Record<string, unknown>;
  /** The trial's own copy. It is removed once the trial is graded. */
  workspace: string;
  signal: AbortSignal;
}

/**
 * - `done`: it claims success.
 * - `not_done`: it declined, or ended as failed.
 * - `parked`: it waits for a person.
 * - `error`: something broke that is not the subject, such as its provider.
 * - `out_of_budget`: the eval's budget stopped it.
 */
export type SubjectEnding = "done" | "not_done" | "parked" | "error" | "out_of_budget";

export interface SubjectResult {
  /** The final reply. With any other ending than `done`, the reason. */
  output: string;
  /** `done` by default. */
  ending?: SubjectEnding | undefined;
  /** The names of the tools that it called. */
  tools?: readonly string[] | undefined;
  usage?: Partial<TotalUsage> | undefined;
  /** It is kept if the trial does not pass. */
  transcript?: string | undefined;
}

export interface Subject {
  name: string;
  run(task: EvalTask): Promise<SubjectResult>;
}
