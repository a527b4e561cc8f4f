import type { Answer } from "../protocol.ts";

/** An item's id says whether reasoning came with it, so that checking a replay needs no memory of the reply. */
export const itemId = (prefix: "msg" | "fc", { id, reasoning }: Answer, index = 0): string =>
  `${prefix}_${id}${reasoning ? "r" : "n"}${index}`;

export const reasoningId = (answerId: string): string => `rs_${answerId}`;

/** The id of the reasoning item that must come before this one, if there was any. */
export function reasoningIdOf(id: string): string | undefined {
  const answerId = /^(?:msg|fc)_([0-9a-f]+)r\d+$/.exec(id)?.[1];
  return answerId && reasoningId(answerId);
}
