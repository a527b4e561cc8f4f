import { parseCall } from "../../draft.ts";
import { type Answer, asDelta, type Frame, frame, type Rendering } from "../protocol.ts";
import { seal } from "../seal.ts";
import { errorBody } from "./errors.ts";

export interface ReplyContext {
  model: string;
  /** The key of the whole input, to which thinking is bound. */
  origin: string;
  showsThinking: boolean;
  dropped: readonly string[];
}

const stopReasons: Record<Answer["stop"], string> = {
  end: "end_turn",
  tool_calls: "tool_use",
  max_tokens: "max_tokens",
  window: "model_context_window_exceeded",
  refusal: "refusal",
  failed: "schema_enforcement_failed",
};

/** A content block as it ends up, as it starts, and the deltas between the two. */
interface StreamedBlock {
  whole: object;
  start: object;
  deltas: object[];
}

function blocksOf({ reasoning, text, calls, pieces, stop }: Answer, context: ReplyContext): StreamedBlock[] {
  const blocks: StreamedBlock[] = [];
  if (reasoning) {
    const thinking = context.showsThinking ? reasoning : "";
    const signature = seal(thinking, context.origin);
    blocks.push({
      whole: { type: "thinking", thinking, signature },
      start: { type: "thinking", thinking: "", signature: "" },
      deltas: [
        ...pieces(thinking).map((piece) => ({ type: "thinking_delta", thinking: piece })),
        { type: "signature_delta", signature },
      ],
    });
  }
  if (text && stop !== "refusal") {
    const deltas = pieces(text).map((piece) => ({ type: "text_delta", text: piece }));
    blocks.push({ whole: { type: "text", text }, start: { type: "text", text: "" }, deltas });
  }
  for (const call of calls) {
    const start = { type: "tool_use", id: `toolu_${call.id}`, name: call.name, input: {}, caller: { type: "direct" } };
    const parts = ["", ...pieces(call.json === "{}" ? "" : call.json)];
    const deltas = parts.map((partial_json) => ({ type: "input_json_delta", partial_json }));
    blocks.push({ whole: { ...start, input: parseCall(call).input ?? {} }, start, deltas });
  }
  return blocks;
}

const event = (type: string, fields: object = {}): Frame => frame({ type, ...fields }, type);

export function render(answer: Answer, context: ReplyContext): Rendering {
  const { stop, usage, longWriteTokens } = answer;
  const blocks = blocksOf(answer, context);
  const input = {
    input_tokens: usage.inputTokens - usage.cacheReadTokens - usage.cacheWriteTokens,
    cache_creation_input_tokens: usage.cacheWriteTokens,
    cache_read_input_tokens: usage.cacheReadTokens,
  };
  const output = {
    output_tokens: usage.outputTokens,
    output_tokens_details: { thinking_tokens: usage.reasoningTokens },
  };
  const cache_creation = {
    ephemeral_5m_input_tokens: usage.cacheWriteTokens - longWriteTokens,
    ephemeral_1h_input_tokens: longWriteTokens,
  };
  const drops = context.dropped.map((path) => ({ type: "thinking_dropped", path, reason: "prefix_binding_mismatch" }));
  const opening = {
    id: `msg_${answer.id}`,
    type: "message",
    role: "assistant",
    model: context.model,
    content: [],
    stop_reason: null,
    stop_sequence: null,
    stop_details: null,
    usage: { ...input, cache_creation, output_tokens: 1, service_tier: "standard" },
    ...(drops.length > 0 && { input_transformations: drops }),
  };
  const ending = {
    stop_reason: stopReasons[stop],
    stop_sequence: null,
    stop_details: stop === "refusal" ? { type: "refusal", category: null, explanation: answer.text } : null,
  };
  const cutCall = (stop === "max_tokens" || stop === "window") && answer.calls.length > 0;

  return {
    body: { ...opening, ...ending, content: blocks.map(({ whole }) => whole), usage: { ...opening.usage, ...output } },
    frames: () => [
      event("message_start", { message: opening }),
      event("ping"),
      ...blocks.flatMap(({ start, deltas }, index) => [
        event("content_block_start", { index, content_block: start }),
        ...deltas.map((delta) => asDelta(event("content_block_delta", { index, delta }))),
        ...(cutCall && index === blocks.length - 1 ? [] : [event("content_block_stop", { index })]),
      ]),
      event("message_delta", { delta: ending, usage: { ...input, ...output } }),
      event("message_stop"),
    ],
    openingFrames: 2,
    errorFrames: (problem) => [event("error", errorBody(problem))],
  };
}
