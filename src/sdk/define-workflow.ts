import type { Limits } from "../agent/budget.ts";
import { UsageError, VeraError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Clock } from "../journal/clock.ts";
import type { Store } from "../journal/store.ts";
import type { TurnOptions } from "./agent-turn.ts";
import type { OnApproval } from "./approvals.ts";
import type { RunEvent } from "./events.ts";
import type { ModelChoice } from "./model-choice.ts";
import type { RunSummary } from "./run-summary.ts";

export interface StepOptions {
  /** It is safe to run twice, so after a crash it runs again without asking. */
  repeatable?: boolean | undefined;
}

export interface StepSurroundings {
  signal: AbortSignal;
  /** The folder that the run's agents and checks work in. It need not be the current one, and on a worker never is. */
  workspace: string;
}

export interface CheckOptions extends StepOptions {
  /** Data reaches the command through these two, never through its text. */
  env?: Record<string, string> | undefined;
  stdin?: string | undefined;
  /** 30 minutes by default. */
  timeoutSeconds?: number | undefined;
  network?: boolean | undefined;
}

export interface CheckOutput {
  exitCode: number;
  stdout: string;
  stderr: string;
}

/** What JSON leaves of a value: a `Date` becomes a string, and a `Map` or `Set` an empty object. */
export type Stored<T> = T extends { toJSON(): infer Json }
  ? Json
  : T extends ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
    ? Record<string, never>
    : T extends object
      ? { [Key in keyof T]: Stored<T[Key]> }
      : T;

/**
 * The steps of a workflow. Each has a name that is unique in its scope, runs once, and gives its recorded result when
 * the run is resumed. Each throws a `StepError` if it fails. Between steps, await nothing else.
 */
export interface Flow {
  readonly runId: string;
  /** Gives the parsed output, or the reply where there is no schema. */
  agent<T = string>(
    name: string,
    role: AgentDefinition | string,
    prompt: string,
    options?: TurnOptions<T> & ModelChoice,
  ): Promise<T>;
  /** Runs a command, in the sandbox where there is one. It fails unless it exits with 0. */
  check(name: string, command: string, options?: CheckOptions): Promise<CheckOutput>;
  /** Waits for a person. It fails if they reject. */
  approval(name: string, message: string, options?: { detail?: string | undefined }): Promise<void>;
  /** Runs your own code. What it returns must survive JSON, and you get that stored form. */
  step<T>(name: string, run: (context: StepSurroundings) => T | Promise<T>, options?: StepOptions): Promise<Stored<T>>;
  /** Nests names, for a loop or a helper that is used twice. */
  scope<T>(name: string, run: (flow: Flow) => T | Promise<T>): Promise<T>;
}

/** A step that failed. It is recorded, so a resumed run throws the same one at the same point. */
export class StepError extends VeraError {
  /** The step's name, after those of its scopes. */
  readonly step: string;
  /** For a check, its exit code and output. */
  readonly output: CheckOutput | undefined;

  /** `code` is `rejected`, `check_failed`, `agent_failed` or `step_failed`. */
  constructor(step: string, { code, message, output }: { code: string; message: string; output?: CheckOutput }) {
    super(code, message);
    this.step = step;
    this.output = output;
  }
}

export interface Workflow<Input, Output> {
  readonly name: string;
  run(flow: Flow, input: Input): Output | Promise<Output>;
}

/** A durable workflow in plain TypeScript. */
export function defineWorkflow<Input = void, Output = void>(
  workflow: Workflow<Input, Output>,
): Workflow<Input, Output> {
  const { name, run } = workflow;
  if (!isText(name) || typeof run !== "function") {
    throw new UsageError("bad_workflow", "A workflow needs a `name` that is not empty, and a `run` function.");
  }
  return Object.freeze({ name, run });
}

export interface WorkflowHost {
  /** Without it, or when it gives undefined, a workflow parks as `waiting`. */
  onApproval?: OnApproval | undefined;
  /** The name by which `vera resume` refers people to this application. */
  host?: string | undefined;
  /** Where workflows' journals are kept; files under `.chimera` by default. */
  store?: Store | undefined;
  clock?: Clock | undefined;
}

export interface WorkflowOptions extends Pick<WorkflowHost, "onApproval"> {
  budget?: Partial<Limits> | undefined;
  /** Aborting stops the run as `interrupted`. It can be resumed. */
  signal?: AbortSignal | undefined;
  onEvent?: ((event: RunEvent) => void) | undefined;
}

/** Both resolve when the run ends or parks. */
export interface BoundWorkflow<Input, Output> {
  run(input: Input, options?: WorkflowOptions): Promise<RunSummary<Stored<Output>>>;
  resume(runId: string, options?: WorkflowOptions & { note?: string | undefined }): Promise<RunSummary<Stored<Output>>>;
}
