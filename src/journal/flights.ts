import { setMaxListeners } from "node:events";

/** How long an action that ignores its abort signal may hold up the end of an attempt, or of a branch. */
const graceMs = 5000;
const stopped = new DOMException("The run stopped.", "AbortError");

export const isUnder = (path: string, key: string): boolean => key.startsWith(`${path}/`);

export function scopesAbove(key: string): string[] {
  const paths: string[] = [];
  for (let end = key.indexOf("/"); end !== -1; end = key.indexOf("/", end + 1)) paths.push(key.slice(0, end));
  return paths;
}

/** An action that has begun in this attempt. */
export class Flight {
  readonly key: string;
  /** It is doing something, as opposed to waiting for a person or a deadline. */
  active = false;
  aborted = false;
  onRest: (() => void)[] = [];
  #controller: AbortController | undefined;

  constructor(key: string) {
    this.key = key;
  }

  /** Made on first use, since most actions never look at it. */
  get signal(): AbortSignal {
    if (!this.#controller) {
      this.#controller = new AbortController();
      setMaxListeners(0, this.#controller.signal);
      if (this.aborted) this.#controller.abort(stopped);
    }
    return this.#controller.signal;
  }

  abort(): void {
    this.aborted = true;
    this.#controller?.abort(stopped);
  }

  throwIfAborted(): void {
    if (this.aborted) throw stopped;
  }
}

/** The actions in flight, and the scopes in which there may be no more. */
export class Flights {
  /** How many are active. */
  active = 0;
  readonly #all = new Set<Flight>();
  readonly #abandoned = new Set<string>();
  readonly #onChange: () => void;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
  }

  begin(key: string): Flight {
    const flight = new Flight(key);
    this.#all.add(flight);
    this.setActive(flight, true);
    return flight;
  }

  end(flight: Flight): void {
    this.#all.delete(flight);
    this.setActive(flight, false);
  }

  setActive(flight: Flight, active: boolean): void {
    this.active += Number(active) - Number(flight.active);
    flight.active = active;
    if (!active) for (const rested of flight.onRest.splice(0)) rested();
    this.#onChange();
  }

  isAbandoned(key: string): boolean {
    return this.#abandoned.size > 0 && scopesAbove(key).some((path) => this.#abandoned.has(path));
  }

  /** Aborts the actions under `path`, or else all of them. It resolves once none of those is active. */
  async abort(path?: string): Promise<void> {
    if (path !== undefined) this.#abandoned.add(path);
    const doomed = [...this.#all].filter(({ key }) => path === undefined || isUnder(path, key));
    for (const flight of doomed) flight.abort();
    const resting = doomed
      .filter(({ active }) => active)
      .map((flight) => new Promise<void>((resolve) => flight.onRest.push(resolve)));
    if (resting.length === 0) return;
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, graceMs);
      Promise.all(resting).then(() => resolve(clearTimeout(timer)));
    });
  }
}
