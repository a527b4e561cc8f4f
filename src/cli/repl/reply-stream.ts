import { safe } from "../terminal.ts";
import { type Block, renderBlocks } from "./markdown.ts";

const cleaned = (text: string) => safe(text.replaceAll("\r\n", "\n").replaceAll("\ufeff", ""));

/** Each block has an empty row above it. */
const rowsOf = (blocks: readonly Block[]) => blocks.flatMap(({ rows }) => ["", ...rows]);

export const renderReply = (text: string, width: number): string[] => rowsOf(renderBlocks(cleaned(text), width));

/**
 * A reply as it arrives. It stays in the part of the screen that is redrawn for as long as it fits there, so a try that
 * fails leaves nothing behind. Of a longer one, the blocks that can no longer change are given up to be printed.
 */
export class ReplyStream {
  #text = "";
  /** The source of what has been printed. */
  #printed = "";
  #frame: { key: string; live: string[] } | undefined;

  add(delta: string): void {
    this.#text += delta;
  }

  /** The next try starts afresh. As far as it repeats what has been printed, it is not shown again. */
  discard(): void {
    this.#text = "";
    this.#frame = undefined;
  }

  /** `done` is to be printed now, and `live` to be shown below it until the next frame. */
  frame(width: number, height: number): { done: string[]; live: string[] } {
    const key = [this.#text.length, width, height].join();
    if (this.#frame?.key === key) return { done: [], live: this.#frame.live };
    // Half of a line ending or of a character waits for its other half.
    const text = cleaned(this.#text.replace(/[\r\ud800-\udbff]$/, ""));
    if (this.#printed.startsWith(text)) return { done: [], live: [] };
    const notice = this.#part(text);
    const rest = text.slice(this.#printed.length);
    const blocks = renderBlocks(rest, width);
    const open =
      rowsOf(blocks).length > height
        ? Math.max(
            blocks.findLastIndex(({ apart }) => apart),
            0,
          )
        : 0;
    if (open > 0) this.#printed += rest.slice(0, blocks[open]?.start);
    const live = rowsOf(blocks.slice(open)).slice(-height);
    this.#frame = { key, live };
    return { done: [...notice, ...rowsOf(blocks.slice(0, open))], live };
  }

  /** The rows that remain of the whole reply, or of as much as has come. The stream is then empty. */
  end(width: number, whole = this.#text): string[] {
    const text = cleaned(whole);
    const rows = text ? [...this.#part(text), ...rowsOf(renderBlocks(text.slice(this.#printed.length), width))] : [];
    this.discard();
    this.#printed = "";
    return rows;
  }

  /** Lets go of what an earlier try printed, if this one says something else. */
  #part(text: string): string[] {
    if (text.startsWith(this.#printed)) return [];
    this.#printed = "";
    return ["", "(The reply above was cut off. This one takes its place.)"];
  }
}
