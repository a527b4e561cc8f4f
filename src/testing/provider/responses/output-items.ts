import type { DraftCall } from "../../draft.ts";
import type { Answer } from "../protocol.ts";
import { seal } from "../seal.ts";
import { itemId, reasoningId } from "./item-ids.ts";

/** An event's type, without `response.`, and its fields. */
export type Event = [type: string, fields: object];

/** An output item as it ends up, as it is announced, and the events between the two. */
export interface StreamedItem {
  whole: { id: string; [field: string]: unknown };
  start: object;
  events: Event[];
}

function reasoningItem(answer: Answer, origin: string, summarized: boolean): StreamedItem {
  const id = reasoningId(answer.id);
  const text = answer.reasoning;
  const part = { type: "summary_text", text };
  const at = { summary_index: 0 };
  const encrypted = seal(id, origin);
  const events: Event[] = [
    ["reasoning_summary_part.added", { ...at, part: { ...part, text: "" } }],
    ...answer.pieces(text).map((delta): Event => ["reasoning_summary_text.delta", { ...at, delta }]),
    ["reasoning_summary_text.done", { ...at, text }],
    ["reasoning_summary_part.done", { ...at, part }],
  ];
  return {
    whole: { id, type: "reasoning", encrypted_content: encrypted, summary: summarized ? [part] : [] },
    // The announced copy is partial, as it can be with the real service.
    start: { id, type: "reasoning", encrypted_content: encrypted.slice(0, -8), summary: [] },
    events: summarized ? events : [],
  };
}

function messageItem(answer: Answer, status: string): StreamedItem {
  const refused = answer.stop === "refusal";
  const type = refused ? "refusal" : "output_text";
  const holding = (text: string) => (refused ? { refusal: text } : { text, logprobs: [] });
  const part = (text: string) => ({ type, ...holding(text), ...(!refused && { annotations: [] }) });
  const at = { content_index: 0 };
  const deltaFields = refused ? at : { ...at, logprobs: [] };
  const phase = answer.calls.length > 0 ? "commentary" : "final_answer";
  const item = { id: itemId("msg", answer), type: "message", role: "assistant", phase };
  return {
    whole: { ...item, status, content: [part(answer.text)] },
    start: { ...item, status: "in_progress", content: [] },
    events: [
      ["content_part.added", { ...at, part: part("") }],
      ...answer.pieces(answer.text).map((delta): Event => [`${type}.delta`, { ...deltaFields, delta }]),
      [`${type}.done`, { ...at, ...holding(answer.text) }],
      ["content_part.done", { ...at, part: part(answer.text) }],
    ],
  };
}

function callItem(answer: Answer, { id, name, json }: DraftCall, index: number, status: string): StreamedItem {
  const item = { id: itemId("fc", answer, index), type: "function_call", call_id: `call_${id}`, name };
  return {
    whole: { ...item, status, arguments: json },
    start: { ...item, status: "in_progress", arguments: "" },
    events: [
      ...answer.pieces(json).map((delta): Event => ["function_call_arguments.delta", { delta }]),
      ["function_call_arguments.done", { arguments: json }],
    ],
  };
}

export const isCut = ({ stop }: Answer): boolean => stop === "max_tokens" || stop === "window";

/** `origin` is the key of the whole input, to which reasoning is bound. */
export function outputItems(answer: Answer, origin: string, summarized: boolean): StreamedItem[] {
  const { reasoning, text, calls } = answer;
  const status = (last: boolean) => (last && isCut(answer) ? "incomplete" : "completed");
  const speaks = text !== "" || answer.stop === "end";
  return [
    ...(reasoning ? [reasoningItem(answer, origin, summarized)] : []),
    ...(speaks ? [messageItem(answer, status(calls.length === 0))] : []),
    ...calls.map((call, index) => callItem(answer, call, index, status(index === calls.length - 1))),
  ];
}
