import * as z from "zod";
import type { CachePlan } from "../cache.ts";
import type { Prefix } from "../prompt.ts";
import { refuse } from "../refusal.ts";
import type { Claude } from "./models.ts";

export const cacheControl = z.strictObject({ type: z.literal("ephemeral"), ttl: z.enum(["5m", "1h"]).default("5m") });
export type CacheControl = z.output<typeof cacheControl> | null | undefined;

const lifetimes = { "5m": { minutes: 5, writePrice: 1.25 }, "1h": { minutes: 60, writePrice: 2 } };
const maxBreakpoints = 4;
const lookback = 20;

/** The end of one block of the prompt. */
export interface BlockEnd {
  prefix: Prefix;
  type: string;
  control?: CacheControl;
}

/** The index of the earliest block that a breakpoint looks back to. A run of calls or of results is one position. */
function lookbackStart(blocks: readonly BlockEnd[], breakpoint: number): number {
  let start = breakpoint;
  for (let positions = 1; start > 0; start--) {
    const type = blocks[start]?.type;
    const sameRun = (type === "tool_use" || type === "tool_result") && blocks[start - 1]?.type === type;
    if (!sameRun && ++positions > lookback) break;
  }
  return start;
}

/** Claude's cache, which writes only at breakpoints. `topLevel` sets one on the last block. */
export function breakpointPlan(blocks: readonly BlockEnd[], topLevel: CacheControl, model: Claude): CachePlan {
  const marks = blocks.flatMap(({ prefix, control }, index) => (control ? { prefix, index, ttl: control.ttl } : []));
  const last = blocks.at(-1);
  if (topLevel && last) marks.push({ prefix: last.prefix, index: blocks.length - 1, ttl: topLevel.ttl });
  if (marks.length > maxBreakpoints) {
    refuse(`A maximum of ${maxBreakpoints} blocks with cache_control may be provided. Found ${marks.length}.`);
  }
  if (marks.some(({ ttl }, index) => ttl === "1h" && marks[index - 1]?.ttl === "5m")) {
    refuse("A ttl='1h' cache_control block must not come after a ttl='5m' cache_control block.");
  }
  return {
    reads: marks
      .flatMap(({ index }) => blocks.slice(lookbackStart(blocks, index), index + 1).map(({ prefix }) => prefix))
      .sort((a, b) => a.tokens - b.tokens),
    writes: marks.map(({ prefix, ttl }) => ({ prefix, lifetime: lifetimes[ttl] })),
    minimumTokens: model.cacheMinimum,
    readPrice: model.readPrice,
  };
}
