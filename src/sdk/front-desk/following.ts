import { setTimeout as sleep } from "node:timers/promises";
import type { JournalRecord } from "../../journal/records.ts";
import type { Roster } from "../chimeras/roster.ts";
import type { RunEvent } from "../events.ts";
import { hasEnded, questionsOf } from "../run-summary.ts";
import { RunView } from "../run-view.ts";
import type { Runs } from "../runs.ts";
import { type FollowedRun, isGoing } from "./standing.ts";

export interface Listener {
  /** Aborting ends the waiting, and never the run. */
  signal?: AbortSignal | undefined;
  /** Called after each look at a run that is waited for further, with its new events, if any. */
  onNews?: ((events: RunEvent[], run: FollowedRun) => void) | undefined;
}

/** What a caller has been told of a run: how many of its records, and the halt that it had come to. */
export interface Heard {
  records: number;
  halt?: string | undefined;
}

const pollMs = 100;

/** Names the point at which a run has stopped or asks, so that the next one can be told from it. */
function haltOf(run: FollowedRun, { history }: RunView): string | undefined {
  const questions = questionsOf(run).map(({ id }) => id);
  // A run whose question has just been answered is about to be resumed.
  if (isGoing(run) || (run.status === "waiting" && questions.length === 0)) return;
  return [history.attempt, run.status, ...questions].join(" ");
}

/**
 * Reads a run's journal, whichever process writes it, until the run ends, comes to a halt that the caller has not
 * `heard` of, or the time is `until`.
 */
export async function followRun(
  { runs, roster, runId }: { runs: Runs; roster: Roster; runId: string },
  { heard, until, signal, onNews }: Listener & { heard: Heard | undefined; until: number },
): Promise<{ run: FollowedRun; heard: Heard }> {
  let view: RunView | undefined;
  let plan: NonNullable<FollowedRun["plan"]> = [];
  let read = 0;
  for (const tail = runs.tail(runId); ; await sleep(pollMs)) {
    const { records, held } = await tail.next();
    const known = heard?.records ?? (view ? 0 : records.length);
    view ??= new RunView(records[0] as JournalRecord);
    const news: RunEvent[] = [];
    for (const record of records) {
      const events = view.apply(record);
      plan = events.find((event) => event.type === "standing")?.steps ?? plan;
      if (++read > known) news.push(...events);
    }
    const run = { ...roster.describe(view, held, true), plan };
    const halt = haltOf(run, view);
    if (hasEnded(run.status) || (halt && halt !== heard?.halt) || Date.now() >= until || signal?.aborted)
      return { run, heard: { records: read, halt } };
    onNews?.(news, run);
  }
}
