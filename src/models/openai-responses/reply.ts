import type {
  Response,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseStreamEvent,
  ResponseUsage,
} from "openai/resources/responses/responses";
import type { ModelReply, Usage } from "../types.ts";
import { streamFailure } from "../wire/failure.ts";
import type { ReadContext, Reader } from "../wire/protocol.ts";
import { asText, type Draft, finishReply, toolCall, unknownStop } from "../wire/reply.ts";
import { toNative } from "./native.ts";

const stops = new Map<string, Draft["stop"]>([
  ["completed", "end"],
  ["incomplete:max_output_tokens", "max_tokens"],
  ["incomplete:max_messages", "max_tokens"],
  ["incomplete:steered", "max_tokens"],
  ["incomplete:reasoning_deadline_exceeded", "max_tokens"],
  ["incomplete:content_filter", "refusal"],
]);

const toUsage = (counts: Partial<ResponseUsage>): Usage => ({
  inputTokens: counts.input_tokens ?? 0,
  cacheReadTokens: counts.input_tokens_details?.cached_tokens ?? 0,
  cacheWriteTokens: counts.input_tokens_details?.cache_write_tokens ?? 0,
  outputTokens: counts.output_tokens ?? 0,
  ...(counts.output_tokens_details && { reasoningTokens: counts.output_tokens_details.reasoning_tokens }),
});

const textOf = (message: ResponseOutputMessage) =>
  message.content.map((part) => (part.type === "output_text" ? asText(part.text) : "")).join("");

function draftOf(items: ResponseOutputItem[], stopReason: string) {
  const ending = stops.get(stopReason);
  if (!ending) throw unknownStop(stopReason);
  const calls = items
    .filter((item) => item.type === "function_call")
    .map((item) => toolCall(item.call_id, item.name, item.arguments, item.status === "incomplete"));
  const messages = items.filter((item) => item.type === "message");
  const answers = messages.filter((message) => message.phase !== "commentary");
  const refusal = messages.flatMap((message) => message.content).find((part) => part.type === "refusal")?.refusal;
  const thoughts = items.flatMap((item) =>
    item.type === "reasoning" ? [...(item.summary ?? []), ...(item.content ?? [])] : [],
  );

  let stop = ending;
  if (refusal !== undefined) stop = "refusal";
  else if (items.some((item) => item.type === "function_call" && item.status === "incomplete")) stop = "max_tokens";
  // Commentary announces work. It is never the answer, even when nothing follows it.
  else if (ending === "end" && answers.length === 0 && messages.length > 0) stop = "continue";
  return {
    stop,
    calls,
    refusal,
    text: (calls.length === 0 && answers.length > 0 ? answers : messages).map(textOf).join("\n\n"),
    reasoning: thoughts.map((thought) => asText(thought.text ?? "")).join("\n\n"),
    native: (text: string) => toNative(items, text, calls),
  };
}

export function reader(context: ReadContext): Reader {
  const done: ResponseOutputItem[] = [];
  let usage: Usage | undefined;
  let hasOutput = false;

  function finish(response: Response, stopReason: string): ModelReply {
    // The terminal event repeats the items, but only the reasoning in their own events is fit to send back.
    const items = done.length > 0 ? done : (response.output ?? []);
    return finishReply(context, { ...draftOf(items, stopReason), stopReason, model: response.model, usage });
  }

  function read(data: string): ModelReply | undefined {
    const event: ResponseStreamEvent = JSON.parse(data);
    if ("response" in event && event.response.usage) usage = toUsage(event.response.usage);
    switch (event.type) {
      case "response.output_item.added":
        hasOutput = true;
        break;
      case "response.output_text.delta":
        context.emit("text", event.delta);
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        context.emit("reasoning", event.delta);
        break;
      case "response.output_item.done":
        done.push(event.item);
        break;
      case "response.completed":
        return finish(event.response, "completed");
      case "response.incomplete":
        return finish(event.response, `incomplete:${event.response.incomplete_details?.reason}`);
      case "response.failed":
        // Its codes, apart from a server fault and a rate limit, all blame the request.
        throw streamFailure(event.response.error ?? { code: "server_error", message: "The response failed." }, 400);
      case "error":
        throw streamFailure(event);
    }
    return undefined;
  }

  return { read, usage: () => usage, hasOutput: () => hasOutput };
}
