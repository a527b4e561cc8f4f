import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import DataLoader from "dataloader";
import { messageOf, StorageError } from "../base/errors.ts";
import type { JournalRecord, Mail, RecordOf } from "../journal/records.ts";
import {
  type Cursor,
  requireReadable,
  runExists,
  runLocked,
  type Store,
  slotOf,
  unknownRun,
} from "../journal/store.ts";
import type { Database } from "./database.ts";
import { type Lease, PostgresWriter } from "./postgres-writer.ts";

const leaseMs = 6000;
const renewalMs = 1000;

// Leases go by the database's clock alone.
const lease = `interval '${leaseMs} ms'`;
/** Nobody could renew a lease while the server was down, so each gets a whole term from its start. */
const isHeld = `(holder is not null and greatest(lease_until, pg_postmaster_start_time() + ${lease}) > now())`;
/** Whoever asks for a run signals Temporal next. If that has not happened by this time, a worker does it. */
const unlessSignalled = "now() + interval '3 s'";

interface Standing {
  length: number;
  holder: string | null;
  due: boolean;
}

export interface PostgresStoreOptions {
  /** The task queue of the runs that this store creates. */
  queue: string;
  /** Called once mail that needs a worker is stored. */
  onAsked?: ((runId: string, queue: string) => Promise<unknown>) | undefined;
}

/** A cluster's journals. A writer holds a lease, which this store renews, and an epoch, which every append checks. */
export class PostgresStore implements Store {
  readonly #database: Database;
  readonly #options: PostgresStoreOptions;
  readonly #name = `process ${process.pid} on ${hostname()}`;
  readonly #writers = new Set<PostgresWriter>();
  readonly #standing: (runId: string) => Promise<Standing>;
  readonly #ends: (runId: string) => Promise<{ start: string; last: string }>;
  #renewal: NodeJS.Timeout | undefined;

  constructor(database: Database, options: PostgresStoreOptions) {
    this.#database = database;
    this.#options = options;
    this.#standing = this.#batched(
      `select id, length, case when ${isHeld} then holder end as holder, asked > served as due
       from vera.runs where id = any($1)`,
    );
    this.#ends = this.#batched(
      `select id, first.record as start, last.record as last from vera.runs
       join vera.records first on first.run_id = id and first.position = 0
       join vera.records last on last.run_id = id and last.position = length - 1 where id = any($1)`,
    );
  }

  async create(start: RecordOf<"start">): Promise<PostgresWriter> {
    const { runId } = start;
    const [made] = await this.#database.query(
      `with run as (
         insert into vera.runs as old (id, queue, length, holder, claim, lease_until, wake_at)
         values ($1, $2, 1, $3, $4, now() + ${lease}, ${unlessSignalled})
         on conflict (id) do update set claim = $4 where old.claim = $4 returning id
       ), first as (insert into vera.records select id, 0, $5 from run on conflict do nothing)
       select id from run`,
      [runId, this.#options.queue, this.#name, randomUUID(), JSON.stringify(start)],
    );
    if (!made) throw runExists(runId);
    return this.#hold({ runId, epoch: 1, length: 1, asked: 1 });
  }

  async open(runId: string): Promise<{ writer: PostgresWriter; records: JournalRecord[] }> {
    const [taken] = await this.#database.query<Omit<Lease, "runId">>(
      `update vera.runs set epoch = epoch + 1, holder = $2, claim = $3, lease_until = now() + ${lease}
       where id = $1 and (claim = $3 or not ${isHeld}) returning epoch, length, asked`,
      [runId, this.#name, randomUUID()],
    );
    if (!taken) throw runLocked(runId, (await this.holder(runId)) ?? "another process");
    const writer = this.#hold({ runId, ...taken });
    try {
      return { writer, records: await this.#records(runId, 0, taken.length) };
    } catch (error) {
      await writer.close();
      throw error;
    }
  }

  async read(runId: string): Promise<JournalRecord[]> {
    return (await this.readOn(runId)).records;
  }

  async readOn(runId: string, cursor?: Cursor): Promise<{ records: JournalRecord[]; cursor: Cursor }> {
    const { length } = await this.#standing(runId);
    const records = await this.#records(runId, cursor?.offset ?? 0, length);
    return { records, cursor: { lines: length, offset: length } };
  }

  async ends(runId: string): Promise<{ start: RecordOf<"start">; last: JournalRecord }> {
    const { start, last } = await this.#ends(runId);
    return { start: requireReadable(`Run ${runId}`, parsed(runId, start)), last: parsed(runId, last) };
  }

  async stamp(runId: string): Promise<string> {
    const { length, due } = await this.#standing(runId);
    return `${length} ${due}`;
  }

  async ids(): Promise<string[]> {
    return (await this.#database.query<{ id: string }>("select id from vera.runs order by id")).map(({ id }) => id);
  }

  async holder(runId: string): Promise<string | undefined> {
    return (await this.#standing(runId)).holder ?? undefined;
  }

  async isDue(runId: string): Promise<boolean> {
    return (await this.#standing(runId)).due;
  }

  /** The mail and the note that the run is due are one transaction, so a lost signal loses neither. */
  async post(runId: string, mail: Mail): Promise<Mail> {
    const asks = mail.type !== "pause";
    const [posted] = await this.#database.query<{ mail: string; queue: string }>(
      `with run as (
         update vera.runs set asked = asked + $4, wake_at = ${unlessSignalled} where id = $1 returning id, queue
       ), slot as (
         insert into vera.mail as old (run_id, slot, mail) select id, $2, $3 from run
         on conflict (run_id, slot) do update set mail = old.mail returning mail
       ) select mail, queue from run, slot`,
      [runId, slotOf(mail), JSON.stringify(mail), Number(asks)],
    );
    if (!posted) throw unknownRun(runId);
    if (asks) await this.#options.onAsked?.(runId, posted.queue);
    return JSON.parse(posted.mail);
  }

  /** Whoever may write to the database may answer its runs, so there is nothing more to prove. */
  seal(): string {
    return "postgres";
  }

  /** Notes that Temporal has a run's signal. Should Temporal lose its data, the run is signalled again later. */
  async noteSignalled(runId: string): Promise<void> {
    await this.#database.query("update vera.runs set wake_at = now() + interval '10 min' where id = $1", [runId]);
  }

  /** Some due runs whose signal is overdue. No other caller gets them for a while. */
  async unsignalled(queue: string): Promise<string[]> {
    const rows = await this.#database.queryOnce<{ id: string }>(
      `update vera.runs set wake_at = now() + interval '10 s' where id in (
         select id from vera.runs where queue = $1 and asked > served and wake_at < now() and not ${isHeld}
         limit 100 for update skip locked
       ) returning id`,
      [queue],
    );
    return rows.map(({ id }) => id);
  }

  async #records(runId: string, from: number, to: number): Promise<JournalRecord[]> {
    if (from >= to) return [];
    const rows = await this.#database.query<{ record: string }>(
      "select record from vera.records where run_id = $1 and position >= $2 and position < $3 order by position",
      [runId, from, to],
    );
    if (rows.length < to - from) throw damaged(runId, "some of its records are missing");
    const records = rows.map(({ record }) => parsed(runId, record));
    if (from === 0) requireReadable(`Run ${runId}`, records[0] as RecordOf<"start">);
    return records;
  }

  /** Questions about many runs that are asked together cost one statement. */
  #batched<Row>(statement: string): (runId: string) => Promise<Row> {
    const load = async (ids: readonly string[]) => {
      const rows = await this.#database.query<Row & { id: string }>(statement, [ids]);
      const byId = new Map(rows.map((row) => [row.id, row]));
      return ids.map((id) => byId.get(id) ?? unknownRun(id));
    };
    const loader = new DataLoader<string, Row>(load, {
      cache: false,
      maxBatchSize: 500,
      batchScheduleFn: setImmediate,
    });
    return (runId) => loader.load(runId);
  }

  #hold(lease: Lease): PostgresWriter {
    const writer = new PostgresWriter(this.#database, lease, () => {
      this.#writers.delete(writer);
      if (this.#writers.size > 0) return;
      clearInterval(this.#renewal);
      this.#renewal = undefined;
    });
    this.#writers.add(writer);
    // A renewal that fails is made again a second later. Whether the lease outlasts that, each append finds out.
    this.#renewal ??= setInterval(() => this.#renew().catch(() => {}), renewalMs);
    return writer;
  }

  /** One statement renews every lease of this process, and tells of new mail. */
  async #renew(): Promise<void> {
    const writers = [...this.#writers];
    const rows = await this.#database.queryOnce<{ id: string; epoch: number; mail: number }>(
      `update vera.runs run set lease_until = now() + ${lease} from unnest($1::text[], $2::integer[]) held (id, epoch)
       where run.id = held.id and run.epoch = held.epoch
       returning run.id, run.epoch, (select count(*)::integer from vera.mail where run_id = run.id) as mail`,
      [writers.map(({ lease }) => lease.runId), writers.map(({ lease }) => lease.epoch)],
    );
    const mail = new Map(rows.map(({ id, epoch, mail }) => [`${id} ${epoch}`, mail]));
    for (const writer of writers) writer.onRenewal(mail.get(`${writer.lease.runId} ${writer.lease.epoch}`));
  }
}

function parsed<Record extends JournalRecord>(runId: string, json: string): Record {
  try {
    return JSON.parse(json);
  } catch (error) {
    throw damaged(runId, messageOf(error));
  }
}

const damaged = (runId: string, why: string) =>
  new StorageError("journal_damaged", `The journal of run ${runId} is damaged: ${why}. Restore it from a backup.`);
