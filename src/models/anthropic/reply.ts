import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageDeltaEvent,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import { ModelError } from "../model-error.ts";
import type { ModelReply, Usage } from "../types.ts";
import { streamFailure } from "../wire/failure.ts";
import { parseJson } from "../wire/json.ts";
import type { ReadContext, Reader } from "../wire/protocol.ts";
import { asText, type Draft, finishReply, toolCall, unknownStop } from "../wire/reply.ts";
import { toNative } from "./native.ts";

const stops = new Map<string, Draft["stop"]>([
  ["end_turn", "end"],
  ["stop_sequence", "end"],
  ["tool_use", "end"],
  ["max_tokens", "max_tokens"],
  ["model_context_window_exceeded", "max_tokens"],
  ["pause_turn", "continue"],
  ["refusal", "refusal"],
]);

/** A block, with the JSON of its input as far as that has come. */
interface Part {
  block: ContentBlock;
  json: string;
}

function toUsage(counts: Partial<MessageDeltaUsage>): Usage {
  const cacheReadTokens = counts.cache_read_input_tokens ?? 0;
  const cacheWriteTokens = counts.cache_creation_input_tokens ?? 0;
  return {
    inputTokens: (counts.input_tokens ?? 0) + cacheReadTokens + cacheWriteTokens,
    cacheReadTokens,
    cacheWriteTokens,
    outputTokens: counts.output_tokens ?? 0,
    ...(counts.output_tokens_details && { reasoningTokens: counts.output_tokens_details.thinking_tokens }),
  };
}

export function reader(context: ReadContext): Reader {
  const parts = new Map<number, Part>();
  let model: string | undefined;
  let ending: RawMessageDeltaEvent["delta"] | undefined;
  let counts: Partial<MessageDeltaUsage> | undefined;
  const usage = () => counts && toUsage(counts);

  /** Counts are totals so far, and a null leaves the earlier one standing. */
  function count(latest: object | undefined) {
    if (!latest) return;
    counts = { ...counts, ...Object.fromEntries(Object.entries(latest).filter(([, value]) => value !== null)) };
  }

  function grow(part: Part | undefined, delta: RawContentBlockDelta) {
    if (!part) throw new ModelError("transient", "The stream continued a block that it had not begun.");
    const { block } = part;
    if (delta.type === "input_json_delta") {
      part.json += asText(delta.partial_json);
    } else if (delta.type === "text_delta" && block.type === "text") {
      block.text = asText(block.text ?? "") + asText(delta.text);
      context.emit("text", delta.text);
    } else if (delta.type === "thinking_delta" && block.type === "thinking") {
      block.thinking = asText(block.thinking ?? "") + asText(delta.thinking);
      context.emit("reasoning", delta.thinking);
    } else if (delta.type === "signature_delta" && block.type === "thinking") {
      block.signature = delta.signature;
    }
  }

  function finish(): ModelReply {
    const stopReason = ending?.stop_reason;
    if (!stopReason) throw new ModelError("transient", "The reply ended without a stop reason.");
    if (stopReason === "schema_enforcement_failed") {
      throw new ModelError("transient", "The provider failed to hold the reply to its schema.");
    }
    const stop = stops.get(stopReason);
    if (!stop) throw unknownStop(stopReason);
    const draft = { text: "", reasoning: "", calls: [] as Draft["calls"] };
    const blocks = [...parts.values()].map(({ block, json }, index) => {
      if (block.type === "text") draft.text += asText(block.text ?? "");
      else if (block.type === "thinking") draft.reasoning += asText(block.thinking ?? "");
      else if (block.type === "tool_use") {
        const cutOff = stop === "max_tokens" && index === parts.size - 1;
        // Some compatible servers give the whole input when the block begins.
        const rawInput = json || (cutOff ? "" : JSON.stringify(block.input ?? {}));
        draft.calls.push(toolCall(block.id, block.name, rawInput, cutOff));
      } else if (json && "input" in block) block.input = parseJson(json) ?? {};
      return block;
    });
    const refusal = ending?.stop_details?.explanation ?? ending?.stop_details?.category ?? undefined;
    const native = (text: string) => toNative(blocks, text);
    return finishReply(context, { ...draft, stop, stopReason, model, refusal, usage: usage(), native });
  }

  function read(data: string): ModelReply | undefined {
    const event: RawMessageStreamEvent | { type: "error" } = JSON.parse(data);
    switch (event.type) {
      case "message_start":
        model = event.message.model;
        count(event.message.usage);
        break;
      case "content_block_start":
        parts.set(event.index, { block: event.content_block, json: "" });
        if (event.content_block.type === "text") context.emit("text", event.content_block.text);
        break;
      case "content_block_delta":
        grow(parts.get(event.index), event.delta);
        break;
      case "message_delta":
        if (event.delta.stop_reason) ending = event.delta;
        count(event.usage);
        break;
      case "message_stop":
        return finish();
      case "error":
        throw streamFailure(event);
    }
    return undefined;
  }

  return { read, usage, hasOutput: () => parts.size > 0 };
}
