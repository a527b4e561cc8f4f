import { hash } from "node:crypto";
import type { Message, ToolCall, ToolMessage } from "../../models/types.ts";
import { charactersPerToken, tokensOf } from "../draft.ts";

/** The input up to some point. Equal keys mean equal input. */
export interface Prefix {
  key: string;
  tokens: number;
}

/** Automatic caches match in steps of 128 tokens. */
const stepLength = 128 * charactersPerToken;

/** The input in the order in which the model reads it, as a hash chain: each part is hashed once. */
export class Prompt {
  end: Prefix = { key: "", tokens: 0 };
  /** Every prefix so far, shortest first. */
  readonly prefixes: Prefix[] = [];
  readonly #step: number;

  /** With `stepped`, prefixes also end inside a part. */
  constructor({ stepped = false } = {}) {
    this.#step = stepped ? stepLength : Infinity;
  }

  /** The label tells parts apart and costs no tokens. */
  add(label: string, text: string): Prefix {
    let start = 0;
    do {
      const piece = text.slice(start, start + this.#step);
      const key = hash("sha256", `${this.end.key}${label}\0${piece}`, "base64url");
      this.end = { key, tokens: this.end.tokens + tokensOf(piece) };
      this.prefixes.push(this.end);
      start += this.#step;
    } while (start < text.length);
    return this.end;
  }
}

/** Collects the parts of a wire history into neutral messages. */
export class Transcript {
  readonly messages: Message[] = [];

  user(text: string): void {
    this.messages.push({ role: "user", text });
  }

  assistant(text: string, ...calls: ToolCall[]): void {
    const last = this.messages.at(-1);
    if (last?.role === "assistant") {
      last.text += text;
      last.calls.push(...calls);
    } else this.messages.push({ role: "assistant", text, calls });
  }

  result(result: ToolMessage["results"][number]): void {
    const last = this.messages.at(-1);
    if (last?.role === "tool") last.results.push(result);
    else this.messages.push({ role: "tool", results: [result] });
  }
}

/** The text of content parts. A part that has none, such as an image, is named by its type. */
export const textOf = (parts: readonly { type: string; text?: unknown }[] | null | undefined): string =>
  (parts ?? []).map(({ type, text }) => (typeof text === "string" ? text : `[${type}]`)).join("\n");
