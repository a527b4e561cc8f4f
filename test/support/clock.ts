/** A clock on which sleeping takes no real time. */
export function fakeClock() {
  const clock = {
    ms: 0,
    slept: [],
    now: () => Date.UTC(2030, 0, 1) + clock.ms,
    elapsed: () => clock.ms,
    async sleep(ms, signal) {
      signal.throwIfAborted();
      clock.slept.push(ms);
      clock.ms += ms;
    },
  };
  return clock;
}

/** Resolves when `signal` aborts, for an action that should still be in flight then. */
export const untilAborted = (signal) =>
  new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
