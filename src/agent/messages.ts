import type { AssistantMessage, Message, ToolCall, UserMessage } from "../models/types.ts";
import type { ToolResult } from "../tools/tool.ts";

/** The messages that the loop itself adds to a conversation. */

export const user = (text: string): UserMessage => ({ role: "user", text });

export const answering = (calls: readonly ToolCall[], results: readonly ToolResult[]): Message => ({
  role: "tool",
  results: results.map(({ text, isError }, index) => ({ callId: (calls[index] as ToolCall).id, text, isError })),
});

/** No call of a cut-off reply runs, not even a complete one, but each still needs its result. */
export function cutOffNotice({ calls }: AssistantMessage): Message {
  const why = "Your reply was cut off at the output limit";
  if (calls.length === 0) return user(`${why}. Give it again from the start, and make it shorter.`);
  const result = { text: `${why}, so none of its calls ran. Send them again in smaller pieces.`, isError: true };
  return answering(calls, Array(calls.length).fill(result));
}

export const misfitNotice = (problem: string): Message =>
  user(`That reply cannot be used: ${problem}\nSend the whole corrected JSON, and nothing else.`);

export const mayHaveRun =
  "The run was stopped during this call, and it was not repeated. It may have partly run, or not at all. " +
  "Look at what it was meant to change before you go on.";
