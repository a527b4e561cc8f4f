import type { CacheRates } from "./presets.ts";
import type { Price, Usage } from "./types.ts";

/** What is known about one model's price. */
export interface Tariff {
  cost(usage: Usage): number | null;
  contextTokens?: number | undefined;
}

export const unknownTariff: Tariff = { cost: () => null };

/** Some servers count more cached tokens than input. The larger count is believed. */
export const allInput = (usage: Usage): number =>
  Math.max(usage.inputTokens, usage.cacheReadTokens + usage.cacheWriteTokens);

/** Where a price has none for the cache, cached input costs as much as any other. */
export function costAt({ input, output, cacheRead = input, cacheWrite = input }: Price, usage: Usage): number {
  const cached = usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
  const fresh = (allInput(usage) - usage.cacheReadTokens - usage.cacheWriteTokens) * input;
  return (fresh + cached + usage.outputTokens * output) / 1e6;
}

/** A price from config. `rates` stand in for the cache prices that it lacks. */
export function givenTariff(price: Price, rates: CacheRates = { read: 1, write: 1 }): Tariff {
  const { input, output, cacheRead = input * rates.read, cacheWrite = input * rates.write } = price;
  const whole = { input, output, cacheRead, cacheWrite };
  return { cost: (usage) => costAt(whole, usage) };
}
