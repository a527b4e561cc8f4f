import { createInterface, type Interface, type Key } from "node:readline";
import { PassThrough } from "node:stream";
import { fold, widthOf } from "../layout.ts";
import { safe } from "../terminal.ts";
import type { Footer } from "./screen.ts";

/** Stands for a line break inside readline, where a real one would end the line. */
const lineBreak = "\v";
const inward = (text: string) => safe(text.replace(/\r\n?/g, "\n")).replaceAll("\n", lineBreak);
const outward = (line: string) => line.replaceAll(lineBreak, "\n");

/** Text that is being typed. A readline with no output does the editing, so that it can be drawn wherever it is wanted. */
export class Editor {
  readonly #readline: Interface;
  #recalled: string | undefined;

  /** `history` is oldest first. */
  constructor(history: readonly string[] = []) {
    this.#readline = createInterface({
      input: new PassThrough(),
      terminal: true,
      history: history.map(inward).reverse(),
      historySize: 2 * history.length + 1000,
    });
  }

  get text(): string {
    return outward(this.#readline.line);
  }

  get beforeCursor(): string {
    return this.text.slice(0, this.#readline.cursor);
  }

  insert(text: string): void {
    this.#readline.write(inward(text));
  }

  clear(): void {
    for (const name of ["e", "u"]) this.#readline.write(null, { ctrl: true, name });
  }

  /** Gives the text once it is entered. The keys that readline would act on by itself must not come here. */
  press(typed: string | undefined, key: Key): string | undefined {
    const { name, meta, ctrl } = key;
    if (name === "return" && !meta) {
      if (!this.beforeCursor.endsWith("\\")) return this.#enter(key);
      this.#readline.write(null, { name: "backspace" });
    }
    if (name === "return" || name === "enter") this.insert("\n");
    else if (!ctrl && (name === "up" || name === "down")) this.#arrow(name);
    else this.#readline.write(typed ? inward(typed) : null, key);
    return undefined;
  }

  /** At most `height` rows, around the cursor. */
  view(prompt: string, width: number, height: number): Footer {
    const indent = widthOf(prompt);
    const room = width - indent - 1;
    // No more than can be seen is laid out, however much was pasted.
    const { cursor } = this.#readline;
    const from = Math.max(Math.floor(cursor / (room * height)) - 1, 0) * room * height;
    const all = fold(this.text.slice(from, cursor + room * height), room);
    const before = fold(this.beforeCursor.slice(from), room);
    const first = Math.max(before.length - height, 0);
    return {
      rows: all.slice(first, first + height).map((row, at) => (at === 0 ? prompt : " ".repeat(indent)) + row),
      cursor: { row: before.length - 1 - first, column: indent + widthOf(before.at(-1) ?? "") },
    };
  }

  #enter(key: Key): string {
    const { text } = this;
    this.#readline.write(null, key);
    return text;
  }

  /** Within a draft of several lines the arrows move the cursor. Elsewhere they go through the history. */
  #arrow(name: "up" | "down"): void {
    const lines = this.text.split("\n");
    if (lines.length === 1 || this.text === this.#recalled) {
      this.#readline.write(null, { name });
      this.#recalled = this.text;
      return;
    }
    const before = this.beforeCursor.split("\n");
    const target = before.length - 1 + (name === "up" ? -1 : 1);
    const line = lines[target];
    if (line === undefined) return;
    const start = lines.slice(0, target).reduce((sum, { length }) => sum + length + 1, 0);
    const left = Array.from(line).slice(0, Array.from(before.at(-1) ?? "").length);
    Object.assign(this.#readline, { cursor: start + left.join("").length });
  }
}
