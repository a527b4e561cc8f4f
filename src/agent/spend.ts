import type { JournalRecord } from "../journal/records.ts";
import type { Usage } from "../models/types.ts";

/** What counts against a budget. Tokens leave out cache reads, and dollars leave out models with no known price. */
export interface Amount {
  tokens: number;
  usd: number;
}

/** What one try at a model call used. */
export interface Charge {
  usage: Usage;
  usd: number | null;
}

export interface TotalUsage extends Usage {
  /** Null until a call has been made, and once a model with no known price was used. */
  usd: number | null;
}

export const amountOf = ({ usage, usd }: Charge): Amount => ({
  tokens: usage.inputTokens - usage.cacheReadTokens + usage.outputTokens,
  usd: usd ?? 0,
});

export const sum = (a: Amount, b: Amount): Amount => ({ tokens: a.tokens + b.tokens, usd: a.usd + b.usd });

/** What a run has used: a fold over the records of its model calls. */
export class Spend {
  readonly usage: TotalUsage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, usd: null };
  /** The reservations of the calls in flight, by key. */
  readonly reserved = new Map<string, Amount>();
  /** Includes the whole reservation of each call that was cut off, since nobody knows what it used. */
  charged: Amount = { tokens: 0, usd: 0 };
  replies = 0;
  #unpriced = false;

  apply(record: JournalRecord): void {
    if (record.type === "resume") {
      this.charged = [...this.reserved.values()].reduce(sum, this.charged);
      this.reserved.clear();
    }
    if (!("kind" in record) || record.kind !== "model") return;
    if (record.type === "begin") this.reserved.set(record.key, (record.intent as { reserve: Amount }).reserve);
    if (record.type === "mark") this.#settle(record.key, record.data as { charge?: Charge });
    if (record.type === "end") {
      const value = record.value as { charge?: Charge };
      this.#settle(record.key, value);
      if (value.charge) this.replies++;
    }
  }

  #settle(key: string, { charge }: { charge?: Charge }): void {
    this.reserved.delete(key);
    if (!charge) return;
    this.charged = sum(this.charged, amountOf(charge));
    this.#unpriced ||= charge.usd === null;
    this.usage.usd = this.#unpriced ? null : (this.usage.usd ?? 0) + (charge.usd ?? 0);
    this.usage.inputTokens += charge.usage.inputTokens;
    this.usage.outputTokens += charge.usage.outputTokens;
    this.usage.cacheReadTokens += charge.usage.cacheReadTokens;
    this.usage.cacheWriteTokens += charge.usage.cacheWriteTokens;
  }
}
