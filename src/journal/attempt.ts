import { setMaxListeners } from "node:events";
import { messageOf, StorageError, UsageError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import { Delivery } from "./delivery.ts";
import type { Journal } from "./journal.ts";
import type { Ending, Mail, Question, Stop } from "./records.ts";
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
  /** The run pauses, ending what is in flight, when its running time over all attempts reaches this. */
  timeLimit?: { ms: number; summary: string } | undefined;
  digest?: (() => unknown) | undefined;
  /** False for a program that only adds to the journal, such as the next turn of a session. */
  replay?: boolean | undefined;
  /** Names the recorded effects that a retry has replaced, and that the program need not ask for. */
  superseded?: ((key: string) => boolean) | undefined;
}

/** An effect during which the process died this often is likely the cause. */
const maxCrashes = 5;
/** How long an action that ignores its abort signal may hold up the end of an attempt. */
const graceMs = 5000;
const tickMs = 5000;
const longestTimerMs = 2 ** 31 - 1;
const forever = <T = never>() => new Promise<T>(() => {});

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
  readonly #stopping = new AbortController();
  readonly #pausing = new AbortController();
  /** New effects wait here until everything recorded has been replayed. */
  #held: (() => void)[] | undefined = [];
  #position: number;
  /** Actions that are doing something, as opposed to waiting for a person. */
  #active = 0;
  #timer: NodeJS.Timeout | undefined;
  #onHalt: ((stop: Stop, error?: unknown) => void) | undefined;
  #onDrained: (() => void) | undefined;
  #closed = false;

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
    setMaxListeners(0, this.#stopping.signal, this.#pausing.signal);
    this.#replay = new Replay(options.replay === false ? [] : journal.past, options.superseded);
  }

  async run(program: Program): Promise<Stop> {
    const { signal, digest } = this.#options;
    const halted = new Promise<{ stop: Stop; error: unknown }>((resolve) => {
      this.#onHalt = (stop, error) => resolve({ stop, error });
    });
    const interrupt = () => this.#halt({ status: "interrupted" });
    signal?.addEventListener("abort", interrupt);
    if (signal?.aborted) interrupt();
    this.#journal.writer
      .watch((mail) => this.#guard(() => this.#onMail(mail)))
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
    await this.#drain();
    this.#closed = true;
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
    const input = given === undefined ? undefined : sha256(given).slice(0, 16);
    const recorded = this.#replay.take(key, kind, input);
    if (recorded instanceof UsageError) return this.#crash(recorded);
    if (recorded) return this.#delivery.add(recorded.position, recorded.record.value as T);
    const held = this.#held;
    if (!held) return this.#execute(key, kind, action, input);
    return new Promise((resolve) => held.push(() => resolve(this.#execute(key, kind, action, input))));
  }

  load<T>(fetch: () => Promise<T>): Promise<T> {
    return this.#delivery.hold(fetch().catch((error) => this.#crash(error)));
  }

  async #execute<T>(key: string, kind: string, action: Action<T>, input: string | undefined): Promise<T> {
    if ((this.#journal.history.unfinished.get(key)?.crashes ?? 0) >= maxCrashes) {
      const message = `The process died ${maxCrashes} times during "${key}". Resume the run to try once more.`;
      this.#halt({ status: "failed", reason: "limit", message });
    }
    this.#setActive(+1);
    try {
      if (!this.#mayStart()) return await this.#standBy(forever());
      const value = await action(this.#effect(key, kind));
      // What finished while the attempt was stopping is recorded too, though it is no longer delivered.
      if (this.#closed) return forever();
      return this.#delivery.add(this.#position++, this.#journal.append({ type: "end", key, kind, value, input }).value);
    } catch (error) {
      return this.#crash(error);
    } finally {
      this.#setActive(-1);
    }
  }

  #effect(key: string, kind: string): Effect {
    const journal = this.#journal;
    const announce = (intent: unknown) => {
      this.#stopping.signal.throwIfAborted();
      journal.append({ type: "begin", key, kind, intent });
    };
    return {
      key,
      signal: this.#stopping.signal,
      cutOff: journal.history.unfinished.get(key),
      announce,
      begin: async (intent) => {
        if (!this.#mayStart()) await this.#standBy(forever());
        announce(intent);
        await journal.writer.flush();
        this.#stopping.signal.throwIfAborted();
      },
      mark: (data) => void (this.#closed || journal.append({ type: "mark", key, kind, data })),
      ask: async (question, sharedKey = key) => {
        if (!this.#mayStart()) await this.#standBy(forever());
        const answer = this.#waits.ask(sharedKey, { ...question, type: "approval" });
        return answer instanceof Promise ? this.#standBy(answer) : answer;
      },
      sleep: (ms) => journal.clock.sleep(ms, this.#pausing.signal).catch(() => this.#standBy(forever())),
      rejection: (sharedKey = key) => journal.history.rejectionOf(sharedKey),
      pause: (why) => {
        if (this.#onHalt) this.#waits.record(key, { ...why, type: "pause" });
        return this.#standBy(forever());
      },
      fail: (message) => {
        this.#halt({ status: "failed", message });
        return this.#standBy(forever());
      },
    };
  }

  /** Awaits something outside the run, during which the action does not count as in flight. */
  async #standBy<T>(outside: Promise<T>): Promise<T> {
    this.#setActive(-1);
    const value = await outside;
    this.#setActive(+1);
    this.#enforceTimeLimit();
    return value;
  }

  #setActive(change: 1 | -1): void {
    this.#active += change;
    this.#journal.stopwatch.running = this.#active > 0;
    if (this.#active > 0) return;
    this.#onDrained?.();
    this.#delivery.nudge();
  }

  #mayStart(): boolean {
    this.#enforceTimeLimit();
    return !this.#pausing.signal.aborted;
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
      if (this.#active > 0) this.#guard(() => this.#enforceTimeLimit());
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
    if (held?.length || this.#active > 0 || this.#waits.asking) return;
    const waits = [...this.#journal.history.waits.values()];
    const pause = waits.find((wait) => wait.type === "pause");
    if (pause) this.#halt({ status: "paused", reason: pause.reason, message: pause.summary });
    else if (waits.length > 0) this.#halt({ status: "waiting" });
  }

  #onMail(mail: Mail): void {
    if (!this.#onHalt) return;
    if (mail.type === "answer") this.#waits.receive(mail);
    else if (mail.type === "cancel") this.#halt({ status: "cancelled" });
    else if (mail.attempt === this.#journal.history.attempt) {
      this.#waits.record("pause", personsPause);
      this.#pausing.abort();
      this.#waits.withdraw();
      this.#delivery.nudge();
    }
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
    this.#pausing.abort(stopped);
    this.#stopping.abort(stopped);
    onHalt(stop, error);
  }

  async #drain(): Promise<void> {
    if (this.#active === 0) return;
    await new Promise<void>((resolve) => {
      this.#onDrained = resolve;
      this.#timer = setTimeout(resolve, graceMs);
    });
    clearTimeout(this.#timer);
  }
}

const personsPause: Question = { type: "pause", summary: "Paused by a person." };
const stopped = new DOMException("The run stopped.", "AbortError");
