import type { Prefix, Prompt } from "./prompt.ts";

/** Prices here are multiples of the price of plain input. */
interface Lifetime {
  minutes: number;
  writePrice: number;
}

/** Where one request may read from the cache and where it writes. Both lists go from short to long. */
export interface CachePlan {
  reads: readonly Prefix[];
  writes: readonly { prefix: Prefix; lifetime: Lifetime }[];
  minimumTokens: number;
  readPrice: number;
}

export interface Quote {
  readTokens: number;
  writeTokens: number;
  longWriteTokens: number;
  /** The mean over the tokens written. */
  writePrice: number;
  /** Makes the writes readable, and renews the entry that was read. */
  commit(): void;
}

interface Entry {
  minutes: number;
  usedAt: number;
}

const free: Lifetime = { minutes: 5, writePrice: 1 };

/** A cache that needs no breakpoints and charges nothing for writing. */
export function automaticPlan({ prefixes }: Prompt, minimumTokens: number): CachePlan {
  const writes = prefixes.map((prefix) => ({ prefix, lifetime: free }));
  return { reads: prefixes, writes, minimumTokens, readPrice: 0.1 };
}

/** The cache entries of all protocols and models. */
export class CacheLedger {
  readonly #scopes = new Map<string, Map<string, Entry>>();
  readonly #now: () => number;

  constructor(now: () => number) {
    this.#now = now;
  }

  /** Prices a request against the entries that are readable now. Scopes share nothing. */
  quote(scope: string, plan: CachePlan): Quote {
    const entries = this.#scopes.getOrInsert(scope, new Map());
    const arrived = this.#now();
    const hit = plan.reads.findLast(({ key }) => {
      const entry = entries.get(key);
      return entry && arrived < entry.usedAt + entry.minutes * 60_000;
    });
    const writes = plan.writes.filter(({ prefix }) => prefix.tokens >= plan.minimumTokens && prefix.key !== hit?.key);

    const readTokens = hit?.tokens ?? 0;
    let [writeTokens, longWriteTokens, writeCost] = [0, 0, 0];
    for (const { prefix, lifetime } of writes) {
      const tokens = prefix.tokens - readTokens - writeTokens;
      if (tokens <= 0 || lifetime === free) continue;
      writeTokens += tokens;
      writeCost += tokens * lifetime.writePrice;
      if (lifetime.minutes >= 60) longWriteTokens += tokens;
    }

    const commit = () => {
      const usedAt = this.#now();
      const read = hit && entries.get(hit.key);
      if (read) read.usedAt = usedAt;
      for (const { prefix, lifetime } of writes) entries.set(prefix.key, { minutes: lifetime.minutes, usedAt });
    };
    return { readTokens, writeTokens, longWriteTokens, writePrice: writeTokens ? writeCost / writeTokens : 1, commit };
  }
}
