import { oneLine } from "../base/text.ts";
import type { Message } from "../models/types.ts";

/** Replaces the work before message `keepFrom` with `digest`. What people and the harness said is kept. */
export interface Cut {
  keepFrom: number;
  digest: string;
}

const digestHeading =
  "Earlier work was removed from this conversation to save room. These were the latest calls in it:";
const digestCalls = 40;

/** On the high side for prose and code, so that estimates are safe to reserve by. */
export const tokensIn = (value: unknown): number => Math.ceil(Buffer.byteLength(JSON.stringify(value)) / 3);

const isDigest = (message: Message) => message.role === "user" && message.text.startsWith(digestHeading);

/** The cut that keeps as many recent exchanges as fit in `tokens`; undefined where it would remove nothing. */
export function planCut(messages: readonly Message[], tokens: number): Cut | undefined {
  let keepFrom = messages.length;
  for (let at = messages.length - 1, left = tokens; at >= 0; at--) {
    const message = messages[at] as Message;
    left -= tokensIn(message);
    if (left < 0) break;
    // An exchange starts with the model's message, so a call never loses its result.
    if (message.role === "assistant") keepFrom = at;
  }
  const removed = messages.slice(0, keepFrom);
  if (!removed.some((message) => message.role === "assistant")) return undefined;
  const calls = removed.flatMap((message) => {
    if (message.role === "assistant")
      return message.calls.map((call) => `- ${call.name} ${oneLine(JSON.stringify(call.input), 100)}`);
    return message.role === "user" && isDigest(message) ? message.text.split("\n").slice(1, -1) : [];
  });
  const advice = "Their effects on the workspace remain. Read again whatever you still need, in small parts.";
  return { keepFrom, digest: [digestHeading, ...calls.slice(-digestCalls), advice].join("\n") };
}

export function applyCut(messages: readonly Message[], { keepFrom, digest }: Cut): Message[] {
  const said = messages.slice(0, keepFrom).filter((message) => message.role === "user" && !isDigest(message));
  return [...said, { role: "user", text: digest }, ...messages.slice(keepFrom)];
}
