import { setMaxListeners } from "node:events";
import { messageOf, StorageError, UsageError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import { longestTimerMs } from "./clock.ts";
import { Delivery } from "./delivery.ts";
import { type Control, forever, LiveEffect } from "./effect.ts";
import { type Flight, Flights } from "./flights.ts";
import type { Journal } from "./journal.ts";
import type { Abandonment, Ending, Mail, Question, Stop } from "./records.ts";
import { Replay } from "./replay.ts";
import { type Effect, type Engine, type Scope, scopeOf } from "./scope.ts";
import { type Asker, Waits } from "./waits.ts";

export type Program = (scope: Scope) => Promise<Ending>;

type Action<T> = (effect: Effect) => T | Promise<T>;

export interface AttemptOptions {
  /** Without it, a run parks on its first question. */
  ask?: Asker | undefined;
  /** Aborting stops the attempt at once, as `interrupted`. */
  signal?: AbortSignal | undefined;
  /** Aborting lets the actions in flight end, and then stops the attempt as `interrupted`. */
  drain?: AbortSignal | undefined;
  /** Runs between an action and the record of its end, which a failure here prevents. */
  beforeEnd?: ((key: string, kind: string) => Promise<void> | undefined) | undefined;
  /** A pause that was sent to this attempt or a later one still holds. By default only one sent to the current does. */
  firstAttempt?: number | undefined;
  /** The run pauses, ending what is in flight, when its running time over all attempts reaches this. */
  timeLimit?: { ms: number; summary: string } | undefined;
  digest?: (() => unknown) | undefined;
  /** False for a program that only adds to the journal, such as the next turn of a session. */
  replay?: boolean | undefined;
  /** Names the recorded effects that a retry has replaced, and that the program need not ask for. */
  superseded?: ((key: string) => boolean) | undefined;
  /** Runs once the actions have ended. The attempt is over by then, so a failure here changes nothing. */
  beforeStop?: (() => Promise<void>) | undefined;
  /** The program begins once this resolves. Meanwhile the run can be cancelled, which aborts `signal`. */
  admit?: ((signal: AbortSignal) => Promise<void>) | undefined;
}

/** An effect during which the process died this often is likely the cause. */
const maxCrashes = 5;
const tickMs = 5000;

/**
 * Runs a program against its journal until it ends, parks or is stopped, and then closes the journal.
 * It rejects for a `StorageError` or a `UsageError`; any other error becomes a failed stop.
 */
export function advance(journal: Journal, program: Program, options: AttemptOptions = {}): Promise<Stop> {
  return new Attempt(journal, options).run(program);
}

class Attempt implements Engine {
  readonly retries: number;
  readonly #journal: Journal;
  readonly #options: AttemptOptions;
  readonly #waits: Waits;
  readonly #delivery = new Delivery(() => this.#guard(() => this.#onIdle()));
  readonly #replay: Replay;
  readonly #keys = new Set<string>();
  readonly #flights = new Flights(() => this.#onActivity());
  readonly #control: Control;
  readonly #pausing = new AbortController();
  /** New effects wait here until everything recorded has been replayed. */
  #held: (() => void)[] | undefined = [];
  #position: number;
  #timer: NodeJS.Timeout | undefined;
  #onHalt: ((stop: Stop, error?: unknown) => void) | undefined;
  #drained: Promise<void> | undefined;

  constructor(journal: Journal, options: AttemptOptions) {
    this.#journal = journal;
    this.#options = options;
    this.retries = journal.history.retries;
    this.#position = journal.past.length;
    this.#waits = new Waits(
      journal,
      options.ask,
      (error) => void (error ? this.#crash(error) : this.#delivery.nudge()),
    );
    setMaxListeners(0, this.#pausing.signal);
    this.#control = {
      journal,
      waits: this.#waits,
      pausing: this.#pausing.signal,
      mayStart: (flight) => this.#mayStart(flight),
      standBy: (flight, outside) => this.#standBy(flight, outside),
      fail: (message) => this.#halt({ status: "failed", message }),
    };
    this.#replay = new Replay(options.replay === false ? [] : journal.past, options.superseded);
  }

  async run(program: Program): Promise<Stop> {
    const { signal, drain, digest, admit, beforeStop } = this.#options;
    const halted = new Promise<{ stop: Stop; error: unknown }>((resolve) => {
      this.#onHalt = (stop, error) => resolve({ stop, error });
    });
    const interrupt = () => this.#halt({ status: "interrupted" });
    signal?.addEventListener("abort", interrupt);
    if (signal?.aborted) interrupt();
    const windDown = () => this.#windDown();
    drain?.addEventListener("abort", windDown);
    if (drain?.aborted) windDown();
    this.#journal.writer
      .watch((mail) => this.#guard(() => this.#onMail(mail)))
      .then(() => admit?.(this.#pausing.signal).catch((error) => this.#pausing.signal.aborted || this.#crash(error)))
      .then(() => {
        this.#delivery.nudge();
        return this.#onHalt ? program(scopeOf(this)) : forever();
      })
      .then(
        (ending) => {
          const unread = ending.status === "completed" && this.#replay.unread();
          if (unread) this.#crash(unread);
          else this.#halt({ ...ending, returned: true });
        },
        (error) => void this.#crash(error),
      );

    const ticker = setInterval(() => this.#guard(() => this.#tick()), tickMs).unref();
    const { stop, error } = await halted;
    clearInterval(ticker);
    signal?.removeEventListener("abort", interrupt);
    drain?.removeEventListener("abort", windDown);
    await this.#drained;
    await beforeStop?.().catch(() => {});
    try {
      const over = stop.returned || stop.status === "cancelled";
      const waits = over ? [] : [...this.#journal.history.waits.values()];
      this.#journal.append({ type: "stop", ...stop, waits, digest: digest?.() });
    } finally {
      await this.#journal.close();
    }
    if (error instanceof StorageError || error instanceof UsageError) throw error;
    return stop;
  }

  perform<T>(key: string, kind: string, action: Action<T>, given?: string): Promise<T> {
    if (this.#keys.has(key)) throw new UsageError("duplicate_key", `Two effects of one run have the key "${key}".`);
    this.#keys.add(key);
    if (this.#flights.isAbandoned(key)) return forever();
    const input = given === undefined ? undefined : sha256(given).slice(0, 16);
    const recorded = this.#replay.take(key, kind, input);
    if (recorded instanceof UsageError) return this.#crash(recorded);
    if (recorded) return this.#deliver(key, recorded.position, recorded.record.value as T);
    const held = this.#held;
    if (!held) return this.#execute(key, kind, action, input);
    return new Promise((resolve) => held.push(() => resolve(this.#execute(key, kind, action, input))));
  }

  load<T>(fetch: () => Promise<T>): Promise<T> {
    return this.#delivery.hold(fetch().catch((error) => this.#crash(error)));
  }

  async abandon(path: string): Promise<void> {
    const key = `${path}.abandoned`;
    if (this.#keys.has(key)) return forever();
    const drained = this.#flights.abort(path);
    const waits = this.#waits.abandon(path);
    await this.perform<Abandonment>(key, "abandon", () => drained.then(() => ({ path, waits })));
  }

  #deliver<T>(key: string, position: number, value: T): Promise<T> {
    return this.#delivery.add(position, value, () => !this.#flights.isAbandoned(key));
  }

  async #execute<T>(key: string, kind: string, action: Action<T>, input: string | undefined): Promise<T> {
    if (this.#flights.isAbandoned(key)) return forever();
    if ((this.#journal.history.unfinished.get(key)?.crashes ?? 0) >= maxCrashes) {
      const message = `The process died ${maxCrashes} times during "${key}". Resume the run to try once more.`;
      this.#halt({ status: "failed", reason: "limit", message });
    }
    const flight = this.#flights.begin(key);
    try {
      if (!this.#mayStart(flight)) return await this.#standBy(flight, forever());
      const value = await action(new LiveEffect(this.#control, flight, kind));
      const keeping = this.#options.beforeEnd?.(key, kind);
      if (keeping) await keeping;
      // What finished while it was being stopped is recorded too, though it is no longer delivered.
      if (this.#journal.closed) return forever();
      return this.#deliver(key, this.#position++, this.#journal.append({ type: "end", key, kind, value, input }).value);
    } catch (error) {
      return flight.aborted && !(error instanceof StorageError) ? forever() : this.#crash(error);
    } finally {
      this.#flights.end(flight);
    }
  }

  async #standBy<T>(flight: Flight, outside: Promise<T>): Promise<T> {
    this.#flights.setActive(flight, false);
    const value = await outside;
    if (flight.aborted) return forever();
    this.#flights.setActive(flight, true);
    this.#enforceTimeLimit();
    return value;
  }

  #onActivity(): void {
    this.#journal.stopwatch.running = this.#flights.active > 0;
    if (this.#flights.active === 0) this.#delivery.nudge();
  }

  #mayStart(flight: Flight): boolean {
    this.#enforceTimeLimit();
    return !this.#pausing.signal.aborted && !flight.aborted;
  }

  #enforceTimeLimit(): void {
    const { timeLimit } = this.#options;
    if (!timeLimit || !this.#onHalt) return;
    const left = timeLimit.ms - this.#journal.stopwatch.ms;
    if (left <= 0) {
      this.#waits.record("time-limit", {
        type: "pause",
        reason: "budget",
        limit: "minutes",
        summary: timeLimit.summary,
      });
      this.#halt({ status: "paused", reason: "budget", message: timeLimit.summary });
      return;
    }
    const check = () => {
      this.#timer = undefined;
      if (this.#flights.active > 0) this.#guard(() => this.#enforceTimeLimit());
    };
    this.#timer ??= setTimeout(check, Math.min(left, longestTimerMs));
  }

  #tick(): void {
    if (this.#journal.stopwatch.ms - this.#journal.history.ran >= tickMs / 2) this.#journal.append({ type: "tick" });
  }

  #onIdle(): void {
    const held = this.#held;
    const unread = held && this.#replay.unread();
    if (unread) return void (held.length > 0 && this.#crash(unread));
    this.#held = undefined;
    for (const start of held ?? []) start();
    if (held?.length || this.#flights.active > 0 || this.#waits.asking) return;
    const waits = [...this.#journal.history.waits.values()];
    const pause = waits.find((wait) => wait.type === "pause");
    if (pause) this.#halt({ status: "paused", reason: pause.reason, message: pause.summary });
    else if (this.#options.drain?.aborted) this.#halt({ status: "interrupted" });
    else if (waits.length > 0) this.#halt({ status: "waiting" });
  }

  #onMail(mail: Mail): void {
    if (!this.#onHalt) return;
    if (mail.type === "answer") this.#waits.receive(mail);
    else if (mail.type === "cancel") this.#halt({ status: "cancelled" });
    else if (mail.type === "pause" && mail.attempt >= (this.#options.firstAttempt ?? this.#journal.history.attempt)) {
      this.#waits.record("pause", personsPause);
      this.#windDown();
    }
  }

  /** Nothing new begins, and the attempt stops once it is idle. */
  #windDown(): void {
    this.#pausing.abort();
    this.#waits.withdraw();
    this.#delivery.nudge();
  }

  #guard(action: () => void): void {
    try {
      action();
    } catch (error) {
      this.#crash(error);
    }
  }

  /** Gives what the program is left waiting on. */
  #crash(error: unknown): Promise<never> {
    this.#halt({ status: error instanceof StorageError ? "interrupted" : "failed", message: messageOf(error) }, error);
    return forever();
  }

  /** Only the first reason to stop counts. */
  #halt(stop: Stop, error?: unknown): void {
    const onHalt = this.#onHalt;
    if (!onHalt) return;
    this.#onHalt = undefined;
    clearTimeout(this.#timer);
    this.#delivery.close();
    this.#waits.withdraw();
    this.#pausing.abort();
    this.#drained = this.#flights.abort();
    onHalt(stop, error);
  }
}

const personsPause: Question = { type: "pause", summary: "Paused by a person." };
