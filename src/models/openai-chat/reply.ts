import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { CompletionUsage } from "openai/resources/completions";
import { ModelError } from "../model-error.ts";
import type { ModelReply, Usage } from "../types.ts";
import { streamFailure } from "../wire/failure.ts";
import type { ReadContext, Reader } from "../wire/protocol.ts";
import { asText, type Draft, finishReply, toolCall, unknownStop } from "../wire/reply.ts";
import { mergeDetail, type Native } from "./native.ts";

/** The official types, with what other servers add or leave out. */
type Fragment = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: unknown };
type Change = Omit<ChatCompletionChunk.Choice.Delta, "tool_calls"> & Native["message"] & { tool_calls?: Fragment[] };
type Counts = Partial<CompletionUsage> & { prompt_cache_hit_tokens?: number };
interface Chunk {
  model?: string;
  choices?: { delta?: Change; finish_reason?: string | null; error?: unknown }[];
  usage?: Counts | null;
  error?: unknown;
}

interface PartialCall {
  index: number | undefined;
  id: string;
  name: string;
  json: string;
  extra?: unknown;
}

const stops = new Map<string, Draft["stop"]>([
  ["stop", "end"],
  ["tool_calls", "end"],
  ["length", "max_tokens"],
  ["content_filter", "refusal"],
]);

function toUsage(counts: Counts): Usage {
  const reasoningTokens = counts.completion_tokens_details?.reasoning_tokens;
  const inputTokens = counts.prompt_tokens ?? 0;
  return {
    inputTokens,
    cacheReadTokens: counts.prompt_tokens_details?.cached_tokens ?? counts.prompt_cache_hit_tokens ?? 0,
    cacheWriteTokens: counts.prompt_tokens_details?.cache_write_tokens ?? 0,
    // Gemini may count its thinking in the total alone, and bills it as output.
    outputTokens: Math.max(counts.completion_tokens ?? 0, (counts.total_tokens ?? 0) - inputTokens),
    ...(typeof reasoningTokens === "number" && { reasoningTokens }),
  };
}

/** A fragment continues the latest call with its index and id, of which a server may leave out either or both. */
function join(calls: PartialCall[], { index, id, function: part, extra_content }: Fragment): void {
  const numbered = typeof index === "number";
  const opensAnother = !numbered && !id && part?.name;
  let call = calls.findLast((call) => (!numbered || call.index === index) && (!id || !call.id || call.id === id));
  if (!call || opensAnother) {
    call = { index, id: "", name: "", json: "" };
    calls.push(call);
  }
  call.id ||= id ?? "";
  call.name ||= part?.name ?? "";
  call.json += asText(part?.arguments ?? "");
  call.extra ??= extra_content;
}

export function reader(context: ReadContext): Reader {
  const partials: PartialCall[] = [];
  const kept: NonNullable<Native["message"]> = {};
  let text = "";
  let refusal = "";
  let model: string | undefined;
  let stopReason: string | undefined;
  let usage: Usage | undefined;

  function apply(change: Change) {
    text += asText(change.content ?? "");
    refusal += asText(change.refusal ?? "");
    const field = change.reasoning_content ? "reasoning_content" : "reasoning";
    if (change[field]) kept[field] = (kept[field] ?? "") + asText(change[field]);
    context.emit("reasoning", change[field]);
    context.emit("text", change.content);
    for (const detail of change.reasoning_details ?? []) {
      kept.reasoning_details ??= [];
      mergeDetail(kept.reasoning_details, detail);
    }
    if (change.extra_content) kept.extra_content = change.extra_content;
    for (const fragment of change.tool_calls ?? []) join(partials, fragment);
  }

  function native(): Native | undefined {
    // Details hold the same reasoning as the plain field, with its signatures.
    const { reasoning: _, ...detailed } = kept;
    const message = kept.reasoning_details ? detailed : kept;
    if (!partials.some((call) => call.extra)) return Object.keys(message).length > 0 ? { message } : undefined;
    return { message, calls: partials.map(({ extra }) => (extra ? { extra_content: extra } : {})) };
  }

  function finish(): ModelReply {
    if (!stopReason) throw new ModelError("transient", "The reply ended without a finish reason.");
    if (stopReason === "error") throw new ModelError("transient", "The server gave up on the reply.");
    if (stopReason === "insufficient_system_resource") throw new ModelError("unavailable", "The server is overloaded.");
    const stop = refusal ? "refusal" : stops.get(stopReason);
    if (!stop) throw unknownStop(stopReason);
    const calls = partials.map(({ id, name, json }, index) => {
      const cutOff = stop === "max_tokens" && index === partials.length - 1;
      return toolCall(id || `call_${crypto.randomUUID().slice(0, 18)}`, name, json, cutOff);
    });
    const reasoning = kept.reasoning_content ?? kept.reasoning;
    return finishReply(context, { stop, stopReason, model, text, calls, reasoning, refusal, usage, native });
  }

  function read(data: string): ModelReply | undefined {
    if (data === "[DONE]") return finish();
    const chunk: Chunk = JSON.parse(data);
    const choice = chunk.choices?.[0];
    model ||= chunk.model;
    if (chunk.usage) usage = toUsage(chunk.usage);
    if (chunk.error || choice?.error) throw streamFailure(chunk.error || choice?.error);
    if (choice?.delta) apply(choice.delta);
    // A later reason must not make a reply that was cut off look whole.
    if (choice?.finish_reason && stopReason !== "length") stopReason = choice.finish_reason;
    return undefined;
  }

  const hasOutput = () => text !== "" || partials.length > 0 || Object.keys(kept).length > 0;
  return { read, usage: () => usage, hasOutput };
}
