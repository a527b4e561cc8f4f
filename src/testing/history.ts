import type { Message } from "../models/types.ts";

/** Why no provider would accept these messages, or undefined if they are sound. */
export function historyProblem(messages: readonly Message[]): string | undefined {
  const ids = new Set<string>();
  let open: string[] = [];
  for (const [index, message] of messages.entries()) {
    const answered = message.role === "tool" ? message.results.map(({ callId }) => callId) : [];
    if (answered.join() !== open.join()) {
      return `messages[${index}] holds results for [${answered}], but the calls before it are [${open}].`;
    }
    if (message.role === "tool" && answered.length === 0) return `messages[${index}] holds no results.`;
    if (message.role === "user" && !message.text.trim()) return `messages[${index}] is empty.`;
    open = message.role === "assistant" ? message.calls.map(({ id }) => id) : [];
    for (const id of open) {
      if (ids.has(id)) return `messages[${index}] repeats the call id ${id}.`;
      ids.add(id);
    }
  }
  if (open.length > 0) return `The calls [${open}] of the last message have no results.`;
  if (messages.length === 0) return "There are no messages.";
  return messages.at(-1)?.role === "assistant" ? "The last message is the assistant's own." : undefined;
}
