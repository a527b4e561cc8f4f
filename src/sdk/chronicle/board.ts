import { setImmediate } from "node:timers/promises";
import { codeOf, messageOf, StorageError } from "../../base/errors.ts";
import { historyOf } from "../../journal/journal.ts";
import type { JournalRecord, RecordOf } from "../../journal/records.ts";
import { glance, inBatches } from "../listing.ts";
import { isOver, type RunSummary } from "../run-summary.ts";
import { RunView } from "../run-view.ts";
import type { Presence, Runs } from "../runs.ts";
import { Chronicle } from "./chronicle.ts";

export interface Listing {
  /** It changes whenever the rest does. */
  version: number;
  /** Newest first. A run that has not changed is the same object as in the last listing. */
  runs: RunSummary<unknown>[];
  damaged: { runId: string; message: string }[];
}

export interface Reading extends Presence {
  /** It changes whenever the run does. */
  version: string;
  chronicle: Chronicle;
}

interface Known {
  /** The journal's, when it was read. */
  stamp: string;
  run?: RunSummary<unknown>;
  damage?: string;
  /** For a run that has not stopped in order, whose process may die without a word. */
  live?: () => Promise<RunSummary<unknown>>;
}

/** How many runs' records are kept in memory. */
const mostOpen = 8;

/** A journal under another run's name would have its questions answered in that run. */
function startOf(runId: string, start: RecordOf<"start">): RecordOf<"start"> {
  if (start.runId === runId) return start;
  const message = `The folder of run ${runId} holds the journal of another, ${start.runId}. Rename or remove it.`;
  throw new StorageError("journal_damaged", message);
}

/** A workspace's runs, for those who look again and again. Each look reads only what has changed since the last. */
export class Board {
  readonly runs: Runs;
  readonly #known = new Map<string, Known>();
  /** The least recently read first. */
  readonly #open = new Map<string, () => Promise<Reading>>();
  #listing: Listing = { version: 0, runs: [], damaged: [] };
  #looking: Promise<Listing> | undefined;

  constructor(runs: Runs) {
    this.runs = runs;
  }

  list(): Promise<Listing> {
    this.#looking ??= this.#look().finally(() => {
      this.#looking = undefined;
    });
    return this.#looking;
  }

  async read(runId: string): Promise<Reading> {
    const read = this.#open.get(runId) ?? this.#reader(runId);
    this.#open.delete(runId);
    this.#open.set(runId, read);
    for (const oldest of [...this.#open.keys()].slice(0, -mostOpen)) this.#open.delete(oldest);
    return read().catch((error) => {
      this.#open.delete(runId);
      throw error;
    });
  }

  /** Whether this user started the run that has these records, or has trusted it since. */
  trusts(records: readonly JournalRecord[]): boolean {
    const seals = records.filter(({ type }) => type === "start" || type === "adopt");
    return historyOf(this.runs.store, seals).trusted;
  }

  #reader(runId: string): () => Promise<Reading> {
    const tail = this.runs.tail(runId);
    let chronicle: Chronicle | undefined;
    return async () => {
      const { records, held, due } = await tail.next();
      chronicle ??= new Chronicle(startOf(runId, records[0] as RecordOf<"start">));
      for (const record of records) chronicle.apply(record);
      return { version: `${chronicle.records.length}.${Number(held)}${Number(due)}`, chronicle, held, due };
    };
  }

  async #look(): Promise<Listing> {
    const ids = new Set(await this.runs.store.ids());
    let changed = false;
    for (const runId of this.#known.keys()) if (!ids.has(runId)) changed = this.#known.delete(runId);
    const mayChange = [...ids].filter((runId) => {
      const { run, live } = this.#known.get(runId) ?? {};
      // A session that has completed a turn can take another.
      return !run || live || !isOver(run.status) || run.kind === "session";
    });
    const renew = async (runId: string) => {
      const before = this.#known.get(runId);
      const now = await this.#renew(runId, before);
      changed ||= now.stamp !== before?.stamp || now.run !== before.run;
      this.#known.set(runId, now);
    };
    for (const some of inBatches(mayChange)) {
      await Promise.all(some.map(renew));
      // Files are read synchronously, so a long look lets other work in.
      await setImmediate();
    }
    if (!changed) return this.#listing;
    const known = [...this.#known];
    this.#listing = {
      version: this.#listing.version + 1,
      runs: known.flatMap(([, { run }]) => run ?? []).sort((a, b) => (a.startedAt < b.startedAt ? 1 : -1)),
      damaged: known.flatMap(([runId, { damage }]) => (damage === undefined ? [] : { runId, message: damage })),
    };
    return this.#listing;
  }

  async #renew(runId: string, before: Known | undefined): Promise<Known> {
    let stamp = "";
    try {
      stamp = await this.runs.store.stamp(runId);
      if (stamp === before?.stamp) return before.live ? { ...before, run: await before.live() } : before;
      const ends = await this.runs.store.ends(runId);
      const start = startOf(runId, ends.start);
      const run = await glance(this.runs.store, ends);
      if (run) return { stamp, run };
      const live = before?.live ?? this.#follower(runId, start);
      return { stamp, live, run: await live() };
    } catch (error) {
      if (codeOf(error) === "database_failed") throw error;
      // Any record can be wrong in a way that only a fold trips over, so this is not for storage errors alone.
      return codeOf(error) === "unknown_run" ? { stamp } : { stamp, damage: messageOf(error) };
    }
  }

  #follower(runId: string, start: RecordOf<"start">): () => Promise<RunSummary<unknown>> {
    const [tail, view] = [this.runs.tail(runId), new RunView(start)];
    let last: ({ run: RunSummary<unknown> } & Presence) | undefined;
    return async () => {
      const { records, held, due } = await tail.next();
      for (const record of records) view.apply(record);
      if (records.length > 0 || held !== last?.held || due !== last.due)
        last = { run: view.summary(held, due), held, due };
      return last.run;
    };
  }
}
