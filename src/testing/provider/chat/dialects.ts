import type { Usage } from "../../../models/types.ts";
import * as openai from "../openai/errors.ts";
import { isGpt } from "../openai/models.ts";
import { bearerOf, type Protocol } from "../protocol.ts";
import { seal } from "../seal.ts";
import type { ChatRequest } from "./request.ts";
import { checkDeepseek, checkGemini, checkOpenai, checkOpenrouter } from "./rules.ts";

/** How one service's Chat Completions differs from the others'. */
export interface Dialect extends Pick<Protocol, "keyOf" | "faults" | "overflow" | "errorBody"> {
  check?(request: ChatRequest): void;
  /** Left out where any model may exist. */
  hasModel?(id: string): boolean;
  outputLimit(request: ChatRequest): number | null | undefined;
  reasons(request: ChatRequest): boolean;
  /** The fields that carry reasoning, whole or one piece of it. Left out where reasoning stays hidden. */
  reasoning?(text: string, whole: boolean): object;
  /** The delta that follows the last piece of reasoning. */
  reasoningEnd?(text: string): object;
  /** Further fields of a tool call. */
  callFields?(id: string): object;
  usageFields?(usage: Usage): object;
  /** Calls arrive in one piece with no `index`, and the reply finishes with `stop`. */
  wholeCalls?: boolean;
  /** Usage comes in the chunk that finishes the reply, asked for or not. */
  usageOnFinish?: boolean;
  /** The finish reason that asks for another try. Without one, the reason is missing. */
  failedFinish?: string;
  /** A comment that opens the stream. */
  comment?: string;
  cacheMinimum: number;
  /** For a model that is served by Anthropic and so needs breakpoints: its id there. */
  claudeIdOf?(id: string): string | undefined;
}

const generic: Dialect = {
  keyOf: bearerOf,
  faults: openai.faults,
  overflow: openai.overflow,
  errorBody: openai.errorBody,
  outputLimit: (request) => request.max_completion_tokens ?? request.max_tokens,
  reasons: (request) => request.reasoning_effort !== "none",
  reasoning: (text) => ({ reasoning_content: text }),
  cacheMinimum: 1024,
};

const noBalance = (message: string) => {
  const problem = { status: 402, type: "unknown_error", message };
  return { ...openai.faults, quota: problem, no_credit: problem };
};

const maximumContext: Protocol["overflow"] = (tokens, limit) => ({
  status: 400,
  message: `This model's maximum context length is ${limit} tokens. However, you requested ${tokens} tokens.`,
});

const deepseek: Dialect = {
  ...generic,
  check: checkDeepseek,
  hasModel: (id) => ["deepseek-flash", "deepseek-v4-flash", "deepseek-v4-pro"].includes(id),
  faults: noBalance("Insufficient Balance"),
  overflow: maximumContext,
  outputLimit: (request) => request.max_tokens,
  reasons: (request) => request.thinking?.type !== "disabled",
  usageFields: ({ inputTokens, cacheReadTokens }) => ({
    prompt_cache_hit_tokens: cacheReadTokens,
    prompt_cache_miss_tokens: inputTokens - cacheReadTokens,
  }),
  usageOnFinish: true,
  failedFinish: "insufficient_system_resource",
  cacheMinimum: 128,
};

const googleStatus: Record<number, string> = {
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
};
const dailyQuota = {
  status: 429,
  message: "You exceeded your current quota. Quota exceeded for GenerateRequestsPerDayPerProjectPerModel.",
};

const gemini: Dialect = {
  ...generic,
  check: checkGemini,
  hasModel: (id) => /^gemini-(3\.8-flash|3\.1-pro-preview|4-(argon|carbon|neon|hydrogen))$/.test(id),
  faults: {
    ...openai.faults,
    quota: dailyQuota,
    no_credit: dailyQuota,
    bad_key: { status: 400, message: "API key not valid. Please pass a valid API key." },
  },
  overflow: (tokens, limit) => ({
    status: 400,
    message: `The input token count (${tokens}) exceeds the maximum number of tokens allowed (${limit}).`,
  }),
  errorBody: ({ status, message }) => [
    { error: { code: status, message, status: googleStatus[status] ?? "INVALID_ARGUMENT" } },
  ],
  reasoning: undefined,
  callFields: (id) => ({ extra_content: { google: { thought_signature: seal(id) } } }),
  wholeCalls: true,
  cacheMinimum: 4096,
};

const details = (fields: object) => [{ type: "reasoning.text", ...fields, format: "anthropic-claude-v1", index: 0 }];

const openrouter: Dialect = {
  ...generic,
  check: checkOpenrouter,
  hasModel: (id) => id.includes("/"),
  faults: noBalance("Insufficient credits."),
  overflow: maximumContext,
  errorBody: ({ status, message }) => ({ error: { code: status, message } }),
  reasons: (request) => request.reasoning?.effort !== "none",
  reasoning: (text, whole) => ({
    reasoning: text,
    reasoning_details: details(whole ? { text, signature: seal(text) } : { text }),
  }),
  reasoningEnd: (text) => ({ reasoning: null, reasoning_details: details({ signature: seal(text) }) }),
  failedFinish: "error",
  comment: "OPENROUTER PROCESSING",
  claudeIdOf: (id) => /^anthropic\/(.+)/.exec(id)?.[1]?.replaceAll(".", "-"),
};

const ollama: Dialect = {
  ...generic,
  keyOf: undefined,
  overflow: (tokens, limit) => ({
    status: 400,
    message: `prompt too long; exceeded max context length by ${tokens - limit} tokens`,
  }),
  outputLimit: (request) => request.max_tokens,
  reasoning: (text) => ({ reasoning: text }),
};

export type DialectName = "generic" | "openai" | "deepseek" | "gemini" | "openrouter" | "ollama";

export const dialects: Record<DialectName, Dialect> = {
  generic,
  openai: { ...generic, check: checkOpenai, hasModel: isGpt, reasoning: undefined },
  deepseek,
  gemini,
  openrouter,
  ollama,
};
