import { familyOf } from "./families.ts";
import type { Preset } from "./presets.ts";
import { givenTariff, type Tariff, unknownTariff } from "./prices.ts";
import type { ModelLimits } from "./settings.ts";
import type { Model, Price } from "./types.ts";

/** Room for a large file and the reasoning before it. More would only enlarge each call's budget reservation. */
const usualOutputTokens = 32_000;
const unknownHosted = { contextTokens: 128_000, outputTokens: 16_000 };
/** Too high a guess costs one refused request, after which the history is compacted. */
const unknownOwnServer = { contextTokens: 128_000, outputTokens: 8_000 };
/** Ollama may cut a long prompt without a word. */
const unknownOllama = { contextTokens: 32_000, outputTokens: 8_000 };

async function tariffOf(id: string, provider: Partial<Preset> | undefined, price: Price | undefined): Promise<Tariff> {
  if (price) return givenTariff(price, familyOf(id)?.cacheRates ?? provider?.cacheRates);
  const listed = () => import("./listed-prices.ts");
  if (provider?.pricedAs) return (await listed()).listedTariff(id, { providerId: provider.pricedAs });
  // The data knows public services by their address. One without TLS is not among them.
  if (provider?.baseUrl?.startsWith("https:"))
    return (await listed()).listedTariff(id, { providerApiUrl: provider.baseUrl });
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
  const unlisted = provider?.dialect === "ollama" ? unknownOllama : unknownOwnServer;
  const guess = provider?.pricedAs || tariff.contextTokens ? unknownHosted : unlisted;
  const contextTokens =
    given.limits?.contextTokens ?? family?.contextTokens ?? tariff.contextTokens ?? guess.contextTokens;
  const ownOutput = family?.outputTokens ?? provider?.outputTokens ?? guess.outputTokens;
  const maxOutputTokens =
    given.limits?.maxOutputTokens ?? Math.min(usualOutputTokens, ownOutput, Math.ceil(contextTokens / 4));
  return { contextTokens, maxOutputTokens, cost: tariff.cost };
}
