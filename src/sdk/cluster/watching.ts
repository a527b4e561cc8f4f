import { postAnswer } from "../../journal/journal.ts";
import type { JournalRecord, Wait } from "../../journal/records.ts";
import type { Asker } from "../../journal/waits.ts";
import { askerOf } from "../approvals.ts";
import { shielded } from "../events.ts";
import type { RunSummary } from "../run-summary.ts";
import { RunView } from "../run-view.ts";
import { nextPoll, type Runs } from "../runs.ts";
import type { ClusterOptions } from "./options.ts";

export interface Watch extends Pick<ClusterOptions, "onApproval" | "onEvent" | "onRecord"> {
  /** How many of the run's records are no news. */
  known: number;
  signal?: AbortSignal | undefined;
}

/** Follows a cluster's run until it ends or parks, and puts its questions to `onApproval` as they come. */
export async function watch<Output>(runs: Runs, runId: string, options: Watch): Promise<RunSummary<Output>> {
  const [onEvent, onRecord] = [shielded(options.onEvent), shielded(options.onRecord)];
  const questions = new Questions(runs, runId, askerOf(options.onApproval, runId));
  let [view, seen] = [undefined as RunView | undefined, 0];
  try {
    for (const tail = runs.tail(runId); ; await nextPoll()) {
      // An answer that is given during the read makes the run due after it.
      const asking = questions.open;
      const { records, held, due } = await tail.next();
      view ??= new RunView(records[0] as JournalRecord);
      for (const record of records) {
        const events = view.apply(record);
        if (++seen <= options.known) continue;
        onRecord(record);
        events.forEach(onEvent);
      }
      // The questions of an earlier attempt may not be asked again.
      if (seen > options.known || !due) questions.put([...view.history.waits.values()]);
      if (options.signal?.aborted || !(held || due || asking || questions.open)) return view.summary(held, due);
    }
  } finally {
    questions.put([]);
  }
}

/** Each question is put once, and taken back when it needs no answer any more. */
class Questions {
  readonly #ask: ((wait: Wait, signal: AbortSignal) => Promise<void>) | undefined;
  readonly #put = new Set<string>();
  readonly #open = new Map<string, AbortController>();
  #failure: { error: unknown } | undefined;

  constructor(runs: Runs, runId: string, asker: Asker | undefined) {
    this.#ask =
      asker &&
      (async (wait, signal) => {
        const answer = await asker(wait, signal);
        if (answer && !signal.aborted) await postAnswer(runs.store, runId, wait.hash, answer);
      });
  }

  /** It throws what `onApproval` threw. */
  get open(): boolean {
    if (this.#failure) throw this.#failure.error;
    return this.#open.size > 0;
  }

  put(waits: readonly Wait[]): void {
    for (const [hash, asking] of this.#open) {
      if (waits.some((wait) => wait.hash === hash)) continue;
      // The next attempt may ask it again.
      for (const asked of [this.#put, this.#open]) asked.delete(hash);
      asking.abort();
    }
    for (const wait of waits) {
      if (!this.#ask || wait.type !== "approval" || this.#put.has(wait.hash)) continue;
      const asking = new AbortController();
      this.#put.add(wait.hash);
      this.#open.set(wait.hash, asking);
      this.#ask(wait, asking.signal)
        .catch((error) => {
          if (!asking.signal.aborted) this.#failure = { error };
        })
        .finally(() => asking.signal.aborted || this.#open.delete(wait.hash));
    }
  }
}
