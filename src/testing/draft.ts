import { sha256 } from "../base/text.ts";
import type { ToolCall } from "../models/types.ts";
import type { Fault, ReplyFields, SeenRequest } from "./script.ts";

export const charactersPerToken = 4;
const defaultChunks = 20;

export const tokensOf = (text: string): number => Math.ceil(text.length / charactersPerToken);

export interface DraftCall {
  id: string;
  name: string;
  /** The text of the arguments. */
  json: string;
}

/** What the model produces for a scripted reply within its output limit, before any protocol gives it a shape. */
export interface Draft {
  /** Different for each turn of a conversation, and the same whenever that turn is asked for. */
  id: string;
  reasoning: string;
  text: string;
  calls: DraftCall[];
  stop: "end" | "tool_calls" | "max_tokens" | "refusal";
  outputTokens: number;
  reasoningTokens: number;
  /** Splits a part of this draft into its share of the stream's chunks. */
  pieces(part: string): string[];
}

const midStream: readonly (Fault | undefined)[] = ["overloaded_in_stream", "cut_off", "failed_stop"];

function textOf({ text = "", json, calls, stop, fault }: ReplyFields): string {
  const scripted = json === undefined ? text : text + JSON.stringify(json);
  // OpenAI's protocols tell a refusal by its text alone.
  if (stop === "refusal") return scripted || "The script refuses this request.";
  if (scripted || calls) return scripted;
  return midStream.includes(fault) ? "This reply breaks off before it is finished." : "";
}

/** Chained to the latest call, so that it stays unique when compaction takes the turn count back. */
function turnId({ agent, turn, messages }: SeenRequest): string {
  const latest = messages.findLast((message) => message.role === "tool")?.results[0]?.callId;
  const opening = messages.find((message) => message.role === "user")?.text;
  return sha256(JSON.stringify([agent, turn, latest, opening])).slice(0, 20);
}

/** The first `length` units of a text, or one fewer where that would split a surrogate pair. */
const head = (text: string, length: number) =>
  text.slice(0, (text.codePointAt(length - 1) ?? 0) > 0xffff ? length - 1 : length);

function split(text: string, size: number): string[] {
  const pieces = [];
  for (let rest = text; rest;) {
    const piece = head(rest, size) || rest.slice(0, 2);
    pieces.push(piece);
    rest = rest.slice(piece.length);
  }
  return pieces;
}

export function draftReply(reply: ReplyFields, request: SeenRequest, limit: number, chunks = defaultChunks): Draft {
  let outputTokens = 0;
  let cut = false;
  const spend = (part: string) => {
    const room = (limit - outputTokens) * charactersPerToken;
    cut ||= part.length > room;
    outputTokens = Math.min(limit, outputTokens + tokensOf(part));
    return head(part, room);
  };

  const id = turnId(request);
  const reasoning = spend(reply.reasoning ?? "");
  const reasoningTokens = outputTokens;
  const text = spend(textOf(reply));
  const calls: DraftCall[] = [];
  for (const [index, { name, input = {}, rawInput = JSON.stringify(input) }] of (reply.calls ?? []).entries()) {
    if (cut) break;
    const halve = reply.stop === "max_tokens" && index + 1 === reply.calls?.length;
    calls.push({ id: `${id}${index}`, name, json: spend(halve ? head(rawInput, rawInput.length >> 1) : rawInput) });
  }

  const length = calls.reduce((sum, { json }) => sum + json.length, reasoning.length + text.length);
  const stop = cut ? "max_tokens" : (reply.stop ?? (calls.length > 0 ? "tool_calls" : "end"));
  const pieces = (part: string) => split(part, Math.ceil(length / chunks));
  return { id, reasoning, text, calls, stop, outputTokens, reasoningTokens, pieces };
}

export function parseCall({ id, name, json }: DraftCall): ToolCall {
  try {
    return { id, name, input: JSON.parse(json) };
  } catch {
    return { id, name, input: null, rawInput: json };
  }
}

/** The part of a stream that arrives before a fault breaks it. */
export const firstHalf = <Item>(items: readonly Item[]): Item[] => items.slice(0, Math.ceil(items.length / 2));

export const retryAfterOf = ({ fault, retryAfterMs }: ReplyFields): number | undefined =>
  retryAfterMs ?? (fault === "rate_limit" ? 1000 : undefined);
