import type { Effort, Price } from "./types.ts";

export const apis = ["anthropic", "openai-responses", "openai-chat"] as const;
export type Api = (typeof apis)[number];

/** For a provider that Vera knows by name, each field that is left out keeps its preset. */
export interface ProviderSettings {
  api?: Api;
  baseUrl?: string;
  apiKeyEnv?: string;
}

interface PoolEntry {
  /** `provider/id`. */
  model: string;
  effort?: Effort;
  /** Pool names or `provider/id`s. */
  fallback?: string[];
}

export interface ModelLimits {
  contextTokens?: number;
  maxOutputTokens?: number;
}

/** The part of the config that says which models exist. `prices` and `limits` are keyed by `provider/id`. */
export interface ModelSettings {
  model?: string;
  models?: Record<string, PoolEntry>;
  providers?: Record<string, ProviderSettings>;
  prices?: Record<string, Price>;
  limits?: Record<string, ModelLimits>;
}
