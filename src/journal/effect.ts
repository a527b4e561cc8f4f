import { setTimeout as sleep } from "node:timers/promises";
import { longestTimerMs } from "./clock.ts";
import type { Flight } from "./flights.ts";
import type { Journal } from "./journal.ts";
import type { Answer, Question } from "./records.ts";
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

/** What an action is given. It is a class, as an object literal with a getter would keep each action's data for long. */
export class LiveEffect implements Effect {
  readonly key: string;
  readonly pausing: AbortSignal;
  readonly cutOff: Effect["cutOff"];
  readonly #control: Control;
  readonly #flight: Flight;
  readonly #kind: string;

  constructor(control: Control, flight: Flight, kind: string) {
    this.key = flight.key;
    this.pausing = control.pausing;
    this.cutOff = control.journal.history.unfinished.get(flight.key);
    this.#control = control;
    this.#flight = flight;
    this.#kind = kind;
  }

  get signal(): AbortSignal {
    return this.#flight.signal;
  }

  announce(intent: unknown): void {
    this.#flight.throwIfAborted();
    this.#control.journal.append({ type: "begin", key: this.key, kind: this.#kind, intent });
  }

  async begin(intent: unknown): Promise<void> {
    if (!this.#control.mayStart(this.#flight)) await this.#stay();
    this.announce(intent);
    await this.#control.journal.writer.flush();
    this.#flight.throwIfAborted();
  }

  mark(data: unknown): void {
    const { journal } = this.#control;
    if (!journal.closed) journal.append({ type: "mark", key: this.key, kind: this.#kind, data });
  }

  async ask(question: Omit<Question, "type">, sharedKey = this.key): Promise<Answer> {
    if (!this.#control.mayStart(this.#flight)) await this.#stay();
    const answer = this.#control.waits.ask(sharedKey, { ...question, type: "approval" }, this.key);
    return answer instanceof Promise ? this.#control.standBy(this.#flight, answer) : answer;
  }

  rejection(sharedKey = this.key): Answer | undefined {
    return this.#control.journal.history.rejectionOf(sharedKey);
  }

  sleep(ms: number): Promise<void> {
    const { clock } = this.#control.journal;
    return clock.sleep(ms, AbortSignal.any([this.pausing, this.signal])).catch(() => this.#stay());
  }

  ran(): number {
    return Math.round(this.#control.journal.stopwatch.ms);
  }

  until(ran: number): Promise<void> {
    return this.#control.standBy(this.#flight, this.#reach(ran));
  }

  pause(why: Omit<Question, "type">): Promise<never> {
    if (!this.#flight.aborted) this.#control.waits.record(this.key, { ...why, type: "pause" });
    return this.#stay();
  }

  fail(message: string): Promise<never> {
    if (!this.#flight.aborted) this.#control.fail(message);
    return this.#stay();
  }

  #stay(): Promise<never> {
    return this.#control.standBy(this.#flight, forever());
  }

  async #reach(ran: number): Promise<void> {
    const { stopwatch } = this.#control.journal;
    for (let left = ran - stopwatch.ms; left > 0; left = ran - stopwatch.ms) {
      const ms = Math.min(Math.max(left, shortestWaitMs), longestTimerMs);
      await sleep(ms, undefined, { signal: this.signal }).catch(forever);
    }
  }
}
