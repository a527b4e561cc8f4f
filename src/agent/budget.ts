import { EventEmitter, once } from "node:events";
import { UsageError } from "../base/errors.ts";
import type { AttemptOptions } from "../journal/attempt.ts";
import { isUnder, scopesAbove } from "../journal/flights.ts";
import type { Journal } from "../journal/journal.ts";
import type { Model } from "../models/types.ts";
import { type Amount, amountOf, nothing, type Posting, Spend, sum } from "./spend.ts";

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
  | { fits: "never"; summary: string; limit: keyof Limits; capped: boolean };

/** A limit of its own on the calls under one scope, such as those of a workflow that another calls. */
export interface Cap {
  path: string;
  /** Whose limit it is, as in `the workflow "review"`. */
  owner: string;
  limits: Partial<Limits>;
}

/** The budget of the agent that started a run. That run's calls count under `key` there, and must fit there too. */
export interface Sponsor {
  budget: Budget;
  key: string;
  caps: readonly Cap[];
}

/** One of the limits that a call has to fit. */
interface Account {
  limits: Partial<Limits>;
  /** The limits that somebody set, and that need prices. */
  chosen: Partial<Limits>;
  reserved: Amount[];
  charged: Amount;
  owner?: string;
  capped?: boolean;
}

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
  readonly spend = new Spend((posting, charged) => this.#onPosted(posting, charged));
  readonly limits: Limits;
  readonly #journal: Journal;
  readonly #chosen: Partial<Limits>;
  readonly #ranBefore: number;
  readonly #sponsor: Sponsor | undefined;
  readonly #chargedUnder = new Map<string, Amount>();
  readonly #events: EventEmitter;

  /** With `afresh`, nothing that the journal already holds counts, as for the next turn of a session. */
  constructor(
    journal: Journal,
    limits: Partial<Limits>,
    { afresh = false, sponsor }: { afresh?: boolean; sponsor?: Sponsor | undefined } = {},
  ) {
    const { usd = defaultLimits.usd, tokens = defaultLimits.tokens, minutes = defaultLimits.minutes } = limits;
    const sponsored = sponsor ? ((afresh ? 0 : journal.history.ran) + sponsor.budget.#msLeft()) / 60_000 : minutes;
    this.limits = { usd, tokens, minutes: Math.min(minutes, Number(sponsored.toPrecision(4))) };
    this.#journal = journal;
    this.#chosen = limits;
    this.#ranBefore = afresh ? journal.history.ran : 0;
    this.#events = sponsor ? sponsor.budget.#events : new EventEmitter().setMaxListeners(0);
    if (!afresh) for (const record of journal.past) this.spend.apply(record);
    this.#sponsor = sponsor;
    journal.observe((record) => {
      this.spend.apply(record);
      if (record.type !== "stop") return;
      // Other runs that share this budget must not wait for calls that will never settle.
      for (const key of this.spend.reserved.keys()) {
        if (journal.history.unfinished.has(key)) this.spend.post({ key, forfeit: true });
      }
    });
  }

  get timeLimit(): NonNullable<AttemptOptions["timeLimit"]> {
    const { minutes } = this.limits;
    return { ms: this.#ranBefore + minutes * 60_000, summary: `The budget of ${minutes} minutes is used up.` };
  }

  /** What may be reserved for a call. The caller must record the reservation before it awaits anything. */
  offer(model: Model, inputTokens: number, outputTokens: number, caps: readonly Cap[] = []): Offer {
    const accounts = this.#accounts(caps).map((account) => {
      requirePrices(account.chosen, [model]);
      return { ...account, taken: account.reserved.reduce(sum, account.charged) };
    });
    const reserveFor = (output: number) => amountOf(worstCase(model, inputTokens, output));
    const over = (output: number) => {
      const reserve = reserveFor(output);
      return accounts.flatMap((account) =>
        (["usd", "tokens"] as const)
          .filter((unit) => account.taken[unit] + reserve[unit] > (account.limits[unit] ?? Number.POSITIVE_INFINITY))
          .map((unit) => ({ ...account, unit })),
      );
    };
    const tight = over(outputTokens);
    if (tight.length === 0) return { fits: "now", reserve: reserveFor(outputTokens), outputTokens };
    if (tight.some(({ reserved }) => reserved.length > 0)) return { fits: "later" };

    let fitting = Math.min(leastOutputTokens, outputTokens);
    const [spent] = over(fitting);
    if (spent) {
      const { unit, limits, taken, owner, capped = false } = spent;
      const show = (amount = 0) => (unit === "usd" ? `$${Number(amount.toPrecision(3))}` : `${amount} tokens`);
      const summary =
        `The budget of ${show(limits[unit])}${owner ? ` of ${owner}` : ""} has no room for the next model call, ` +
        `which could take ${show(reserveFor(fitting)[unit])}. Spent so far: ${show(taken[unit])}.`;
      return { fits: "never", summary, limit: unit, capped };
    }
    for (let step = outputTokens; step >= 1; step >>= 1) while (over(fitting + step).length === 0) fitting += step;
    return { fits: "now", reserve: reserveFor(fitting), outputTokens: fitting };
  }

  /** Resolves when a call in flight has settled. */
  async nextSettlement(signal: AbortSignal): Promise<void> {
    await once(this.#events, "settled", { signal });
  }

  #msLeft(): number {
    return Math.max(this.timeLimit.ms - this.#journal.stopwatch.ms, 0);
  }

  #accounts(caps: readonly Cap[]): Account[] {
    const { reserved, charged } = this.spend;
    const sponsor = this.#sponsor;
    const sponsors = sponsor ? sponsor.budget.#accounts(sponsor.caps) : [];
    return [
      ...caps.map(({ path, owner, limits }) => ({
        limits,
        chosen: limits,
        owner,
        capped: true,
        reserved: [...reserved].flatMap(([key, amount]) => (isUnder(path, key) ? amount : [])),
        charged: this.#chargedUnder.get(path) ?? nothing,
      })),
      { limits: this.limits, chosen: this.#chosen, reserved: [...reserved.values()], charged },
      ...sponsors.map((account) => ({
        ...account,
        owner: "the agent or conversation that started this run",
        capped: false,
      })),
    ];
  }

  #onPosted(posting: Posting, charged: Amount | undefined): void {
    if (charged) {
      for (const path of scopesAbove(posting.key))
        this.#chargedUnder.set(path, sum(this.#chargedUnder.get(path) ?? nothing, charged));
    }
    this.#passOn(posting);
    if (!posting.reserve) this.#events.emit("settled");
  }

  /** A background run can outlast its sponsor's journal, and then counts in memory. */
  #passOn(posting: Posting): void {
    if (!this.#sponsor) return;
    const { budget, key } = this.#sponsor;
    const data = { ...posting, key: `${key}/${posting.key}` };
    if (budget.#journal.closed) budget.spend.post(data);
    else budget.#journal.append({ type: "mark", key, kind: "spend", data });
  }
}

/** Assumes that nothing is read from the cache, and all is written to it. */
function worstCase(model: Model, inputTokens: number, outputTokens: number) {
  const usage = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: inputTokens };
  return { usage, usd: model.cost(usage) };
}
