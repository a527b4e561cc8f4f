/**
 * Hands results to a program one at a time, in journal order, and lets it run until it is idle before the next.
 * First execution and replay both go through here, which is why a race has the same winner in both.
 */
export class Delivery {
  readonly #ready: { position: number; deliver: () => void }[] = [];
  readonly #onIdle: () => void;
  #scheduled = false;
  #closed = false;
  #holds = 0;

  /** `onIdle` is called when the program has run as far as it can and no result is left. */
  constructor(onIdle: () => void) {
    this.#onIdle = onIdle;
  }

  /** A result that is no longer `wanted` when its turn comes stays pending for good. */
  add<T>(position: number, value: T, wanted: () => boolean): Promise<T> {
    return new Promise((resolve) => {
      // Kept with the earliest last.
      const after = this.#ready.findLastIndex((other) => other.position > position);
      this.#ready.splice(after + 1, 0, { position, deliver: () => wanted() && resolve(value) });
      this.nudge();
    });
  }

  nudge(): void {
    if (this.#scheduled || this.#closed) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      if (this.#closed || this.#holds > 0) return;
      const next = this.#ready.pop();
      if (!next) return this.#onIdle();
      next.deliver();
      this.nudge();
    });
  }

  /** Delivers nothing until `work` has succeeded. */
  async hold<T>(work: Promise<T>): Promise<T> {
    this.#holds++;
    const value = await work;
    this.#holds--;
    this.nudge();
    return this.#closed ? new Promise(() => {}) : value;
  }

  /** The program stays where it is for good: nothing that it awaits resolves or rejects. */
  close(): void {
    this.#closed = true;
  }
}
