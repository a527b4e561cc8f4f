import { oneLine } from "../base/text.ts";
import type { Message } from "../models/types.ts";

/** Replaces the messages before `keepFrom` with `digest`, except those at the positions in `spared`. */
export interface Cut {
  keepFrom: number;
  spared: number[];
  digest: string;
}

const heading = "Earlier work was removed from this conversation to save room. This is how it ended:";
const advice = "Its effects on the workspace remain. Read again whatever you still need, in small parts.";

/** On the high side for prose and code, so that estimates are safe to reserve by. */
export const tokensIn = (value: unknown): number => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 3);

const isDigest = (message: Message) => message.role === "user" && message.text.startsWith(heading);

/** How many of the last `items` fit in `tokens`. */
function fitting(items: readonly unknown[], tokens: number): number {
  let count = 0;
  for (let left = tokens; count < items.length; count++) {
    left -= tokensIn(items[items.length - 1 - count]);
    if (left < 0) break;
  }
  return count;
}

/**
 * The cut that keeps the `essential` messages and as much recent work as fits in `tokens`, with up to half as much
 * again for earlier prompts, and for a digest of the rest. Undefined where it would remove no reply.
 */
export function planCut(
  messages: readonly Message[],
  essential: (message: Message) => boolean,
  tokens: number,
): Cut | undefined {
  // What the model has not seen yet stays: the latest prompt always, and the latest results at up to twice the size.
  const lastReply = messages.findLastIndex(({ role }) => role === "assistant");
  const hasNewResults = messages[lastReply + 1]?.role === "tool" && tokensIn(messages.slice(lastReply)) <= 2 * tokens;
  const unseen = hasNewResults ? lastReply : messages.findLastIndex(({ role }) => role !== "user") + 1;
  const recent = Math.min(messages.length - fitting(messages, tokens), unseen);
  // Results are kept only with their calls.
  const keepFrom = messages[recent]?.role === "tool" ? recent + 1 : recent;
  const before = messages.slice(0, keepFrom);
  if (!before.some((message) => message.role === "assistant")) return undefined;

  const prompts = before.filter((message) => message.role === "user" && !isDigest(message) && !essential(message));
  const latest = new Set(prompts.slice(prompts.length - fitting(prompts, tokens / 4)));
  const spares = (message: Message) => essential(message) || latest.has(message);
  const lines = before.filter((message) => !spares(message)).flatMap(digestLines);
  const digest = [heading, ...lines.slice(lines.length - fitting(lines, Math.min(tokens / 4, 4000))), advice].join(
    "\n",
  );
  return { keepFrom, spared: before.flatMap((message, at) => (spares(message) ? at : [])), digest };
}

/** What the model said and did. It costs no model call, and cannot misreport. */
function digestLines(message: Message): string[] {
  if (message.role === "tool") return [];
  if (isDigest(message)) return message.text.split("\n").slice(1, -1);
  if (message.role === "user") return [`- You were told: ${oneLine(message.text, 300)}`];
  const calls = message.calls.map(({ name, input }) => `- You called ${name} ${oneLine(JSON.stringify(input), 100)}`);
  return message.text.trim() ? [`- You said: ${oneLine(message.text, 500)}`, ...calls] : calls;
}

export function applyCut(messages: readonly Message[], { keepFrom, spared, digest }: Cut): Message[] {
  return [...spared.map((at) => messages[at] as Message), { role: "user", text: digest }, ...messages.slice(keepFrom)];
}
