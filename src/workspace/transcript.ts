import { maskable, redactor } from "./environment.ts";

/** Characters kept from each end of a long output. */
const kept = 15_000;

/** Collects a stream of any length in bounded memory, with provider keys masked. */
export class Transcript {
  readonly #redact: (text: string) => string;
  /** Kept beside the cut and dropped after masking, so that a key cut in two leaves no part behind. */
  readonly #margin: number;
  #head = "";
  #tail = "";
  #length = 0;
  readonly #wholeUpTo: number;
  #whole: string | undefined = "";

  constructor(secrets: readonly string[], wholeUpTo = 0) {
    this.#wholeUpTo = wholeUpTo;
    this.#redact = redactor(secrets);
    this.#margin = maskable(secrets)[0]?.length ?? 0;
  }

  add(text: string): void {
    const size = kept + this.#margin;
    const room = size - this.#head.length;
    this.#length += text.length;
    this.#whole = this.#length <= this.#wholeUpTo ? this.#whole + text : undefined;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room).slice(-size)).slice(-size);
  }

  get isCut(): boolean {
    return this.#whole === undefined && this.#length > this.#head.length + this.#tail.length;
  }

  text(): string {
    if (!this.isCut) return this.#redact(this.#whole ?? this.#head + this.#tail);
    const head = this.#redact(this.#head);
    const tail = this.#redact(this.#tail).slice(this.#margin);
    const gap = `\n[… ${this.#length - 2 * kept} characters left out …]\n`;
    return (head.slice(0, head.length - this.#margin) + gap + tail).toWellFormed();
  }
}
