/** What expressions see of a step or a branch. `steps.<id>` adds `visits`. */

export interface Result {
  ok: boolean;
  /** Why it failed; empty if it did not. */
  error: string;
}

export interface AgentResult extends Result {
  /** The final reply; empty after a failure. */
  text: string;
  /** Only with an output schema, and only after a success. */
  output?: unknown;
}

export interface CheckResult extends Result {
  /** -1 for a command that did not run to its end. */
  exitCode: number;
  stdout: string | Withheld;
  stderr: string | Withheld;
  /** Both streams in the order they came, cut in the middle to a size that suits a prompt. */
  log: string;
  timedOut: boolean;
}

export interface ApprovalResult extends Result {
  /** What the person said with their answer; it may be empty. */
  reason: string;
}

export interface GoalResult extends Result {
  /** The closing answer. */
  text: string;
  /** `checks` or `review`; empty after a failure. */
  verifiedBy: string;
  /** The paths that it changed. */
  changes: string[];
}

export interface WorkflowResult extends Result {
  /** That of the `done` step, and only after a success. */
  output?: unknown;
}

/** Every branch has a result, a failed one if it was stopped or never began. */
export type ParallelResult = Result & ({ branches: Record<string, Result> } | { results: Result[] });

export interface DecisionResult extends Result {
  /** The step that it chose. */
  next: string;
}

/** Stands for a value that was too large to keep. An expression that reads it is an error, and never sees a part of it. */
export class Withheld {
  readonly why: string;

  constructor(why: string) {
    this.why = why;
  }
}
