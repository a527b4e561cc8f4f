import { parseCall } from "../../draft.ts";
import { automaticPlan, type CachePlan } from "../cache.ts";
import type { Gpt } from "../openai/models.ts";
import { type Prefix, Prompt, Transcript, textOf } from "../prompt.ts";
import { refuse } from "../refusal.ts";
import { unseal } from "../seal.ts";
import type { Item, ResponsesRequest } from "./request.ts";

const minimumTokens = 1024;
const maxWrites = 4;
const maxSearched = 80;
const lifetimes = { "30m": { minutes: 30, writePrice: 1.25 }, "12h": { minutes: 720, writePrice: 2.5 } };

/** Replaces what names an earlier item, without holding it, by that item as it was stored. */
export const resolveItems = ({ input }: ResponsesRequest, stored: ReadonlyMap<string, Item>): Item[] =>
  input.map((item) => {
    if (item.type !== "item_reference" && (item.type !== "reasoning" || item.encrypted_content)) return item;
    const message = `Item with id '${item.id}' not found. Items are not persisted when \`store\` is set to false.`;
    return stored.get(item.id) ?? refuse(message, { status: 404, param: "input" });
  });

interface Breakpoint {
  prefix: Prefix;
  explicit: boolean;
}

/** Each earlier message's end counts as a breakpoint, since it was the implicit one of an earlier request. */
function breakpointPlan(all: Breakpoint[], request: ResponsesRequest, { readPrice }: Gpt): CachePlan {
  const { mode = "implicit", ttl = "30m" } = request.prompt_cache_options ?? {};
  const active = all.filter(({ explicit }) => explicit || mode === "implicit");
  const written = active.filter(({ explicit }, index) => explicit || index === active.length - 1);
  return {
    reads: active.slice(-maxSearched).map(({ prefix }) => prefix),
    writes: written.slice(-maxWrites).map(({ prefix }) => ({ prefix, lifetime: lifetimes[ttl] })),
    minimumTokens,
    readPrice,
  };
}

/** The key of the prefix behind which the reasoning was made. */
const originOf = ({ id, encrypted_content }: Extract<Item, { type: "reasoning" }>): string =>
  unseal(encrypted_content ?? "", id) ??
  refuse(`The encrypted content for item ${id} could not be verified.`, { code: "invalid_encrypted_content" });

export function readInput(request: ResponsesRequest, items: readonly Item[], model: Gpt) {
  const automatic = model.version < 5.6;
  const prompt = new Prompt({ stepped: automatic });
  const transcript = new Transcript();
  const system = request.instructions ? [request.instructions] : [];
  const breakpoints: Breakpoint[] = [];
  /** The ids of the reasoning items that the model does not get to see. */
  const dropped: string[] = [];

  const addInput = (label: string, parts: { type: string; prompt_cache_breakpoint?: unknown }[]) => {
    for (const [index, part] of parts.entries()) {
      const prefix = prompt.add(label, textOf([part]));
      const explicit = Boolean(part.prompt_cache_breakpoint);
      if (explicit && automatic) refuse("prompt_cache_breakpoint is not supported on this model", { param: "input" });
      if (explicit || index === parts.length - 1) breakpoints.push({ prefix, explicit });
    }
  };

  for (const tool of request.tools) prompt.add("tool", JSON.stringify(tool));
  prompt.add("instructions", request.instructions ?? "");
  for (const item of items) {
    if (item.type === "reasoning") {
      if (originOf(item) !== prompt.end.key && model.version >= 6.2) dropped.push(item.id);
      else prompt.add(item.id, textOf(item.summary));
    } else if (item.type === "function_call") {
      prompt.add(`call ${item.call_id} ${item.name}`, item.arguments);
      transcript.assistant("", parseCall({ id: item.call_id, name: item.name, json: item.arguments }));
    } else if (item.type === "function_call_output") {
      addInput(`result ${item.call_id}`, item.output);
      transcript.result({ callId: item.call_id, text: textOf(item.output) });
    } else if (item.role === "assistant") {
      prompt.add(`assistant ${item.phase}`, textOf(item.content));
      transcript.assistant(textOf(item.content));
    } else {
      addInput(item.role, item.content);
      if (item.role === "user") transcript.user(textOf(item.content));
      else system.push(textOf(item.content));
    }
  }

  const cache = automatic ? automaticPlan(prompt, minimumTokens) : breakpointPlan(breakpoints, request, model);
  return { end: prompt.end, system: system.join("\n"), messages: transcript.messages, cache, dropped };
}
