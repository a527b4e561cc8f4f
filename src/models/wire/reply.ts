import { ModelError } from "../model-error.ts";
import type { Effort, ModelReply, ToolCall, Usage } from "../types.ts";
import { parseJson } from "./json.ts";
import { isBlank } from "./portable.ts";
import type { ReadContext } from "./protocol.ts";

/** A field of an event that must be text. Joined as it came, another value would put "undefined" into the reply. */
export function asText(value: unknown): string {
  if (typeof value !== "string") throw new TypeError("A field is not text.");
  return value;
}

/** Counts that are not numbers would switch the budget off, so they count as not reported. */
export function credible(usage: Usage | undefined): Usage | undefined {
  const counts = usage && [usage.inputTokens, usage.cacheReadTokens, usage.cacheWriteTokens, usage.outputTokens];
  return counts?.every((count) => Number.isFinite(count) && count >= 0) ? usage : undefined;
}

/** Empty arguments mean `{}`, unless the reply was cut off before they began. Nothing is ever repaired. */
export function toolCall(id: string, name: string, rawInput: string, cutOff: boolean): ToolCall {
  for (const field of [id, name, rawInput]) asText(field);
  const input = isBlank(rawInput) && !cutOff ? {} : (parseJson(rawInput) ?? null);
  return input === null ? { id, name, input, rawInput } : { id, name, input };
}

export const unknownStop = (reason: string): ModelError =>
  new ModelError("protocol", `The reply ended for a reason that Vera does not know: "${reason}".`);

/** Notes on a reply that the model was not sent the effort that was asked for. */
export const withEffort = (reply: ModelReply, asked: Effort | undefined, sent: Effort | undefined): ModelReply =>
  asked === undefined || asked === sent ? reply : { ...reply, effort: sent ?? null };

export interface Draft extends Omit<ModelReply, "message" | "stop" | "model"> {
  /** `end` covers a reply with calls: servers disagree on what to call that, so the calls decide. */
  stop: Exclude<ModelReply["stop"], "tool_calls">;
  model: string | undefined;
  text: string;
  calls: ToolCall[];
  /** The data to send back beside the final text, if there is any. */
  native(text: string): object | undefined;
}

/** The rules that hold for the reply of every protocol. */
export function finishReply(context: ReadContext, draft: Draft): ModelReply {
  const { calls, stopReason, reasoning } = draft;
  const usage = credible(draft.usage);
  const facts = { stopReason, model: asText(draft.model || context.model), ...(usage && { usage }) };
  if (draft.stop === "refusal") {
    const refusal = draft.refusal || `The provider declined to answer (${stopReason}).`;
    return { message: { role: "assistant", text: "", calls: [] }, stop: "refusal", refusal, ...facts };
  }
  const stop = calls.length > 0 && draft.stop !== "max_tokens" ? "tool_calls" : draft.stop;
  const text = stop === "end" ? context.restore(draft.text) : draft.text;
  const data = draft.native(text);
  const native = data && { native: { provider: context.provider, data } };
  return { message: { role: "assistant", text, calls, ...native }, stop, ...(reasoning && { reasoning }), ...facts };
}
