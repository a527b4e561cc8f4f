import { StorageError } from "../base/errors.ts";
import type { JournalRecord, Mail } from "../journal/records.ts";
import type { Writer } from "../journal/store.ts";
import type { Database } from "./database.ts";

/** A run as it stood when it was taken. */
export interface Lease {
  runId: string;
  epoch: number;
  length: number;
  asked: number;
}

/** In characters. Records that pile up in an outage are sent in statements of about this size. */
const batchSize = 4 * 2 ** 20;

/** The update locks the run's row, so the records go in before a new epoch begins or not at all. */
const appendFenced = `
  with held as (
    update vera.runs set length = greatest(length, $3 + cardinality($4::text[])), served = greatest(served, $5)
    where id = $1 and epoch = $2 and holder is not null returning id
  ), added as (
    insert into vera.records select id, $3 + number - 1, record from held, unnest($4::text[]) with ordinality new (record, number)
    on conflict do nothing
  ) select id from held`;

/** Appends to one run under its lease. Records are sent as they come, and those that come meanwhile go together. */
export class PostgresWriter implements Writer {
  readonly lease: Lease;
  readonly #database: Database;
  readonly #onClosed: () => void;
  readonly #failed = new AbortController();
  /** The records that are not stored yet. */
  readonly #lines: string[] = [];
  #stored: number;
  #sending: Promise<void> | undefined;
  /** How long the journal is once it holds a stop in order. */
  #servedAt = Number.POSITIVE_INFINITY;
  #listener: ((mail: Mail) => void) | undefined;
  #delivered = new Set<string>();

  constructor(database: Database, lease: Lease, onClosed: () => void) {
    this.#database = database;
    this.lease = lease;
    this.#onClosed = onClosed;
    this.#stored = lease.length;
  }

  /** Aborts when nothing more can be written, as when another writer has taken the run. */
  get failed(): AbortSignal {
    return this.#failed.signal;
  }

  append(record: JournalRecord, json: string): void {
    this.failed.throwIfAborted();
    this.#lines.push(json);
    if (record.type === "stop" && record.status !== "interrupted") this.#servedAt = this.#stored + this.#lines.length;
    this.#sending ??= this.#send();
  }

  async flush(): Promise<void> {
    for (const needed = this.#stored + this.#lines.length; this.#stored < needed && !this.failed.aborted;)
      await this.#sending;
    this.failed.throwIfAborted();
  }

  /** Notes that whatever was asked of the run before it was taken needs no worker. A stop in order notes it too. */
  async serve(): Promise<void> {
    await this.#write([], true);
  }

  /** A later listener takes the place of an earlier one, and is given all the mail again. */
  async watch(listener: (mail: Mail) => void): Promise<void> {
    this.#listener = listener;
    this.#delivered = new Set();
    await this.#fetchMail();
  }

  /** The store's news on each renewal: how much mail the run has, or undefined if the lease is another's. */
  onRenewal(mail: number | undefined): void {
    if (mail === undefined) this.#failed.abort(this.#replaced());
    // What cannot be fetched now is fetched on the next renewal.
    else if (this.#listener && mail > this.#delivered.size) this.#fetchMail().catch(() => {});
  }

  async close(): Promise<void> {
    const { runId, epoch } = this.lease;
    this.#listener = undefined;
    while (this.#sending) await this.#sending;
    this.#onClosed();
    this.#failed.abort(new StorageError("journal_closed", `The journal of run ${runId} is closed.`));
    // A lease that cannot be given back runs out.
    await this.#database
      .queryOnce("update vera.runs set holder = null where id = $1 and epoch = $2", [runId, epoch])
      .catch(() => {});
  }

  async #send(): Promise<void> {
    // Records that are appended together, such as a workspace's mark and the end of its effect, are stored together.
    await new Promise(setImmediate);
    let size = 0;
    const full = this.#lines.findIndex(({ length }) => {
      size += length;
      return size > batchSize;
    });
    const batch = this.#lines.slice(0, full < 0 ? undefined : full + 1);
    try {
      await this.#write(batch, this.#stored + batch.length >= this.#servedAt);
      this.#lines.splice(0, batch.length);
      this.#stored += batch.length;
    } catch (error) {
      this.#failed.abort(error);
    }
    this.#sending = this.#lines.length > 0 && !this.failed.aborted ? this.#send() : undefined;
  }

  async #write(lines: readonly string[], serves: boolean): Promise<void> {
    const { runId, epoch, asked } = this.lease;
    const held = await this.#database.query(appendFenced, [runId, epoch, this.#stored, lines, serves ? asked : 0]);
    if (held.length === 0) throw this.#replaced();
  }

  async #fetchMail(): Promise<void> {
    const rows = await this.#database.query<{ slot: string; mail: string }>(
      "select slot, mail from vera.mail where run_id = $1 order by number",
      [this.lease.runId],
    );
    for (const { slot, mail } of rows) {
      if (this.#delivered.has(slot)) continue;
      this.#delivered.add(slot);
      this.#listener?.(JSON.parse(mail));
    }
  }

  #replaced(): StorageError {
    return new StorageError("lock_lost", `Another process has taken run ${this.lease.runId} over.`);
  }
}
