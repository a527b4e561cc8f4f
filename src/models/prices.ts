import type { CacheRates } from "./presets.ts";
import type { Price, Usage } from "./types.ts";

/** What is known about one model's price. */
export interface Tariff {
  cost(usage: Usage): number | null;
  contextTokens?: number | undefined;
}

export const unknownTariff: Tariff = { cost: () => null };

/** Some servers count more cached tokens than input. The larger count is believed. */
const allInput = (usage: Usage) => Math.max(usage.inputTokens, usage.cacheReadTokens + usage.cacheWriteTokens);

/** A price from config. With no cache prices and no known rates, cached input costs as much as any other. */
export function givenTariff(price: Price, rates: CacheRates = { read: 1, write: 1 }): Tariff {
  const { input, output, cacheRead = input * rates.read, cacheWrite = input * rates.write } = price;
  return {
    cost(usage) {
      const cached = usage.cacheReadTokens * cacheRead + usage.cacheWriteTokens * cacheWrite;
      const fresh = (allInput(usage) - usage.cacheReadTokens - usage.cacheWriteTokens) * input;
      return (fresh + cached + usage.outputTokens * output) / 1e6;
    },
  };
}

/** A price from the bundled data, with its size tiers and times of day. Nothing is fetched. */
export async function listedTariff(
  id: string,
  seller: { providerId: string } | { providerApiUrl: string },
): Promise<Tariff> {
  const { calcPrice, findProvider } = await import("@pydantic/genai-prices");
  const provider = findProvider(seller);
  const model = provider && calcPrice({}, id, { provider })?.model;
  if (!provider || !model) return unknownTariff;
  // The library searches the provider's models on every call, so it is left only this one.
  const options = { provider: { ...provider, models: [model] } };
  return {
    contextTokens: model.context_window,
    cost(usage) {
      const tokens = {
        input_tokens: allInput(usage),
        cache_read_tokens: usage.cacheReadTokens,
        cache_write_tokens: usage.cacheWriteTokens,
        output_tokens: usage.outputTokens,
      };
      return calcPrice(tokens, id, options)?.total_price ?? null;
    },
  };
}
