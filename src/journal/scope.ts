import type { Answer, Question } from "./records.ts";

/**
 * What a program is written against. Resuming runs the program again from the top, and finished effects return their
 * recorded results in their recorded order. So between effects a program awaits nothing but its scope, and whatever
 * depends on time or the outside world happens inside an effect.
 */
export interface Scope {
  readonly path: string;
  /**
   * Runs `action` once and records what it returns, which must survive JSON. Expected failures are values: if `action`
   * throws, the attempt ends, no `catch` in the program sees it, and resuming runs the action again.
   * `input` is what a caller supplied for it. A replay with another input is refused, as the result would not be its own.
   */
  effect<T>(key: string, kind: string, action: (effect: Effect) => T | Promise<T>, input?: string): Promise<T>;
  /**
   * Awaits something that is not recorded and is fetched again on replay, such as a module or a connection. The whole
   * program stands still meanwhile, so that its timing decides nothing. A failure ends the attempt.
   */
  load<T>(fetch: () => Promise<T>): Promise<T>;
  /** Stays pending until a person answers. The run parks once nothing else is in flight. */
  wait(key: string, question: Omit<Question, "type">): Promise<Answer>;
  child(key: string): Scope;
  /**
   * Gives up on this scope and all under it: actions are aborted, questions are taken back, and no effect there ever
   * resolves. It resolves, for its first caller only, once those actions have ended.
   */
  abandon(): Promise<void>;
  /** How many times a person has resumed this run after the program returned a failure. */
  readonly retries: number;
}

/** What an action can do while it runs. None of this happens on replay. */
export interface Effect {
  readonly key: string;
  readonly signal: AbortSignal;
  /** Aborts when the run is to pause as soon as its actions have ended, or stops. */
  readonly pausing: AbortSignal;
  /** Present when an earlier attempt began this effect and never ended it, so that its outcome is unknown. */
  readonly cutOff: { intent: unknown } | undefined;
  /** Records the intent, and resolves once that is safely stored. Call it before anything changes. */
  begin(intent: unknown): Promise<void>;
  /** `begin` for an action that changes nothing, and so need not wait for the disk. */
  announce(intent: unknown): void;
  mark(data: unknown): void;
  /** Asks for approval. Effects that ask the same question under one `key` share one answer. */
  ask(question: Omit<Question, "type">, key?: string): Promise<Answer>;
  /** The "no" that a person has given under `key`, whatever the question was. */
  rejection(key?: string): Answer | undefined;
  /** Waits without holding up a pause. */
  sleep(ms: number): Promise<void>;
  /** The run's running time so far, in milliseconds. */
  ran(): number;
  /** Resolves when the running time reaches `ran`. Waiting for that keeps no run from parking. */
  until(ran: number): Promise<void>;
  /** Parks the run once its other branches are idle. Resuming runs this action again. */
  pause(why: Omit<Question, "type">): Promise<never>;
  /** Ends the attempt as failed. Resuming runs this action again. */
  fail(message: string): Promise<never>;
}

export interface Engine {
  perform: Scope["effect"];
  load: Scope["load"];
  abandon(path: string): Promise<void>;
  readonly retries: number;
}

/** Keys are paths, never positions, so that parallel branches cannot take each other's results. */
export function scopeOf(engine: Engine, path = ""): Scope {
  const under = (key: string) => (path ? `${path}/${key}` : key);
  return {
    path,
    retries: engine.retries,
    effect: (key, kind, action, input) => engine.perform(under(key), kind, action, input),
    load: (fetch) => engine.load(fetch),
    wait: (key, question) => engine.perform(under(key), "answer", (effect) => effect.ask(question)),
    child: (key) => scopeOf(engine, under(key)),
    abandon: () => engine.abandon(path),
  };
}
