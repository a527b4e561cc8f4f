import { EventEmitter, once } from "node:events";
import { UsageError } from "../base/errors.ts";
import type { AttemptOptions } from "../journal/attempt.ts";
import type { Journal } from "../journal/journal.ts";
import type { Model } from "../models/types.ts";
import { type Amount, amountOf, Spend, sum } from "./spend.ts";

export interface Limits {
  usd: number;
  tokens: number;
  minutes: number;
}

export const defaultLimits: Limits = { usd: 10, tokens: 20_000_000, minutes: 240 };

/** With less room than this for its reply, a call is not worth making. */
export const leastOutputTokens = 1024;

export type Offer =
  | { fits: "now"; reserve: Amount; outputTokens: number }
  | { fits: "later" }
  | { fits: "never"; summary: string; limit: keyof Limits };

export const isPriced = (model: Model): boolean => worstCase(model, 1, 1).usd !== null;

/** A dollar limit that somebody set must be one that can hold. */
export function requirePrices(limits: Partial<Limits>, models: readonly Model[]): void {
  const unpriced = limits.usd !== undefined && models.find((model) => !isPriced(model));
  if (!unpriced) return;
  throw new UsageError(
    "unknown_price",
    `A limit of $${limits.usd} cannot be kept, because the price of ${unpriced.name} is not known. ` +
      `Add it to the config, as "prices": { "${unpriced.name}": { "input": …, "output": … } }, or limit tokens instead.`,
  );
}

/** The one budget of a run. A call's `begin` record is its reservation, so the budget holds across restarts. */
export class Budget {
  readonly spend = new Spend();
  readonly limits: Limits;
  readonly #chosen: Partial<Limits>;
  readonly #ranBefore: number;
  readonly #events = new EventEmitter().setMaxListeners(0);

  /** With `afresh`, nothing that the journal already holds counts, as for the next turn of a session. */
  constructor(journal: Journal, limits: Partial<Limits>, afresh = false) {
    const { usd = defaultLimits.usd, tokens = defaultLimits.tokens, minutes = defaultLimits.minutes } = limits;
    this.limits = { usd, tokens, minutes };
    this.#chosen = limits;
    this.#ranBefore = afresh ? journal.history.ran : 0;
    if (!afresh) for (const record of journal.past) this.spend.apply(record);
    journal.observe((record) => {
      const inFlight = this.spend.reserved.size;
      this.spend.apply(record);
      if (this.spend.reserved.size < inFlight) this.#events.emit("settled");
    });
  }

  get timeLimit(): AttemptOptions["timeLimit"] {
    const { minutes } = this.limits;
    return {
      ms: this.#ranBefore + minutes * 60_000,
      summary: `The budget of ${minutes} minutes is used up. ${raise("minutes")}`,
    };
  }

  /** What may be reserved for a call. The caller must record the reservation before it awaits anything. */
  offer(model: Model, inputTokens: number, outputTokens: number): Offer {
    requirePrices(this.#chosen, [model]);
    const taken = [...this.spend.reserved.values()].reduce(sum, this.spend.charged);
    const reserveFor = (output: number) => amountOf(worstCase(model, inputTokens, output));
    const over = (output: number) => {
      const total = sum(taken, reserveFor(output));
      return (["usd", "tokens"] as const).find((unit) => total[unit] > this.limits[unit]);
    };
    if (!over(outputTokens)) return { fits: "now", reserve: reserveFor(outputTokens), outputTokens };
    if (this.spend.reserved.size > 0) return { fits: "later" };

    let fitting = Math.min(leastOutputTokens, outputTokens);
    const unit = over(fitting);
    if (unit) {
      const show = (amount: number) => (unit === "usd" ? `$${Number(amount.toPrecision(3))}` : `${amount} tokens`);
      const summary =
        `The budget of ${show(this.limits[unit])} has no room for the next model call, which could take ` +
        `${show(reserveFor(fitting)[unit])}. Spent so far: ${show(taken[unit])}. ${raise(unit)}`;
      return { fits: "never", summary, limit: unit };
    }
    for (let step = outputTokens; step >= 1; step >>= 1) while (!over(fitting + step)) fitting += step;
    return { fits: "now", reserve: reserveFor(fitting), outputTokens: fitting };
  }

  /** Resolves when a call in flight has settled. */
  async nextSettlement(signal: AbortSignal): Promise<void> {
    await once(this.#events, "settled", { signal });
  }
}

const raise = (unit: keyof Limits) => `Raise it with --budget-${unit}.`;

/** Assumes that nothing is read from the cache, and all is written to it. */
function worstCase(model: Model, inputTokens: number, outputTokens: number) {
  const usage = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: inputTokens };
  return { usage, usd: model.cost(usage) };
}
