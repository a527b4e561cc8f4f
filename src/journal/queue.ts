import { closeSync, mkdirSync, readdirSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { storageFailure } from "./durable-files.ts";
import { lockHolder, takeLock } from "./run-lock.ts";

const pollMs = 100;

export interface QueueOptions {
  folder: string;
  /** How many runs may go at once. */
  places: number;
  runId: string;
  signal: AbortSignal;
  /** Called once, if there is no place at first. */
  onQueued(): void;
}

/**
 * Waits for a place among the runs of any process, first come first served, and returns the function that gives it up.
 * Places and tickets are kernel locks, so a process that dies leaves neither behind.
 */
export async function takePlace({ folder, places, runId, signal, onQueued }: QueueOptions): Promise<() => void> {
  const ticket = `ticket-${Date.now()}-${runId}`;
  let held: number | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    // It gets its name only once it is locked, so that nobody takes it for a dead run's.
    held = await takeLock(join(folder, `new-${runId}`));
    renameSync(join(folder, `new-${runId}`), join(folder, ticket));
    for (let round = 0; ; round++) {
      const place = isFirst(folder, ticket) ? await freePlace(folder, places) : undefined;
      if (place !== undefined) return () => closeSync(place);
      if (round === 0) onQueued();
      await sleep(pollMs, undefined, { signal });
    }
  } catch (error) {
    throw signal.aborted ? error : storageFailure(folder, error);
  } finally {
    rmSync(join(folder, ticket), { force: true });
    if (held !== undefined) closeSync(held);
  }
}

function isFirst(folder: string, ticket: string): boolean {
  for (const name of readdirSync(folder)) {
    if (!name.startsWith("ticket-") || name >= ticket) continue;
    if (lockHolder(join(folder, name))) return false;
    rmSync(join(folder, name), { force: true });
  }
  return true;
}

async function freePlace(folder: string, places: number): Promise<number | undefined> {
  for (let place = 1; place <= places; place++) {
    const file = join(folder, `place-${place}`);
    const held = lockHolder(file) ? undefined : await takeLock(file);
    if (held !== undefined) return held;
  }
  return undefined;
}
