import type { Api } from "./settings.ts";

/** The variants of Chat Completions. `compatible` is any other server, such as llama.cpp or vLLM. */
export type ChatDialectName = "openai" | "deepseek" | "gemini" | "openrouter" | "ollama" | "compatible";

/** Cache prices as multiples of the input price. */
export interface CacheRates {
  read: number;
  write: number;
}

/** Where a provider is and how it is spoken to. */
export interface Preset {
  name: string;
  api: Api;
  baseUrl: string;
  baseUrlVariable?: string;
  /** The usual one comes first. */
  keyVariables: readonly string[];
  /** A variable that wins over `keyVariables` when it is set. */
  overridingKeyVariable?: string;
  keyOptional?: boolean;
  /** Header names, each with the variable that fills it. */
  headerVariables?: Record<string, string>;
  /** The newest general model that has a known price, so that a dollar budget binds with no config. */
  defaultModel?: string;
  /** An output limit that all of the provider's current models take. */
  outputTokens?: number;
  dialect?: ChatDialectName;
  /** The provider's id in the price data. */
  pricedAs?: string;
  cacheRates?: CacheRates;
}

/** In the order in which keys are looked for when no model is named. */
export const presets = {
  anthropic: {
    name: "anthropic",
    api: "anthropic",
    baseUrl: "https://api.anthropic.com",
    baseUrlVariable: "ANTHROPIC_BASE_URL",
    keyVariables: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
    defaultModel: "claude-sonnet-5-5",
    pricedAs: "anthropic",
    cacheRates: { read: 0.1, write: 1.25 },
  },
  openai: {
    name: "openai",
    api: "openai-responses",
    baseUrl: "https://api.openai.com/v1",
    baseUrlVariable: "OPENAI_BASE_URL",
    keyVariables: ["OPENAI_API_KEY"],
    headerVariables: { "openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID" },
    defaultModel: "gpt-6.1-sol",
    dialect: "openai",
    pricedAs: "openai",
    cacheRates: { read: 0.1, write: 1.25 },
  },
  gemini: {
    name: "gemini",
    api: "openai-chat",
    baseUrl: "https://generativelanguage.googleapis.com/v1beta/openai",
    keyVariables: ["GEMINI_API_KEY"],
    overridingKeyVariable: "GOOGLE_API_KEY",
    defaultModel: "gemini-3.8-flash",
    outputTokens: 64_000,
    dialect: "gemini",
    pricedAs: "google",
    cacheRates: { read: 0.1, write: 1 },
  },
  deepseek: {
    name: "deepseek",
    api: "openai-chat",
    baseUrl: "https://api.deepseek.com",
    keyVariables: ["DEEPSEEK_API_KEY"],
    defaultModel: "deepseek-v4-pro",
    outputTokens: 64_000,
    dialect: "deepseek",
    pricedAs: "deepseek",
    cacheRates: { read: 0.1, write: 1 },
  },
  openrouter: {
    name: "openrouter",
    api: "openai-chat",
    baseUrl: "https://openrouter.ai/api/v1",
    keyVariables: ["OPENROUTER_API_KEY"],
    defaultModel: "anthropic/claude-sonnet-5.5",
    dialect: "openrouter",
    pricedAs: "openrouter",
  },
  ollama: {
    name: "ollama",
    api: "openai-chat",
    baseUrl: "http://127.0.0.1:11434/v1",
    keyVariables: ["OLLAMA_API_KEY"],
    keyOptional: true,
    dialect: "ollama",
  },
} satisfies Record<string, Preset>;

export const presetNamed = (name: string | undefined): Preset | undefined =>
  Object.values(presets).find((preset) => preset.name === name);

/** A server that has no preset. It is never sent another provider's key. */
export const customPreset = (name: string, api: Api, baseUrl: string): Preset => ({
  name,
  api,
  baseUrl,
  keyVariables: [],
  keyOptional: true,
});

/** The provider's keys that are set, the one to use first. */
export function keysIn(env: NodeJS.ProcessEnv, preset: Preset): { variable: string; key: string }[] {
  return [preset.overridingKeyVariable ?? [], preset.keyVariables].flat().flatMap((variable) => {
    const key = env[variable]?.trim();
    return key ? [{ variable, key }] : [];
  });
}
