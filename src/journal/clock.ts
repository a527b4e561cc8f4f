import { setTimeout as sleep } from "node:timers/promises";

export interface Clock {
  /** The time of day, in milliseconds. */
  now(): number;
  /** Milliseconds that never jump, as the time of day does when a laptop wakes. */
  elapsed(): number;
  sleep(ms: number, signal: AbortSignal): Promise<void>;
}

/** A longer delay makes a timer fire at once. */
export const longestTimerMs = 2 ** 31 - 1;

export const systemClock: Clock = {
  now: Date.now,
  elapsed: () => performance.now(),
  sleep: (ms, signal) => sleep(ms, undefined, { signal }),
};

/** Counts running time: it stands still while a run only waits for a person. */
export class Stopwatch {
  readonly #clock: Clock;
  #total: number;
  #since: number | undefined;

  constructor(clock: Clock, total: number) {
    this.#clock = clock;
    this.#total = total;
  }

  get ms(): number {
    return this.#total + (this.#since === undefined ? 0 : this.#clock.elapsed() - this.#since);
  }

  set running(running: boolean) {
    this.#total = this.ms;
    this.#since = running ? this.#clock.elapsed() : undefined;
  }
}
