import {
  type Answer,
  type AnswerEntry,
  abandonmentIn,
  type JournalRecord,
  type RecordOf,
  type StartEntry,
  type Wait,
} from "./records.ts";

type Seal = (text: string) => string;

export const startText = ({ version, runId, kind, title, host, input }: Omit<StartEntry, "seal" | "type">): string =>
  JSON.stringify(["start", version, runId, kind, title, host, input]);

export const adoptText = (start: StartEntry, id: string): string => JSON.stringify(["adopt", id, startText(start)]);

export const answerText = (runId: string, { hash, approved, reason }: Omit<AnswerEntry, "seal" | "type">): string =>
  JSON.stringify(["answer", runId, hash, approved, reason]);

/** An effect that began and has not ended. */
interface Unfinished {
  intent: unknown;
  attempt: number;
  /** How often a process died during it since the last orderly stop. */
  crashes: number;
}

/** What the engine knows of a run: a fold over its records. */
export class History {
  readonly start: RecordOf<"start">;
  readonly unfinished = new Map<string, Unfinished>();
  /** The open waits, by key. */
  readonly waits = new Map<string, Wait>();
  /** Set while the last attempt has ended in order. */
  stop: RecordOf<"stop"> | undefined;
  attempt = 1;
  /** The last attempt that stopped for any reason but an interruption, or 0. */
  attemptsStopped = 0;
  /** The program has returned a failure, which the next attempt tries again. */
  failed = false;
  retries = 0;
  ran = 0;
  /** Undefined for an attempt that has not joined a queue. */
  queued: boolean | undefined;
  /** The key under which each question, by its hash, was ever put. */
  readonly asked = new Map<string, string>();
  readonly #answers = new Map<string, AnswerEntry>();
  readonly #adoptions: RecordOf<"adopt">[] = [];
  readonly #seal: Seal;

  constructor(start: RecordOf<"start">, seal: Seal) {
    this.start = start;
    this.#seal = seal;
  }

  apply(record: JournalRecord): void {
    this.ran = record.ran;
    switch (record.type) {
      case "begin": {
        const crashes = this.unfinished.get(record.key)?.crashes ?? 0;
        this.unfinished.set(record.key, { intent: record.intent, attempt: this.attempt, crashes });
        break;
      }
      case "end":
        this.unfinished.delete(record.key);
        for (const key of abandonmentIn(record)?.waits ?? [record.key]) this.waits.delete(key);
        break;
      case "queue":
        this.queued = record.waiting;
        break;
      case "wait":
        this.waits.set(record.key, record.wait);
        this.asked.set(record.wait.hash, record.key);
        break;
      case "answer":
        this.#answers.set(record.hash, record);
        for (const [key, wait] of this.waits) if (wait.hash === record.hash) this.waits.delete(key);
        break;
      case "stop":
        this.stop = record;
        if (record.status !== "interrupted") this.attemptsStopped = this.attempt;
        if (record.returned) this.failed = record.status === "failed";
        if (record.returned || record.status === "cancelled") this.waits.clear();
        break;
      case "resume":
        for (const effect of this.unfinished.values()) {
          if (this.stop) effect.crashes = 0;
          else if (effect.attempt === this.attempt) effect.crashes++;
        }
        // The new attempt asks again whatever still needs asking.
        this.waits.clear();
        this.stop = undefined;
        this.queued = undefined;
        this.attempt++;
        break;
      case "retry":
        this.retries++;
        this.failed = false;
        this.stop = undefined;
        break;
      case "adopt":
        this.#adoptions.push(record);
        break;
    }
  }

  /** Whether this user started the run, or has trusted it since. */
  get trusted(): boolean {
    const { start } = this;
    return (
      start.seal === this.#seal(startText(start)) ||
      this.#adoptions.some(({ id, seal }) => seal === this.#seal(adoptText(start, id)))
    );
  }

  /** Whether this user gave the answer. */
  isGenuine(answer: AnswerEntry): boolean {
    return answer.seal === this.#seal(answerText(this.start.runId, answer));
  }

  /** A person's "no" to any question under this key. */
  rejectionOf(key: string): Answer | undefined {
    for (const { hash, approved } of this.#answers.values()) {
      const answer = !approved && this.asked.get(hash) === key && this.answerTo(hash);
      if (answer) return answer;
    }
    return undefined;
  }

  answerTo(hash: string): Answer | undefined {
    const answer = this.#answers.get(hash);
    if (!answer || !this.isGenuine(answer)) return undefined;
    return { approved: answer.approved, reason: answer.reason };
  }
}
