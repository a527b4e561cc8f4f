import { fold, widthOf } from "../layout.ts";

const { stdout } = process;

export interface Footer {
  /** None is wider than the terminal. */
  rows: string[];
  cursor: { row: number; column: number };
}

/** A terminal as a transcript that only grows, with a footer below it that is redrawn in place. */
export class Screen {
  #shown: Footer | undefined;

  /** Adds `lines` to the transcript, and replaces the footer, in one write so that nothing flickers. */
  draw(lines: readonly string[], footer: Footer | undefined): void {
    if (lines.length === 0 && JSON.stringify(footer) === JSON.stringify(this.#shown)) return;
    let text = this.#erasure() + lines.map((line) => `${line}\n`).join("");
    if (footer) {
      const { rows, cursor } = footer;
      text += `${rows.join("\n")}${up(rows.length - 1 - cursor.row)}\x1b[${cursor.column + 1}G`;
    }
    this.#shown = footer;
    stdout.write(`\x1b[?2026h${text}\x1b[?2026l`);
  }

  /** A terminal that was made narrower has broken the footer's rows, so they are counted at today's width. */
  #erasure(): string {
    if (!this.#shown) return "";
    const { rows, cursor } = this.#shown;
    const width = stdout.columns || 80;
    const taken = (row: string) => (widthOf(row) > width ? fold(row, width).length : 1);
    const above = rows.slice(0, cursor.row).reduce((sum, row) => sum + taken(row), Math.floor(cursor.column / width));
    // Erasing from the very top of the screen would push a copy of it into the scrollback of some terminals.
    return `\r${up(above)}\x1b[K\x1b[C\x1b[J\r`;
  }
}

const up = (rows: number) => (rows > 0 ? `\x1b[${rows}A` : "");
