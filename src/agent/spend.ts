import { isUnder } from "../journal/flights.ts";
import { abandonmentIn, type JournalRecord } from "../journal/records.ts";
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

const larger = (a: Amount | undefined, b: Amount | undefined): Amount | undefined =>
  a && b ? { tokens: Math.max(a.tokens, b.tokens), usd: Math.max(a.usd, b.usd) } : (a ?? b);

export const nothing: Amount = { tokens: 0, usd: 0 };

/**
 * One change to what a run has spent. A call that is cut off forfeits its whole reservation, since nobody knows what
 * it used. This is also the data of a `spend` mark, which stands for a call of a run that an agent of this one started.
 */
export interface Posting {
  key: string;
  reserve?: Amount | undefined;
  charge?: Charge | undefined;
  forfeit?: true | undefined;
}

/** What a run has used: a fold over the records of its model calls. */
export class Spend {
  readonly usage: TotalUsage = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, usd: null };
  /** The reservations of the calls in flight, by key. */
  readonly reserved = new Map<string, Amount>();
  charged = nothing;
  replies = 0;
  #unpriced = false;
  readonly #onPosted: ((posting: Posting, charged: Amount | undefined) => void) | undefined;

  constructor(onPosted?: (posting: Posting, charged: Amount | undefined) => void) {
    this.#onPosted = onPosted;
  }

  apply(record: JournalRecord): void {
    const abandoned = abandonmentIn(record);
    if (record.type === "resume" || abandoned) {
      for (const key of this.reserved.keys()) {
        if (!abandoned || isUnder(abandoned.path, key)) this.post({ key, forfeit: true });
      }
    }
    if (record.type === "mark" && record.kind === "spend") this.post(record.data as Posting);
    if (!("kind" in record) || record.kind !== "model" || record.type === "start") return;
    const { key } = record;
    const said = record.type === "begin" ? record.intent : record.type === "mark" ? record.data : record.value;
    const { reserve, charge, forfeit } = said as Omit<Posting, "key">;
    if (charge && record.type === "end") this.replies++;
    this.post({ key, reserve, charge, forfeit });
  }

  post(posting: Posting): void {
    const { key, reserve, charge, forfeit } = posting;
    const known = charge && amountOf(charge);
    const charged = forfeit ? larger(this.reserved.get(key), known) : known;
    if (reserve) this.reserved.set(key, reserve);
    else this.reserved.delete(key);
    if (charged) this.charged = sum(this.charged, charged);
    if (charge) this.#count(charge);
    this.#onPosted?.(posting, charged);
  }

  #count({ usage, usd }: Charge): void {
    this.#unpriced ||= usd === null;
    this.usage.usd = this.#unpriced ? null : (this.usage.usd ?? 0) + (usd ?? 0);
    this.usage.inputTokens += usage.inputTokens;
    this.usage.outputTokens += usage.outputTokens;
    this.usage.cacheReadTokens += usage.cacheReadTokens;
    this.usage.cacheWriteTokens += usage.cacheWriteTokens;
  }
}
