import type { Usage } from "../types.ts";
import { isRecord } from "../wire/json.ts";
import type { Finish } from "./stream-parts.ts";

const count = (value: unknown) => (Number.isFinite(value) ? (value as number) : undefined);

/** In v2, Anthropic and Bedrock leave cached tokens out of the input, and report cache writes as metadata. */
function nested({ usage, providerMetadata }: Finish, provider: string) {
  const { inputTokens, outputTokens } = usage;
  if (typeof inputTokens === "object" && typeof outputTokens === "object")
    return { input: inputTokens, output: outputTokens };
  const { cachedInputTokens, reasoningTokens }: Record<string, unknown> = { ...usage };
  const bedrock = providerMetadata?.bedrock?.usage;
  const written = isRecord(bedrock)
    ? bedrock.cacheWriteInputTokens
    : providerMetadata?.anthropic?.cacheCreationInputTokens;
  const [given, cacheRead = 0, cacheWrite = 0] = [inputTokens, cachedInputTokens, written].map(count);
  const leftOut = /anthropic|bedrock/.test(provider) ? cacheRead + cacheWrite : 0;
  return {
    input: { total: given === undefined ? undefined : given + leftOut, cacheRead, cacheWrite },
    output: { total: count(outputTokens), reasoning: count(reasoningTokens) },
  };
}

/** Undefined where the provider counted nothing, so that the call is not taken for a free one. */
export function usageOf(finish: Finish, provider: string): Usage | undefined {
  const { input, output } = nested(finish, provider);
  if (!input?.total) return undefined;
  return {
    inputTokens: input.total,
    cacheReadTokens: input.cacheRead ?? 0,
    cacheWriteTokens: input.cacheWrite ?? 0,
    outputTokens: output?.total ?? 0,
    ...(output?.reasoning && { reasoningTokens: output.reasoning }),
  };
}
