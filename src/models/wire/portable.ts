import type { AssistantMessage, Message, ToolCall, ToolMessage } from "../types.ts";
import { isRecord, toJson } from "./json.ts";

const portable = (text: string, limit: number) => text.replace(/[^\w-]/g, "_").slice(0, limit);

export const isBlank = (text: string): boolean => !/\S/.test(text);

/** Arguments that any server can parse again: a call that was cut off, or was not an object, has none. */
export const inputOf = (call: ToolCall): Record<string, unknown> => (isRecord(call.input) ? call.input : {});
export const argumentsOf = (call: ToolCall): string => toJson(inputOf(call));

/** For protocols that have no flag for a failed call. */
export const labelledText = ({ text, isError }: ToolMessage["results"][number]): string =>
  isError && !/^error\b/i.test(text) ? `Error: ${text}` : text;

/**
 * Rewrites a conversation, message by message, into one that every provider takes, wherever it was made: call ids are
 * portable and unique, no text is blank, and another provider's reasoning is gone. The same history always gives the
 * same result, which caches and reasoning signatures depend on.
 */
export class PortableHistory {
  readonly #provider: string;
  readonly #usedIds = new Set<string>();
  #unanswered: { given: string; sent: string }[] = [];

  constructor(provider: string) {
    this.#provider = provider;
  }

  next(message: Message): Message {
    switch (message.role) {
      case "user":
        return isBlank(message.text) ? { ...message, text: "(empty)" } : message;
      case "assistant":
        return this.#assistant(message);
      case "tool":
        return { role: "tool", results: message.results.map((result) => this.#result(result)) };
    }
  }

  #assistant(message: AssistantMessage): AssistantMessage {
    const native = message.native?.provider === this.#provider ? message.native : undefined;
    this.#unanswered = [];
    const calls = message.calls.map((call) => {
      // A provider's reasoning data can refer to its own ids, whatever they look like.
      let id = native ? call.id : portable(call.id, 40);
      for (let n = this.#usedIds.size; !id || this.#usedIds.has(id); n++) id = `${portable(call.id, 30)}_${n}`;
      this.#usedIds.add(id);
      this.#unanswered.push({ given: call.id, sent: id });
      return { ...call, id, name: portable(call.name, 64) || "unnamed" };
    });
    return { role: "assistant", text: isBlank(message.text) ? "" : message.text, calls, native };
  }

  #result(result: ToolMessage["results"][number]): ToolMessage["results"][number] {
    const index = this.#unanswered.findIndex(({ given }) => given === result.callId);
    const [call] = index < 0 ? [] : this.#unanswered.splice(index, 1);
    return { ...result, callId: call?.sent ?? result.callId, text: isBlank(result.text) ? "(no output)" : result.text };
  }
}
