import { type ModelInfo, type Provider, waitForUpdate } from "@pydantic/genai-prices";

/**
 * The library's bundled data, cut down to what Vera reads. The build puts the value in place of this module, since the
 * library takes longer to load than the rest of a first reply.
 */

export type Listing = Pick<ModelInfo, "match" | "prices" | "context_window">;

export interface Seller extends Pick<Provider, "id" | "api_pattern" | "provider_match" | "fallback_model_providers"> {
  /** In the build, this loads a chunk of the seller's own. */
  models(): Promise<Listing[]>;
}

// Without an update under way, this is the bundled data. Nothing is fetched.
export const sellers: Seller[] = ((await waitForUpdate()) ?? []).map(
  ({ id, api_pattern, provider_match, fallback_model_providers, models }) => ({
    id,
    api_pattern,
    provider_match,
    fallback_model_providers,
    models: async () => models.map(({ match, prices, context_window }) => ({ match, prices, context_window })),
  }),
);
