import { UsageError } from "../base/errors.ts";
import type { JournalRecord, RecordOf } from "./records.ts";

export interface Recorded {
  position: number;
  record: RecordOf<"end">;
}

/** The recorded results that a program has yet to ask for, and the check that it still fits them. */
export class Replay {
  readonly #left = new Map<string, Recorded>();
  readonly #superseded: (key: string) => boolean;

  constructor(records: readonly JournalRecord[], superseded: (key: string) => boolean = () => false) {
    this.#superseded = superseded;
    records.forEach((record, position) => {
      if (record.type === "end") this.#left.set(record.key, { position, record });
    });
  }

  take(key: string, kind: string, input: string | undefined): Recorded | UsageError | undefined {
    const recorded = this.#left.get(key);
    this.#left.delete(key);
    if (!recorded) return undefined;
    if (recorded.record.kind !== kind)
      return mismatch(`a "${recorded.record.kind}" effect at "${key}", where the program now has a "${kind}"`);
    return recorded.record.input === input
      ? recorded
      : mismatch(`a result at "${key}" for another input than the program now gives`);
  }

  /** Doing anything new while results are unread would repeat finished work under other keys. */
  unread(): UsageError | undefined {
    for (const key of this.#left.keys()) {
      if (!this.#superseded(key)) return mismatch(`an effect at "${key}", which the program no longer reaches`);
    }
    return undefined;
  }
}

const mismatch = (what: string) =>
  new UsageError(
    "journal_mismatch",
    `The journal has ${what}. Resume the run with the version of the program that started it.`,
  );
