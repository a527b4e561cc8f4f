import { errorBody, faults } from "../openai/errors.ts";
import { type Answer, asDelta, type Frame, frame, type Rendering } from "../protocol.ts";
import type { Problem } from "../refusal.ts";
import { type Event, isCut, type StreamedItem } from "./output-items.ts";

function numbered([name, fields]: Event, sequence_number: number): Frame {
  const type = name === "error" ? name : `response.${name}`;
  const event = frame({ type, sequence_number, ...fields }, type);
  return name.endsWith(".delta") ? asDelta(event) : event;
}

const failure = ({ code, type, message }: Problem) => ({ status: "failed", error: { code: code ?? type, message } });

function outcomeOf(answer: Answer) {
  if (answer.stop === "failed") return failure(faults.server_error);
  if (isCut(answer)) return { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } };
  return { status: "completed" };
}

export function render(answer: Answer, items: StreamedItem[], model: string, dropped: readonly string[]): Rendering {
  const { usage } = answer;
  const drops = dropped.map((id) => ({ type: "reasoning", id, action: "removed", reason: "prefix_mismatch" }));
  const opening = {
    id: `resp_${answer.id}`,
    object: "response",
    created_at: answer.created,
    model,
    status: "in_progress",
    error: null,
    incomplete_details: null,
    output: [],
    usage: null,
  };
  const body = {
    ...opening,
    ...outcomeOf(answer),
    output: items.map(({ whole }) => whole),
    usage: {
      input_tokens: usage.inputTokens,
      input_tokens_details: { cached_tokens: usage.cacheReadTokens, cache_write_tokens: usage.cacheWriteTokens },
      output_tokens: usage.outputTokens,
      output_tokens_details: { reasoning_tokens: usage.reasoningTokens },
      total_tokens: usage.inputTokens + usage.outputTokens,
    },
    ...(drops.length > 0 && { input_transformations: drops }),
  };
  const events = (): Event[] => [
    ["created", { response: opening }],
    ["in_progress", { response: opening }],
    ...items.flatMap(({ whole, start, events }, output_index): Event[] => [
      ["output_item.added", { output_index, item: start }],
      ...events.map(([name, fields]): Event => [name, { item_id: whole.id, output_index, ...fields }]),
      ["output_item.done", { output_index, item: whole }],
    ]),
    [body.status, { response: body }],
  ];
  return {
    body,
    frames: () => events().map(numbered),
    openingFrames: 2,
    errorFrames: (problem, sent) => [
      numbered(["error", errorBody(problem)], sent),
      numbered(["failed", { response: { ...opening, ...failure(problem) } }], sent + 1),
    ],
  };
}
