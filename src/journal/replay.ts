import { UsageError } from "../base/errors.ts";
import type { JournalRecord, RecordOf } from "./records.ts";

export interface Recorded {
  position: number;
  record: RecordOf<"end">;
}

/** The recorded results that a program has yet to ask for, and the check that it still fits them. */
export class Replay {
  readonly #left = new Map<string, Recorded>();
  /** What ran before a failure that is now retried may have been handling it, and is rightly passed over. */
  #optionalUpTo = 0;

  constructor(records: readonly JournalRecord[]) {
    records.forEach((record, position) => {
      if (record.type === "end") this.#left.set(record.key, { position, record });
      if (record.type === "stop" && record.returned && record.status === "failed") this.#optionalUpTo = position;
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
    for (const [key, { position }] of this.#left) {
      if (position > this.#optionalUpTo) return mismatch(`an effect at "${key}", which the program no longer reaches`);
    }
    return undefined;
  }
}

const mismatch = (what: string) =>
  new UsageError(
    "journal_mismatch",
    `The journal has ${what}. Resume the run with the version of the program that started it.`,
  );
