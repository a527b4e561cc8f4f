import type { Message } from "../types.ts";
import { toJson } from "./json.ts";
import { PortableHistory } from "./portable.ts";
import type { Layout } from "./protocol.ts";

/** What follows the last field of an entry's last block. */
const blockEnd = "}]}".length;

/**
 * One conversation in wire form. Each message is encoded once, into a buffer that only grows, and a request is a few
 * views of that buffer. Written bytes never change, so views stay good while they are being sent.
 */
export class Transcript {
  readonly #messages: Message[] = [];
  readonly #history: PortableHistory;
  #bytes = Buffer.alloc(0);
  #length = 0;
  #endsWithUser = false;
  /** Offsets at which a cache mark can go: in shared messages, and at the end of this request and the one before. */
  readonly #shared: number[] = [];
  #tail: number | undefined;
  #previousTail: number | undefined;

  constructor(provider: string) {
    this.#history = new PortableHistory(provider);
  }

  /** Whether `messages` can be written by appending to what is here. */
  leadsTo(messages: readonly Message[], layout: Layout): boolean {
    const held = this.#messages;
    // The next message might have to be joined to one that is already written.
    if (layout.joinUserMessages && this.#endsWithUser && messages.length > held.length) {
      const next = messages[held.length];
      if (next?.role !== "assistant" || layout.encode(next).length === 0) return false;
    }
    return held.every((message, index) => message === messages[index]);
  }

  extend(messages: readonly Message[], layout: Layout): void {
    let waiting: string[] = [];
    const writeWaiting = () => {
      if (waiting.length > 0) this.#write(layout.encode({ role: "user", text: waiting.join("\n\n") }), "user");
      waiting = [];
    };
    for (const given of messages.slice(this.#messages.length)) {
      this.#messages.push(given);
      const message = this.#history.next(given);
      if (layout.joinUserMessages && message.role === "user") {
        waiting.push(message.text);
        continue;
      }
      const entries = layout.encode(message);
      if (entries.length === 0) continue;
      writeWaiting();
      this.#write(entries, message.role);
      if (message.role === "user" && message.shared) this.#shared.push(this.#length - blockEnd);
    }
    writeWaiting();
  }

  /** The entries of the message list, to follow the layout's lead. */
  pieces({ breakpoints, lead }: Layout): Buffer[] {
    const pieces: Buffer[] = [];
    let start = lead.length > 0 ? 0 : ",".length;
    if (breakpoints) {
      const mark = Buffer.from(`,${toJson(breakpoints.mark).slice(1, -1)}`);
      for (const offset of this.#markOffsets(breakpoints.moving)) {
        pieces.push(this.#bytes.subarray(start, offset), mark);
        start = offset;
      }
    }
    pieces.push(this.#bytes.subarray(start, this.#length));
    return pieces;
  }

  /**
   * Of a request's four breakpoints one is the system prompt's, and one the tail's, set here or by the provider. The
   * previous tail is marked too, since one turn can add more blocks than the provider looks back over.
   */
  #markOffsets(moving: boolean): number[] {
    const [lastShared, ...otherShared] = this.#shared.slice(-3).reverse();
    const wanted = moving ? [this.#tail, lastShared, this.#previousTail, ...otherShared] : [lastShared, ...otherShared];
    const offsets = [...new Set(wanted)].filter((offset) => offset !== undefined);
    return offsets.slice(0, moving ? 3 : 2).sort((a, b) => a - b);
  }

  #write(entries: object[], role: Message["role"]): void {
    const text = `,${toJson(entries).slice(1, -1)}`;
    const needed = this.#length + Buffer.byteLength(text);
    if (needed > this.#bytes.length) {
      const grown = Buffer.allocUnsafe(2 * needed);
      this.#bytes.copy(grown, 0, 0, this.#length);
      this.#bytes = grown;
    }
    this.#length += this.#bytes.write(text, this.#length);
    this.#endsWithUser = role === "user";
    if (role === "assistant") this.#previousTail = this.#tail;
    else this.#tail = this.#length - blockEnd;
  }
}
