import { familyOf } from "./families.ts";
import type { Preset } from "./presets.ts";
import { givenTariff, listedTariff, type Tariff, unknownTariff } from "./prices.ts";
import type { ModelLimits } from "./settings.ts";
import type { Model, Price } from "./types.ts";

/** Room for a large file and the reasoning before it. More would only enlarge each call's budget reservation. */
const USUAL_OUTPUT_TOKENS = 32_000;
const UNKNOWN_HOSTED = { contextTokens: 128_000, outputTokens: 16_000 };
/** Too high a guess costs one refused request, after which the history is compacted. */
const UNKNOWN_OWN_SERVER = { contextTokens: 128_000, outputTokens: 8_000 };
/** Ollama may cut a long prompt without a word. */
const UNKNOWN_OLLAMA = { contextTokens: 32_000, outputTokens: 8_000 };

async function tariffOf(id: string, provider: Partial<Preset> | undefined, price: Price | undefined): Promise<Tariff> {
  if (price) return givenTariff(price, familyOf(id)?.cacheRates ?? provider?.cacheRates);
  if (provider?.pricedAs) return listedTariff(id, { providerId: provider.pricedAs });
  // The data knows public services by their address. One without TLS is not among them.
  if (provider?.baseUrl?.startsWith("https:")) return listedTariff(id, { providerApiUrl: provider.baseUrl });
  return unknownTariff;
}

/** A model's limits and price: from config, else its family, else the price data, else a cautious guess. */
export async function describeModel(
  id: string,
  provider: Partial<Preset> | undefined,
  given: { price: Price | undefined; limits: ModelLimits | undefined },
): Promise<Pick<Model, "contextTokens" | "maxOutputTokens" | "cost">> {
  const family = familyOf(id);
  const tariff = await tariffOf(id, provider, given.price);
  const unlisted = provider?.dialect === "ollama" ? UNKNOWN_OLLAMA : UNKNOWN_OWN_SERVER;
  const guess = provider?.pricedAs || tariff.contextTokens ? UNKNOWN_HOSTED : unlisted;
  const contextTokens =
    given.limits?.contextTokens ?? family?.contextTokens ?? tariff.contextTokens ?? guess.contextTokens;
  const ownOutput = family?.outputTokens ?? provider?.outputTokens ?? guess.outputTokens;
  const maxOutputTokens =
    given.limits?.maxOutputTokens ?? Math.min(USUAL_OUTPUT_TOKENS, ownOutput, Math.ceil(contextTokens / 4));
  return { contextTokens, maxOutputTokens, cost: tariff.cost };
}
