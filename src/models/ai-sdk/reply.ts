import { ModelError } from "../model-error.ts";
import type { Delta, ModelReply, Usage } from "../types.ts";
import { isBlank } from "../wire/portable.ts";
import type { ReadContext } from "../wire/protocol.ts";
import { type Draft, finishReply, toolCall, unknownStop } from "../wire/reply.ts";
import { type ByProvider, merged } from "./options.ts";
import type { NativePart } from "./prompt.ts";
import type { Finish, StreamPart } from "./stream-parts.ts";
import { usageOf } from "./usage.ts";

interface Block {
  type: NativePart["type"];
  id: string;
  /** A call's tool, or the kind of a custom part. */
  name: string;
  /** For a call, its arguments. */
  text: string;
  complete?: boolean;
  metadata?: ByProvider | undefined;
}

const stops = new Map<string, Draft["stop"]>([
  ["stop", "end"],
  ["tool-calls", "end"],
  ["length", "max_tokens"],
  ["content-filter", "refusal"],
]);

function stopOf({ finishReason }: Finish): Pick<Draft, "stop" | "stopReason"> {
  const { unified, raw } = typeof finishReason === "string" ? { unified: finishReason, raw: undefined } : finishReason;
  const stop = raw === "pause_turn" ? "continue" : stops.get(unified);
  if (stop) return { stop, stopReason: raw ?? unified };
  if (unified === "other" && raw) throw unknownStop(raw);
  throw new ModelError("transient", `The stream ended before the reply was complete (${raw ?? unified}).`);
}

function nativeOf(blocks: Block[]): NativePart[] | undefined {
  if (blocks.every(({ type, metadata }) => type !== "reasoning" && !metadata)) return undefined;
  const kept = blocks.filter(({ type, text, metadata }) => type !== "text" || !isBlank(text) || metadata);
  const soleText = kept.filter(({ type }) => type === "text").length === 1;
  return kept.map(({ type, name, text, metadata }) => {
    const options = metadata && { providerOptions: metadata };
    if (type === "custom") return { type, kind: name, ...options };
    return type === "tool-call" || (type === "text" && soleText) ? { type, ...options } : { type, text, ...options };
  });
}

/** Assembles one reply from the parts of an AI SDK stream. */
export class ReplyReader {
  /** The provider said that it dropped the request's effort. */
  effortIgnored = false;
  readonly #context: ReadContext;
  readonly #blocks: Block[] = [];
  #model: string | undefined;
  #finish: Finish | undefined;

  constructor(context: ReadContext) {
    this.#context = context;
  }

  read(part: StreamPart): void {
    switch (part.type) {
      case "stream-start":
        this.effortIgnored = Boolean(
          part.warnings?.some(
            ({ type, feature }) => type === "unsupported" && /^reasoning(Effort)?$/.test(feature ?? ""),
          ),
        );
        return;
      case "response-metadata":
        this.#model = part.modelId ?? this.#model;
        return;
      case "text-start":
      case "reasoning-start":
      case "text-delta":
      case "reasoning-delta":
      case "text-end":
      case "reasoning-end": {
        const [type, stage] = part.type.split("-") as [Delta["type"], string];
        // Providers use an id again once its block has ended.
        const block = (stage !== "start" && this.#find(type, part.id)) || this.#add(type, part.id);
        block.text += part.delta ?? "";
        block.metadata = merged(block.metadata, part.providerMetadata);
        this.#context.emit(type, part.delta);
        return;
      }
      case "tool-input-start":
        if (!part.providerExecuted) this.#add("tool-call", part.id, part.toolName).metadata = part.providerMetadata;
        return;
      case "tool-input-delta": {
        const block = this.#find("tool-call", part.id);
        if (block) block.text += part.delta;
        return;
      }
      case "tool-call": {
        if (part.providerExecuted) return;
        const begun = this.#blocks.find(
          ({ type, id, complete }) => type === "tool-call" && id === part.toolCallId && !complete,
        );
        const block = begun ?? this.#add("tool-call", part.toolCallId);
        const metadata = merged(block.metadata, part.providerMetadata);
        Object.assign(block, { name: part.toolName, text: part.input, complete: true, metadata });
        return;
      }
      case "custom":
        this.#add("custom", "", part.kind).metadata = part.providerMetadata;
        return;
      case "finish":
        this.#finish = part;
    }
  }

  usage(): Usage | undefined {
    return this.#finish && usageOf(this.#finish, this.#context.provider);
  }

  /** Throws a `ModelError` for a reply that must not be used. */
  reply(maxOutputTokens: number): ModelReply {
    if (!this.#finish) throw new ModelError("transient", "The stream ended before the reply was complete.");
    const { stop, stopReason } = stopOf(this.#finish);
    const usage = this.usage();
    const ofType = (wanted: Block["type"]) => this.#blocks.filter(({ type }) => type === wanted);
    const joined = (type: Delta["type"], gap: string) =>
      ofType(type)
        .flatMap(({ text }) => text || [])
        .join(gap);
    const calls = ofType("tool-call");
    // Some servers give a reply that ran into the limit the stop reason of a finished one.
    const atLimit = calls.length > 0 && (usage?.outputTokens ?? 0) >= maxOutputTokens;
    const cutOff = stop === "max_tokens" || atLimit || calls.some(({ complete }) => !complete);
    return finishReply(this.#context, {
      stop: cutOff && stop !== "refusal" ? "max_tokens" : stop,
      stopReason,
      model: this.#model,
      text: joined("text", ""),
      reasoning: joined("reasoning", "\n\n"),
      calls: calls.map(({ id, name, text }) => toolCall(id, name, text, cutOff)),
      usage,
      native: () => nativeOf(this.#blocks),
    });
  }

  #find(type: Block["type"], id: string): Block | undefined {
    return this.#blocks.findLast((block) => block.type === type && block.id === id);
  }

  #add(type: Block["type"], id: string, name = ""): Block {
    const block = { type, id, name, text: "" };
    this.#blocks.push(block);
    return block;
  }
}
