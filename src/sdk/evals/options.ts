import type { Trial } from "../../evals/report.ts";
import type { EvalTask, SubjectResult } from "../../evals/subject.ts";
import type { Tool } from "../../tools/tool.ts";
import type { RuntimeOptions } from "../setup.ts";

/** A subject of the caller's own. Text is a reply that claims success. If it throws, the trial is an error. */
export type SubjectFunction = (task: EvalTask) => string | SubjectResult | Promise<string | SubjectResult>;

export type EvalSubject =
  | "agent"
  | `agent:${string}`
  | "harness"
  | `workflow:${string}`
  | SubjectFunction
  | { name: string; run: SubjectFunction };

/** `budget` bounds the whole eval. `cwd` has the config and the definitions, and is the workspace of cases that name none. */
export interface EvalOptions extends RuntimeOptions {
  /** A lone general agent by default. */
  subjects?: readonly EvalSubject[] | undefined;
  /** How many times each subject runs each case; 1 by default. */
  repeat?: number | undefined;
  /** How many trials run at once; 4 by default. */
  concurrency?: number | undefined;
  /** The model for `llm_judge` cases; the Challenger's by default. */
  judge?: string | undefined;
  /** The ids of the cases to run; all by default. */
  only?: readonly string[] | undefined;
  /** The application's own, from `defineTool`, for agents and workflows. */
  tools?: readonly Tool[] | undefined;
  /** Where the transcripts of trials that did not pass are kept; under `<cwd>/.chimera/evals` by default. */
  keepIn?: string | false | undefined;
  /** Aborting ends the trials that are running. The report then tells of those that had finished. */
  signal?: AbortSignal | undefined;
  onEvent?: ((event: EvalEvent) => void) | undefined;
}

export type EvalEvent =
  | { type: "start"; subjects: string[]; trials: number }
  | { type: "warning"; text: string }
  | ({ type: "trial"; subject: string } & Trial);
