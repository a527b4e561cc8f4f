import type { ByProvider } from "./options.ts";

/** Usage in specification v2. */
interface FlatUsage {
  inputTokens?: number | undefined;
  outputTokens?: number | undefined;
  reasoningTokens?: number | undefined;
  cachedInputTokens?: number | undefined;
}

interface NestedUsage {
  inputTokens: Partial<Record<"total" | "cacheRead" | "cacheWrite", number | undefined>>;
  outputTokens: Partial<Record<"total" | "reasoning", number | undefined>>;
}

/** The parts of an AI SDK stream that Vera reads, in all three versions of the specification. Others are skipped. */
export type StreamPart = { providerMetadata?: ByProvider } & (
  | { type: "stream-start"; warnings?: { type: string; feature?: string }[] }
  | { type: "response-metadata"; modelId?: string }
  | { type: `${"text" | "reasoning"}-${"start" | "delta" | "end"}`; id: string; delta?: string }
  | { type: "tool-input-start"; id: string; toolName: string; providerExecuted?: boolean }
  | { type: "tool-input-delta"; id: string; delta: string }
  | { type: "tool-call"; toolCallId: string; toolName: string; input: string; providerExecuted?: boolean }
  | { type: "custom"; kind: string }
  | { type: "finish"; finishReason: string | { unified: string; raw?: string }; usage: FlatUsage | NestedUsage }
  | { type: "raw"; rawValue: unknown }
  | { type: "error"; error: unknown }
);

export type Finish = Extract<StreamPart, { type: "finish" }>;
