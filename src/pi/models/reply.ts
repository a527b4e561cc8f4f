import type * as Pi from "@earendil-works/pi-ai";
import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { ModelError, type ModelErrorKind } from "../../models/model-error.ts";
import type { ModelReply, ToolCall } from "../../models/types.ts";
import { responseFailure, streamFailure } from "../../models/wire/failure.ts";
import { type Draft, finishReply } from "../../models/wire/reply.ts";
import { fromPiUsage, nativeName, nativeOf } from "./messages.ts";

/** pi reports these as errors, and says which it was only in the provider's own stop reason. */
const refusals = /refusal|content_filter|safety|sensitive|prohibited|guardrail/i;

function stopOf({ stopReason, rawStopReason = "", content }: Pi.AssistantMessage): Draft["stop"] | undefined {
  if (stopReason === "error" && refusals.test(rawStopReason)) return "refusal";
  if (stopReason === "length") return "max_tokens";
  if (stopReason !== "stop" && stopReason !== "toolUse") return undefined;
  // Some servers end a reply that ran out of room as if it were whole.
  const last = content.at(-1);
  if (last?.type === "toolCall" && /unterminated|unexpected end/i.test(last.argumentsError?.split("\n")[0] ?? "")) {
    return "max_tokens";
  }
  return rawStopReason === "pause_turn" ? "continue" : "end";
}

/** pi completes the arguments of a call that was cut off, so none from such a reply is kept. */
function callOf({ id, name, arguments: input, argumentsError }: Pi.ToolCall, cutOff: boolean): ToolCall {
  return cutOff || argumentsError ? { id, name, input: null, rawInput: argumentsError ?? "" } : { id, name, input };
}

export const usageOf = ({ usage }: Pi.AssistantMessage): ModelReply["usage"] =>
  usage.input + usage.output + usage.cacheRead + usage.cacheWrite > 0 ? fromPiUsage(usage) : undefined;

/** Undefined where the call failed. */
export function replyOf(message: Pi.AssistantMessage): ModelReply | undefined {
  const { content, model } = message;
  const stop = stopOf(message);
  if (!stop) return undefined;
  return finishReply(
    { provider: nativeName, model, restore: (text) => text, emit() {} },
    {
      stop,
      stopReason: message.rawStopReason ?? message.stopReason,
      model: message.responseModel,
      text: content.map((block) => (block.type === "text" ? block.text : "")).join(""),
      reasoning: content.map((block) => (block.type === "thinking" && !block.redacted ? block.thinking : "")).join(""),
      calls: content.flatMap((block) => (block.type === "toolCall" ? callOf(block, stop === "max_tokens") : [])),
      refusal: message.errorMessage,
      usage: usageOf(message),
      native: () => nativeOf(message),
    },
  );
}

/** Of an error inside a stream pi keeps the words and drops the code. The rest are the limits of subscriptions. */
const allowanceUsedUp = /exceeded your current quota|usage.?limit|allowance|out of budget|available balance/i;
const noCredentials = /not configured|api key|credential|oauth|\/login/i;
const worthWaiting =
  /rate.?limit|overloaded|throttl|capacity|unavailable|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|ENETUNREACH/i;

/**
 * pi gives a failure as text. Vera's rules for a status and a body come first, and pi's knowledge of its other
 * providers and transports fills the gaps. `response` is the last one that pi received, if it told of any.
 */
export function failureOf(message: Pi.AssistantMessage, response: Pi.ProviderResponse | undefined): ModelError {
  const text = message.errorMessage ?? `The reply ended as "${message.stopReason}".`;
  const refused = response !== undefined && response.status >= 400;
  const known = refused
    ? responseFailure(response.status, response.headers, text)
    : streamFailure({ message: text }, 400);
  const kindOf = (): ModelErrorKind => {
    // A rate limit can use the same words, but says when to come back.
    if (known.kind === "quota" || (allowanceUsedUp.test(text) && known.retryAfterMs === undefined)) return "quota";
    if (known.kind !== "unavailable" && isContextOverflow(message)) return "overflow";
    if (refused || known.kind !== "invalid_request") return known.kind;
    if (isRetryableAssistantError(message)) return worthWaiting.test(text) ? "unavailable" : "transient";
    return noCredentials.test(text) ? "auth" : "invalid_request";
  };
  return new ModelError(kindOf(), text, { status: known.status, retryAfterMs: known.retryAfterMs });
}
