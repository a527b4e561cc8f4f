import type { JournalRecord } from "../journal/records.ts";
import { StepError } from "./define-workflow.ts";

/** A step that a workflow has begun. `input` is a hash of what it was given. */
export interface Begun {
  path: string;
  input: string;
}

/** How an attempt failed, as its stop record keeps it. */
export interface Failure {
  /** The steps to try again. */
  steps: string[];
  /** The steps that were begun once those had failed, as in a `catch` or `finally`. */
  aftermath: Begun[];
}

/** Follows one attempt, so as to know at its end which steps failed it. */
export class Trail {
  readonly #begun: Begun[] = [];
  /** For each error that a step threw, how many steps had been begun by then. */
  readonly #thrown = new Map<StepError, number>();

  begin(step: Begun): void {
    this.#begun.push(step);
  }

  thrown(error: StepError): StepError {
    this.#thrown.set(error, this.#begun.length);
    return error;
  }

  /** The steps' errors within `error`. If it has none, those that the workflow had not gone on from. */
  blame(error: unknown): { errors: StepError[]; failure: Failure } {
    const named = stepErrorsIn(error).filter((each) => this.#thrown.has(each));
    const errors =
      named.length > 0 ? named : [...this.#thrown].flatMap(([each, at]) => (at === this.#begun.length ? each : []));
    const from = errors.reduce((first, each) => Math.min(first, this.#thrown.get(each) ?? first), this.#begun.length);
    const steps = errors.map(({ step }) => step);
    return {
      errors,
      failure: { steps, aftermath: this.#begun.slice(from).filter(({ path }) => !steps.includes(path)) },
    };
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

  constructor(records: readonly JournalRecord[]) {
    this.#failures = records.flatMap((record) =>
      record.type === "stop" ? ((record.result as { failure?: Failure })?.failure ?? []) : [],
    );
  }

  /**
   * The key of a step's current try. A step that failed the run gets a new one. So does a step of an aftermath that is
   * now given something else, such as a report of success in place of failure.
   */
  tryOf({ path, input }: Begun): string {
    const first = this.#failures.flatMap(({ aftermath }) => aftermath).find((step) => step.path === path);
    return `try.${this.#of(path).length + 1}${first && first.input !== input ? `.${input}` : ""}`;
  }

  /** What was done after this step's last failure, and may have undone the ground that it stood on. */
  aftermathOf(path: string): string[] {
    return (
      this.#of(path)
        .at(-1)
        ?.aftermath.map((step) => step.path) ?? []
    );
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
