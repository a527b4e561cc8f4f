import { code, codeBlock, prose } from "../../base/markdown-text.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { clip, printable } from "../../base/text.ts";

/** A report's building blocks. They are shortened by whole items, so that no cut falls inside a fence or a tag. */

export type Block = string | false | undefined;

export const marks = { yes: "✅", no: "❌", careful: "⚠️", waiting: "⏸️", open: "⬜" };

export const section = (title: string, ...blocks: Block[]): Block =>
  blocks.some(Boolean) && paragraphs(`### ${title}`, ...blocks);

/** `summary` is HTML, so it must be Vera's own words. */
export const folded = (summary: string, body: Block): Block =>
  body && `<details><summary>${summary}</summary>\n\n${body}\n\n</details>`;

/** As many of the first items as fit in `room` characters. */
export function fitting<T>(items: readonly T[], room: number, render: (item: T) => string): string[] {
  const shown: string[] = [];
  let left = room;
  for (const item of items) {
    const text = render(item);
    left -= text.length + 2;
    if (left < 0) break;
    shown.push(text);
  }
  return shown;
}

export const leftOut = (count: number): Block => count > 0 && `… and ${count} more, left out for length.`;

/** A list, whose items may hold blocks of their own. */
export function list<T>(items: readonly T[], room: number, render: (item: T) => string): string {
  const shown = fitting(items, room, (item) => `- ${render(item).replace(/\n(?=.)/g, "\n  ")}`);
  return paragraphs(shown.join("\n"), leftOut(items.length - shown.length));
}

export function table<T>(heads: string[], items: readonly T[], room: number, cells: (item: T) => string[]): Block {
  const row = (values: string[]) => `| ${values.join(" | ")} |`;
  const rows = fitting(items, room, (item) => row(cells(item)));
  const head = [row(heads), row(heads.map(() => "---"))];
  return items.length > 0 && paragraphs([...head, ...rows].join("\n"), leftOut(items.length - rows.length));
}

const longestQuote = 500;

/** A text of any length: its first line as a quotation, and the whole of it folded if there is more. */
export function passage(text: string, limit: number): Block {
  const whole = text.trim();
  const first = whole.split("\n").find((line) => /^[^#]*[\p{L}\p{N}]/u.test(line)) ?? whole;
  const more = first !== whole || whole.length > longestQuote;
  return whole && paragraphs(`> ${prose(first, longestQuote)}`, more && folded("In full", verbatim(whole, limit)));
}

export const verbatim = (text: string, limit: number): string =>
  codeBlock(clip(printable(text.replaceAll("\r\n", "\n")), limit), /^@@ /m.test(text) ? "diff" : "text");

export function names(paths: readonly string[], most = 6): string {
  const named = paths.slice(0, most).map((path) => code(path, 120));
  return [...named, ...(paths.length > most ? [`and ${paths.length - most} more`] : [])].join(", ");
}
