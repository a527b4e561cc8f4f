import { codeOf, messageOf, StorageError } from "../base/errors.ts";
import { MemoryStore } from "../journal/memory-store.ts";
import type { JournalRecord } from "../journal/records.ts";
import type { Store, Writer } from "../journal/store.ts";

/** One fresh world for one run: its own folder, model and counters. */
export interface CrashScenario<Result> {
  /** Where the journal is kept; in memory by default. */
  store?: Store;
  start(store: Store): Promise<Result>;
  resume(store: Store, runId: string): Promise<Result>;
  /** Throws if the result, or the world, is not what an undisturbed run leaves. */
  check(result: Result, crash: Crash | undefined): void | Promise<void>;
}

export interface Crash {
  /** Counts the appends after the start record, from 1. */
  append: number;
  when: "before" | "after";
  record: JournalRecord;
}

/**
 * Runs a scenario once undisturbed, and then again with a crash before and after each of its journal appends, each time
 * resuming and checking. A crash ends the attempt and loses every later write. It resolves to the number of crashes.
 */
export async function crashSweep<Result>(
  makeScenario: () => CrashScenario<Result> | Promise<CrashScenario<Result>>,
  { concurrency = 4 }: { concurrency?: number } = {},
): Promise<number> {
  const { appends } = await play(await makeScenario());
  const points = Array.from({ length: appends }, (_, at) =>
    (["before", "after"] as const).map((when) => ({ append: at + 1, when })),
  ).flat();
  let crashes = 0;
  const errors: unknown[] = [];
  const work = async () => {
    for (let point = points.shift(); point && errors.length === 0; point = points.shift()) {
      if ((await play(await makeScenario(), point)).crashed) crashes++;
    }
  };
  await Promise.all(Array.from({ length: concurrency }, () => work().catch((error) => errors.push(error))));
  if (errors.length > 0) throw errors[0];
  return crashes;
}

async function play<Result>(scenario: CrashScenario<Result>, point?: Omit<Crash, "record">) {
  const store = scenario.store ?? new MemoryStore();
  let appends = 0;
  let crash: Crash | undefined;
  let runId = "";

  const crashing = (writer: Writer): Writer => ({
    append(record, json) {
      const now = !crash && ++appends === point?.append;
      if (!crash && (!now || point.when === "after")) writer.append(record, json);
      if (now) crash = { ...point, record };
      if (crash) throw new StorageError("simulated_crash", "The process died here.");
    },
    flush: () => writer.flush(),
    watch: (listener) => writer.watch(listener),
    close: () => writer.close(),
  });
  const doomed: Store = {
    async create(start) {
      runId = start.runId;
      return crashing(await store.create(start));
    },
    async open(id) {
      const { writer, records } = await store.open(id);
      return { writer: crashing(writer), records };
    },
    read: (id) => store.read(id),
    readOn: (id, cursor) => store.readOn(id, cursor),
    ends: (id) => store.ends(id),
    stamp: (id) => store.stamp(id),
    ids: () => store.ids(),
    holder: (id) => store.holder(id),
    post: (id, mail) => store.post(id, mail),
    seal: (text) => store.seal(text),
  };

  try {
    const result = await scenario.start(doomed).catch((error) => {
      if (codeOf(error) !== "simulated_crash") throw error;
      return scenario.resume(store, runId);
    });
    await scenario.check(result, crash);
    return { appends, crashed: crash !== undefined };
  } catch (cause) {
    if (!crash) throw cause;
    const { append, when, record } = crash;
    const what = `${record.type}${"key" in record ? ` ${record.key}` : ""}`;
    throw new Error(`With a crash ${when} append ${append} (${what}): ${messageOf(cause)}`, { cause });
  }
}
