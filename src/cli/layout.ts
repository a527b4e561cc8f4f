import { stripVTControlCharacters } from "node:util";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";

/** Text by the columns that it takes on a terminal. Colours take none, and wide characters two. */

export const widthOf = (text: string): number => stringWidth(text);

export const columns = (): number => Math.max(process.stdout.columns || 80, 10);

const untabbed = (text: string) => text.replaceAll("\t", "    ");

/** Breaks between words, and within one only if it is longer than a row. */
export const wrap = (text: string, width: number): string[] =>
  wrapAnsi(untabbed(text), Math.max(width, 2), { hard: true }).split("\n");

/** Breaks where the terminal would, and keeps every space. */
export const fold = (text: string, width: number): string[] =>
  wrapAnsi(untabbed(text), width, { hard: true, wordWrap: false, trim: false }).split("\n");

/** The first row of a line. */
export const cut = (line: string, width: number): string =>
  widthOf(line) <= width ? line : `${fold(line, width - 1)[0]}…`;

/** Puts `first` before the first row of a text, and as many spaces before the others. */
export function hanging(first: string, text: string, width = columns()): string {
  const indent = widthOf(first);
  return first + wrap(text, width - indent).join(`\n${" ".repeat(indent)}`);
}

/** Breaks long lines between words. Each further row gets its line's indent and gutter. */
export function withinMargins(text: string, width: number): string {
  const broken = (line: string) => {
    const [margin = ""] = /^ *(?:│ )?/.exec(stripVTControlCharacters(line)) ?? [];
    const rows = wrapAnsi(untabbed(line), Math.max(width - margin.length, 10), { hard: true, trim: false });
    return rows.replace(/\n */g, `\n${margin}`);
  };
  return text.replace(/^.+$/gm, (line) => (widthOf(line) > width ? broken(line) : line));
}
