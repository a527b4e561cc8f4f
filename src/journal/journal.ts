import { randomBytes, randomUUID } from "node:crypto";
import { type Clock, Stopwatch, systemClock } from "./clock.ts";
import { adoptText, answerText, History, startText } from "./history.ts";
import { type Answer, type Entry, formatVersion, type JournalRecord, type Mail, type RecordOf } from "./records.ts";
import type { Store, Writer } from "./store.ts";

export interface NewRun {
  kind: string;
  title?: string;
  host: string;
  input: unknown;
  runId?: string;
}

/** Ids sort by the second they were made in, and their ends are enough to tell them apart. */
export function newRunId(now: number, randomness = 3): string {
  const stamp = new Date(now).toISOString().replace(/\D/g, "");
  return `${stamp.slice(0, 8)}-${stamp.slice(8, 14)}-${randomBytes(randomness).toString("hex")}`;
}

export function historyOf(store: Store, records: readonly JournalRecord[]): History {
  const history = new History(records[0] as RecordOf<"start">, (text) => store.seal(text));
  for (const record of records) history.apply(record);
  return history;
}

/** Answers a wait from any process. It returns the answer that stands, which is an earlier one if there was any. */
export async function postAnswer(store: Store, runId: string, hash: string, answer: Answer): Promise<Answer> {
  const entry = { hash, approved: answer.approved, reason: answer.reason };
  const mail: Mail = { type: "answer", ...entry, seal: store.seal(answerText(runId, entry)) };
  return (await store.post(runId, mail)) as Answer;
}

/** One run, held for writing. */
export class Journal {
  readonly runId: string;
  readonly store: Store;
  readonly writer: Writer;
  readonly history: History;
  readonly clock: Clock;
  readonly stopwatch: Stopwatch;
  /** The records that were there when it was opened. */
  readonly past: readonly JournalRecord[];
  readonly #observers: ((record: JournalRecord) => void)[] = [];
  #closed = false;

  private constructor(store: Store, writer: Writer, past: JournalRecord[], clock: Clock) {
    this.store = store;
    this.writer = writer;
    this.past = past;
    this.clock = clock;
    this.history = historyOf(store, past);
    this.runId = this.history.start.runId;
    this.stopwatch = new Stopwatch(clock, this.history.ran);
  }

  static async create(store: Store, run: NewRun, clock = systemClock): Promise<Journal> {
    const at = clock.now();
    const pinned = { title: run.kind, ...run, version: formatVersion, runId: run.runId ?? newRunId(at) };
    const start = JSON.parse(
      JSON.stringify({ type: "start", ...pinned, seal: store.seal(startText(pinned)), at, ran: 0 }),
    );
    return new Journal(store, await store.create(start), [start], clock);
  }

  static async open(store: Store, runId: string, clock = systemClock): Promise<Journal> {
    const { writer, records } = await store.open(runId);
    return new Journal(store, writer, records, clock);
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** Calls `observer` with each record that is appended from now on. */
  observe(observer: (record: JournalRecord) => void): void {
    this.#observers.push(observer);
  }

  /** Returns the record as a later process would read it. Where none ever will, it is spared the copy. */
  append<E extends Entry>(entry: E): E & JournalRecord {
    let record = { ...entry, at: this.clock.now(), ran: Math.round(this.stopwatch.ms) } as E & JournalRecord;
    if (!this.writer.forgets) {
      const json = JSON.stringify(record);
      record = JSON.parse(json);
      this.writer.append(record, json);
    }
    this.history.apply(record);
    for (const observer of this.#observers) observer(record);
    return record;
  }

  /** Begins a new attempt. A failure that the program returned is tried again. */
  resume(data?: unknown): JournalRecord {
    if (this.history.failed) this.append({ type: "retry" });
    return this.append({ type: "resume", data });
  }

  /** Records that this user trusts a run which another home started. */
  adopt(): void {
    const id = randomUUID();
    this.append({ type: "adopt", id, seal: this.store.seal(adoptText(this.history.start, id)) });
  }

  /** Lets go of the run however `work` ends. */
  async closingAfter<T>(work: () => T | Promise<T>): Promise<T> {
    try {
      return await work();
    } finally {
      await this.close();
    }
  }

  /** Flushes, and lets go of the run even if that fails. Closing again does nothing. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    try {
      await this.writer.flush();
    } finally {
      await this.writer.close();
    }
  }
}
