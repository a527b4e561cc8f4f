import type { ConditionalPrice, MatchLogic, ModelPrice } from "@pydantic/genai-prices";
import { type Listing, type Seller, sellers } from "./price-list.ts";
import { allInput, costAt, type Tariff, unknownTariff } from "./prices.ts";

/** Reads the price list as its library does, and a test holds the two together for every model. */

function fits(logic: MatchLogic, text: string): boolean {
  if ("or" in logic) return logic.or.some((one) => fits(one, text));
  if ("and" in logic) return logic.and.every((one) => fits(one, text));
  if ("equals" in logic) return text === logic.equals.toLowerCase();
  if ("starts_with" in logic) return text.startsWith(logic.starts_with.toLowerCase());
  if ("ends_with" in logic) return text.endsWith(logic.ends_with.toLowerCase());
  return "contains" in logic ? text.includes(logic.contains.toLowerCase()) : new RegExp(logic.regex).test(text);
}

function findSeller(key: { providerId: string } | { providerApiUrl: string }): Seller | undefined {
  if ("providerApiUrl" in key)
    return sellers.find(({ api_pattern }) => new RegExp(`^(?:${api_pattern})`).test(key.providerApiUrl));
  const name = key.providerId.toLowerCase();
  return (
    sellers.find(({ id }) => id === name) ??
    sellers.find(({ provider_match }) => provider_match && fits(provider_match, name))
  );
}

async function findListing(seller: Seller, id: string): Promise<Listing | undefined> {
  const others = (seller.fallback_model_providers ?? []).flatMap((other) => sellers.filter(({ id }) => id === other));
  const name = id.toLowerCase().trim();
  for (const spelling of new Set([name, name.replace(/-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)/g, "-$1-$2-$3")])) {
    for (const { models } of [seller, ...others]) {
      const found = (await models()).find(({ match }) => fits(match, spelling));
      if (found) return found;
    }
  }
  return undefined;
}

const dayMs = 86_400_000;
const timeOfDay = (time: string) => Date.parse(`1970-01-02T${time}`) % dayMs;

function holds({ constraint }: ConditionalPrice, now: number): boolean {
  if (!constraint) return true;
  if (constraint.type === "start_date") return now >= Date.parse(constraint.start_date);
  const [from, to, time] = [timeOfDay(constraint.start_time), timeOfDay(constraint.end_time), now % dayMs];
  return to < from ? time >= from || time < to : time >= from && time < to;
}

/** The size of the input chooses the tier for all of a call's tokens. */
function rateAt(price: ModelPrice[string], inputTokens: number): number | undefined {
  if (typeof price !== "object") return price;
  return price.tiers.findLast(({ start }) => inputTokens > start)?.price ?? price.base;
}

/** A price from the bundled data, with its size tiers and times of day. */
export async function listedTariff(id: string, key: Parameters<typeof findSeller>[0], now = Date.now): Promise<Tariff> {
  const seller = findSeller(key);
  const listing = seller && (await findListing(seller, id));
  if (!listing) return unknownTariff;
  const periods = Array.isArray(listing.prices) ? listing.prices : [{ prices: listing.prices }];
  return {
    contextTokens: listing.context_window,
    cost(usage) {
      const { prices } = periods.findLast((period) => holds(period, now())) ?? (periods[0] as ConditionalPrice);
      const size = allInput(usage);
      const price = {
        input: rateAt(prices.input_mtok, size) ?? 0,
        output: rateAt(prices.output_mtok, size) ?? 0,
        cacheRead: rateAt(prices.cache_read_mtok, size),
        cacheWrite: rateAt(prices.cache_write_mtok, size),
      };
      return costAt(price, usage) + (rateAt(prices.requests_kcount, size) ?? 0) / 1000;
    },
  };
}
