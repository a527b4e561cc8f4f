import { setTimeout as sleep } from "node:timers/promises";
import { longestTimerMs } from "./clock.ts";
import type { Flight } from "./flights.ts";
import type { Journal } from "./journal.ts";
import type { Effect } from "./scope.ts";
import type { Waits } from "./waits.ts";

/** What an action needs of the attempt that it runs in. */
export interface Control {
  journal: Journal;
  waits: Waits;
  /** Aborts when nothing new may begin. */
  pausing: AbortSignal;
  mayStart(flight: Flight): boolean;
  /** Awaits something outside the run, during which the action does not count as in flight. */
  standBy<T>(flight: Flight, outside: Promise<T>): Promise<T>;
  fail(message: string): void;
}

export const forever = <T = never>() => new Promise<T>(() => {});

/** Running time may stand still, so a deadline that is all but due is not looked at more often than this. */
const shortestWaitMs = 10;

export function effectOf(control: Control, flight: Flight, kind: string): Effect {
  const { journal, waits } = control;
  const { key } = flight;
  const stay = () => control.standBy(flight, forever());
  const announce = (intent: unknown) => {
    flight.throwIfAborted();
    journal.append({ type: "begin", key, kind, intent });
  };
  const reach = async (ran: number) => {
    for (let left = ran - journal.stopwatch.ms; left > 0; left = ran - journal.stopwatch.ms) {
      const ms = Math.min(Math.max(left, shortestWaitMs), longestTimerMs);
      await sleep(ms, undefined, { signal: flight.signal }).catch(forever);
    }
  };
  return {
    key,
    get signal() {
      return flight.signal;
    },
    pausing: control.pausing,
    cutOff: journal.history.unfinished.get(key),
    announce,
    begin: async (intent) => {
      if (!control.mayStart(flight)) await stay();
      announce(intent);
      await journal.writer.flush();
      flight.throwIfAborted();
    },
    mark: (data) => void (journal.closed || journal.append({ type: "mark", key, kind, data })),
    ask: async (question, sharedKey = key) => {
      if (!control.mayStart(flight)) await stay();
      const answer = waits.ask(sharedKey, { ...question, type: "approval" }, key);
      return answer instanceof Promise ? control.standBy(flight, answer) : answer;
    },
    sleep: (ms) => journal.clock.sleep(ms, AbortSignal.any([control.pausing, flight.signal])).catch(stay),
    ran: () => Math.round(journal.stopwatch.ms),
    until: (ran) => control.standBy(flight, reach(ran)),
    rejection: (sharedKey = key) => journal.history.rejectionOf(sharedKey),
    pause: (why) => {
      if (!flight.aborted) waits.record(key, { ...why, type: "pause" });
      return stay();
    },
    fail: (message) => {
      if (!flight.aborted) control.fail(message);
      return stay();
    },
  };
}
