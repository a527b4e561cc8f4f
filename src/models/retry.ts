import type { ModelError } from "./model-error.ts";

const firstDelayMs = 500;
const longestBackoffMs = 30_000;
/** A server may name any time at all. Asking again once an hour costs nothing and survives a wrong clock. */
const longestRetryAfterMs = 3_600_000;

/** Milliseconds to wait after a call has failed `failures` times in a row, counting from 1. */
export function retryDelay(error: ModelError, failures: number): number {
  // A wait of zero would turn a long outage into a busy loop, so only the first one is taken at its word.
  const { retryAfterMs } = error;
  if (retryAfterMs || (retryAfterMs === 0 && failures === 1)) return Math.min(retryAfterMs, longestRetryAfterMs);
  const backoff = Math.min(firstDelayMs * 2 ** (failures - 1), longestBackoffMs);
  return Math.round(backoff * (1 - Math.random() / 4));
}
