import { setTimeout as sleep } from "node:timers/promises";
import { sha256 } from "../base/text.ts";
import type { Message, Model, ModelAdapter } from "../models/types.ts";

/** Shorter material is below most providers' smallest cache entry. */
const leastCharacters = 4000;
/** A little less than the shortest lifetime of an entry. */
const warmForMs = 240_000;
const longestWaitMs = 20_000;

const entries = new WeakMap<ModelAdapter, Map<string, { started: Promise<void>; at: number }>>();

/**
 * A cache entry can be read only once the response that writes it has started. So of the calls that begin with the same
 * shared material, one goes first and the others wait for that. Call the result when the response starts or fails.
 */
export async function queueForCache(
  model: Model,
  prefixHash: string,
  [first]: readonly Message[],
  signal: AbortSignal,
): Promise<() => void> {
  if (first?.role !== "user" || !first.shared || first.text.length < leastCharacters) return () => {};
  const known = entries.getOrInsertComputed(model.adapter, () => new Map());
  const now = performance.now();
  for (const [key, { at }] of known) if (now - at > warmForMs) known.delete(key);

  const key = `${model.id} ${model.effort} ${prefixHash} ${sha256(first.text)}`;
  const ahead = known.get(key);
  if (!ahead) {
    const { promise: started, resolve: start } = Promise.withResolvers<void>();
    known.set(key, { started, at: now });
    return start;
  }
  const over = new AbortController();
  const timeOut = sleep(longestWaitMs, undefined, { signal: AbortSignal.any([signal, over.signal]) });
  await Promise.race([ahead.started, timeOut]).finally(() => over.abort());
  return () => {};
}
