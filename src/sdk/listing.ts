import type { TotalUsage } from "../agent/spend.ts";
import type { Store } from "../journal/store.ts";
import { isOver, type RunSummary, summarize } from "./run-summary.ts";

/** How lists of runs stay quick. */

const batchSize = 200;

/** Runs that are asked about together cost a database one statement. Files are read one by one all the same. */
export function* inBatches<T>(items: readonly T[]): Generator<T[]> {
  for (let at = 0; at < items.length; at += batchSize) yield items.slice(at, at + batchSize);
}

/** The summary of a run that has stopped in order, from its first and last records alone. */
export async function glance(
  store: Store,
  { start, last }: Awaited<ReturnType<Store["ends"]>>,
): Promise<RunSummary<unknown> | undefined> {
  if (last.type !== "stop" || !last.digest) return undefined;
  if (store.isDue && !isOver(last.status) && (await store.isDue(start.runId))) return undefined;
  return summarize(start, last, last.digest as TotalUsage);
}
