import type { JournalRecord } from "../journal/records.ts";
import { StepError } from "./define-workflow.ts";

/** A step that a workflow has begun. `input` is a hash of what it was given. */
export interface Begun {
  path: string;
  input: string;
}

/** How an attempt failed, as its stop record keeps it. */
export interface Failure {
  /** The steps to try again, in the order in which they failed. */
  steps: string[];
  /** Those of them that a person would not have run again after a crash. */
  doubted: string[];
  /** The steps that were still going when the first one failed. */
  rivals: string[];
  /** The steps that were begun after that, as in a `catch` or `finally`. */
  aftermath: Begun[];
}

interface Tracked extends Begun {
  /** These two count the attempt's beginnings and endings. */
  begunAt: number;
  endedAt: number;
  error?: StepError | undefined;
  doubted?: boolean | undefined;
}

/** Follows one attempt, so as to know at its end which steps failed it. */
export class Trail {
  readonly #steps: Tracked[] = [];
  #moment = 0;

  /** Returns the function to call when the step ends. */
  begin(step: Begun): (error?: StepError, doubted?: boolean) => void {
    const tracked: Tracked = { ...step, begunAt: this.#moment++, endedAt: Number.POSITIVE_INFINITY };
    this.#steps.push(tracked);
    return (error, doubted) => void Object.assign(tracked, { endedAt: this.#moment++, error, doubted });
  }

  /** The steps' errors within `error`; or else the latest, with any others that the workflow had not gone on from. */
  blame(error: unknown): StepError[] {
    const failed = this.#failed();
    const within = stepErrorsIn(error);
    const named = failed.filter((step) => within.includes(step.error as StepError));
    const lastBegun = this.#steps.at(-1)?.begunAt ?? 0;
    const blamed =
      named.length > 0 ? named : failed.filter((step) => step === failed.at(-1) || step.endedAt > lastBegun);
    return blamed.map((step) => step.error as StepError);
  }

  /** To be asked once the steps in flight have ended, since any of them that failed too is tried again as well. */
  failure(blamed: readonly StepError[]): Failure {
    const failed = this.#failed();
    const moment = failed.find(({ error }) => error === blamed[0])?.endedAt ?? Number.POSITIVE_INFINITY;
    const rivals = this.#steps.filter(({ begunAt, endedAt }) => begunAt < moment && endedAt > moment);
    const steps = failed.filter((step) => blamed.includes(step.error as StepError) || rivals.includes(step));
    const paths = (some: Tracked[]) => some.map(({ path }) => path);
    return {
      steps: paths(steps),
      doubted: paths(steps.filter(({ doubted }) => doubted)),
      rivals: paths(rivals),
      aftermath: this.#steps
        .filter((step) => step.begunAt > moment && !steps.includes(step))
        .map(({ path, input }) => ({ path, input })),
    };
  }

  #failed(): Tracked[] {
    return this.#steps.filter(({ error }) => error).sort((a, b) => a.endedAt - b.endedAt);
  }
}

function stepErrorsIn(error: unknown, depth = 0): StepError[] {
  if (error instanceof StepError) return [error];
  if (!(error instanceof Error) || depth > 10) return [];
  return [error.cause, ...(error instanceof AggregateError ? error.errors : [])].flatMap((inner) =>
    stepErrorsIn(inner, depth + 1),
  );
}

/** What a run's earlier failures mean for this attempt. Every one of them has been resumed. */
export class Retries {
  readonly #failures: Failure[];
  /** What each step of an aftermath was given the first time. */
  readonly #firstInputs = new Map<string, string>();

  constructor(records: readonly JournalRecord[]) {
    this.#failures = records.flatMap((record) =>
      record.type === "stop" ? ((record.result as { failure?: Failure })?.failure ?? []) : [],
    );
    for (const { path, input } of this.#failures.flatMap(({ aftermath }) => aftermath)) {
      if (!this.#firstInputs.has(path)) this.#firstInputs.set(path, input);
    }
  }

  /**
   * The key of a step's current try. A step that failed the run gets a new one. So does a step of an aftermath that is
   * now given something else, such as a report of success in place of failure.
   */
  tryOf({ path, input }: Begun): string {
    const first = this.#firstInputs.get(path) ?? input;
    return `try.${this.#of(path).length + 1}${first === input ? "" : `.${input}`}`;
  }

  /** Why only a person can say that this step may be tried again, if that is so. */
  concernAbout(path: string): { reason: string; detail?: string } | undefined {
    const failures = this.#of(path);
    const since = new Set(failures.flatMap(({ aftermath }) => aftermath.map((step) => step.path)));
    if (since.size > 0)
      return {
        reason: "other steps ran after it failed. They stay done, and so do the steps before it",
        detail: [...since].join("\n"),
      };
    return failures.some(({ doubted }) => doubted.includes(path))
      ? { reason: "it was once cut off, and may have done its work then" }
      : undefined;
  }

  /**
   * The retried step that this one must end after. Its own result may be on record already, and would otherwise win a
   * race that it had lost.
   */
  leaderOf(path: string): string | undefined {
    return this.#failures
      .findLast(({ steps, rivals }) => rivals.includes(path) || steps[0] === path)
      ?.steps.slice(0, 1)
      .find((leader) => leader !== path);
  }

  /** Whether the program may rightly no longer ask for this effect. */
  supersede(key: string): boolean {
    return this.#failures.some(({ steps, aftermath }) =>
      [...steps, ...aftermath.map(({ path }) => path)].some((path) => key.startsWith(`${path}/try.`)),
    );
  }

  #of(path: string): Failure[] {
    return this.#failures.filter(({ steps }) => steps.includes(path));
  }
}
