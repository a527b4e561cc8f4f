import { sha256 } from "../base/text.ts";
import type { AssistantMessage, Message, Model, ToolSpec, Usage } from "../models/types.ts";
import type { Agent, Notice } from "./agent.ts";
import { applyCut, type Cut, planCut, tokensIn } from "./compaction.ts";

/**
 * The only way that history changes other than by appending. It serves compaction, fallback and a change of model,
 * prompt or tools. Providers bind reasoning to all that came before it, so a reset strips it.
 */
interface Reset {
  /** The model, system prompt and tools from here on. */
  binding: string;
  cut?: Cut | undefined;
}

/** What happens to a conversation just before a model call. It is recorded with the reply. */
export interface Prelude {
  reset?: Reset;
  notices?: { upTo: number; texts: string[] };
}

/** Compaction starts when the history passes the first share of the context window, and keeps about the second. */
const compactAt = 0.75;
const keepShare = 0.25;

/** One agent's history. It is rebuilt on replay from the recorded messages. */
export class Conversation {
  readonly agent: Agent;
  readonly tools: readonly ToolSpec[];
  /** Which model of the route is in use. A new attempt starts from the first again. */
  routeIndex = 0;
  #messages: Message[] = [];
  #binding: string | undefined;
  #noticed = 0;
  /** The provider's own count of the first `length` messages, with the system prompt and tools. */
  #counted: { length: number; tokens: number } | undefined;
  readonly #prefix: { hash: string; tokens: number };

  constructor(agent: Agent) {
    this.agent = agent;
    this.tools = agent.tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
    const prefix = JSON.stringify([agent.system, this.tools]);
    this.#prefix = { hash: sha256(prefix).slice(0, 12), tokens: tokensIn(prefix) };
  }

  add(message: Message): void {
    this.#messages.push(message);
  }

  /** What the next call to `model` would be sent. `overflowed` says that the provider refused it as too long. */
  draft(model: Model, notices: readonly Notice[], overflowed: boolean) {
    const prelude: Prelude = {};
    const binding = this.#bindingTo(model);
    const tokens = this.#tokens(this.#messages);
    const cut =
      overflowed || tokens > model.contextTokens * compactAt
        ? planCut(this.#messages, Math.min(model.contextTokens, tokens) * (overflowed ? keepShare / 2 : keepShare))
        : undefined;
    if (cut || binding !== this.#binding) prelude.reset = { binding, cut };
    if (notices.length > this.#noticed) {
      const news = notices.slice(this.#noticed).filter((notice) => notice.lasting || this.#binding);
      prelude.notices = { upTo: notices.length, texts: news.map((notice) => notice.text) };
    }
    const messages = this.#after(prelude);
    return {
      prelude,
      messages,
      inputTokens: prelude.reset || prelude.notices ? this.#tokens(messages, prelude) : tokens,
    };
  }

  commit(prelude: Prelude, reply: AssistantMessage, usage: Usage): void {
    this.#messages = this.#after(prelude);
    this.#messages.push(reply);
    this.#binding = prelude.reset?.binding ?? this.#binding;
    this.#noticed = prelude.notices?.upTo ?? this.#noticed;
    this.#counted = { length: this.#messages.length, tokens: usage.inputTokens + usage.outputTokens };
  }

  hasReplyFrom(model: Model): boolean {
    return this.#binding === this.#bindingTo(model);
  }

  #bindingTo(model: Model): string {
    return `${model.name} ${this.#prefix.hash}`;
  }

  #after({ reset, notices }: Prelude): Message[] {
    const kept = reset?.cut ? applyCut(this.#messages, reset.cut) : this.#messages;
    const told = notices?.texts.map((text): Message => ({ role: "user", text })) ?? [];
    return (reset ? kept.map(withoutReasoning) : kept).concat(told);
  }

  #tokens(messages: readonly Message[], prelude?: Prelude): number {
    const known = (!prelude?.reset && this.#counted) || { length: 0, tokens: this.#prefix.tokens };
    return known.tokens + tokensIn(messages.slice(known.length));
  }
}

const withoutReasoning = (message: Message): Message =>
  message.role === "assistant" && message.native ? { ...message, native: undefined } : message;
