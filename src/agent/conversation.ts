import { sha256 } from "../base/text.ts";
import type { AssistantMessage, JsonSchema, Message, Model, ToolSpec, Usage, UserMessage } from "../models/types.ts";
import type { Agent, Notice } from "./agent.ts";
import { applyCut, type Cut, planCut, tokensIn } from "./compaction.ts";

/**
 * The only way that history changes other than by appending. It serves compaction, fallback and a change of model,
 * prompt or tools. Providers bind reasoning to all that came before it, so a reset strips it.
 */
interface Reset {
  /** The model, system prompt, tools and output schema from here on. */
  binding: string;
  cut?: Cut | undefined;
}

/** What happens to a conversation just before a model call. It is recorded with the reply. */
export interface Prelude {
  reset?: Reset;
  notices?: { upTo: number; texts: string[] };
}

/** What every request of a turn starts with. */
interface Prefix {
  tools: readonly ToolSpec[];
  output: JsonSchema | undefined;
  hash: string;
  tokens: number;
}

/** Compaction starts when the history passes the first share of the context window, and keeps about the second. */
const compactAt = 0.75;
const keepShare = 0.25;

/** One agent's history. It is rebuilt on replay from the recorded messages. */
export class Conversation {
  /** Which model of the route is in use. A new attempt starts from the first again. */
  routeIndex = 0;
  #agent: Agent;
  #prefix: Prefix | undefined;
  #messages: Message[] = [];
  /** Compaction spares these: the first prompt and people's notes, and what the current turn was told. */
  readonly #lasting = new WeakSet<Message>();
  #current = new Set<Message>();
  #hasTask = false;
  #binding: string | undefined;
  #noticed = 0;
  /** The provider's own count of the first `length` messages, with the prefix. */
  #counted: { length: number; tokens: number } | undefined;

  constructor(agent: Agent) {
    this.#agent = agent;
  }

  get agent(): Agent {
    return this.#agent;
  }

  get prefix(): Prefix {
    this.#prefix ??= prefixOf(this.#agent, undefined);
    return this.#prefix;
  }

  /** Sets who speaks from here on, and the shape of their final reply. */
  cast(agent: Agent, output: JsonSchema | undefined): void {
    if (agent.route !== this.#agent.route) this.routeIndex = 0;
    if (agent !== this.#agent || !this.#prefix || output !== this.#prefix.output)
      this.#prefix = prefixOf(agent, output);
    this.#agent = agent;
  }

  /** Begins a turn. A message of the `preface` that the history still holds is not said again. */
  open(preface: readonly UserMessage[], prompt: UserMessage): void {
    const said = preface.map((message) => this.holding(message.text) ?? this.add(message));
    this.#current = new Set([...said, this.add(prompt)]);
    if (!this.#hasTask) this.#lasting.add(prompt);
    this.#hasTask = true;
  }

  /** The message with this text, unless one that opens with the same line has replaced it since. */
  holding(text: string): Message | undefined {
    const opening = text.slice(0, text.indexOf("\n") + 1) || text;
    const latest = this.#messages.findLast((message) => message.role === "user" && message.text.startsWith(opening));
    return latest?.role === "user" && latest.text === text ? latest : undefined;
  }

  add(message: Message): Message {
    this.#messages.push(message);
    if (message.role === "user") this.#current.add(message);
    return message;
  }

  /** What the next call to `model` would be sent. `overflowed` says that the provider refused it as too long. */
  draft(model: Model, notices: readonly Notice[], overflowed: boolean) {
    const prelude: Prelude = {};
    const binding = this.#bindingTo(model);
    const tokens = this.#tokens(this.#messages, binding !== this.#binding);
    const room = Math.min(model.contextTokens, tokens) * (overflowed ? keepShare / 2 : keepShare);
    const essential = (message: Message) => this.#lasting.has(message) || this.#current.has(message);
    const cut =
      overflowed || tokens > model.contextTokens * compactAt ? planCut(this.#messages, essential, room) : undefined;
    if (cut || binding !== this.#binding) prelude.reset = { binding, cut };
    if (notices.length > this.#noticed) {
      const news = notices.slice(this.#noticed).filter((notice) => notice.lasting || this.#binding);
      prelude.notices = { upTo: notices.length, texts: news.map((notice) => notice.text) };
    }
    const messages = this.#after(prelude);
    return {
      prelude,
      messages,
      inputTokens: cut || prelude.notices ? this.#tokens(messages, !!prelude.reset) : tokens,
    };
  }

  commit(prelude: Prelude, reply: AssistantMessage, usage: Usage): void {
    this.#messages = this.#after(prelude);
    for (const note of this.#messages.slice(this.#messages.length - (prelude.notices?.texts.length ?? 0)))
      this.#lasting.add(note);
    this.#messages.push(reply);
    this.#binding = prelude.reset?.binding ?? this.#binding;
    this.#noticed = prelude.notices?.upTo ?? this.#noticed;
    this.#counted = { length: this.#messages.length, tokens: usage.inputTokens + usage.outputTokens };
  }

  hasReplyFrom(model: Model): boolean {
    return this.#binding === this.#bindingTo(model);
  }

  #bindingTo(model: Model): string {
    return `${model.name} ${this.prefix.hash}`;
  }

  #after({ reset, notices }: Prelude): Message[] {
    const kept = reset?.cut ? applyCut(this.#messages, reset.cut) : this.#messages;
    const told = notices?.texts.map((text): Message => ({ role: "user", text })) ?? [];
    return (reset ? kept.map(withoutReasoning) : kept).concat(told);
  }

  #tokens(messages: readonly Message[], afresh: boolean): number {
    const known = (!afresh && this.#counted) || { length: 0, tokens: this.prefix.tokens };
    return known.tokens + tokensIn(messages.slice(known.length));
  }
}

/** Some adapters state the schema in the system prompt, so it is part of the prefix. */
function prefixOf({ system, tools: offered }: Agent, output: JsonSchema | undefined): Prefix {
  const tools = offered.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const text = JSON.stringify([system, tools, output]);
  return { tools, output, hash: sha256(text).slice(0, 12), tokens: tokensIn(text) };
}

const withoutReasoning = (message: Message): Message =>
  message.role === "assistant" && message.native ? { ...message, native: undefined } : message;
