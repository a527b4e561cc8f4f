import type { Theme, ThemeColor } from "@earendil-works/pi-coding-agent";
import { type Component, truncateToWidth, visibleWidth, wrapTextWithAnsi } from "@earendil-works/pi-tui";
import { printable } from "../base/text.ts";

/** Text of any origin, and its colour. */
export type Span = readonly [text: string, color: ThemeColor, weight?: "bold"];

export interface Line {
  spans: readonly Span[];
  /** Cut it at the edge of the screen, where it would otherwise wrap. */
  cut?: boolean;
}

/** One line for each of `text`. */
export const linesOf = (text: string, color: ThemeColor, indent = ""): Line[] =>
  text.split(/\r?\n/).map((line) => ({ spans: [[indent + line, color]] }));

const plain = (text: string) => printable(text).replaceAll("\t", "    ").replaceAll("\n", " ");

/** A wrapped line goes on under its own indent. In a quotation a broken bar tells it from a new line. */
const margin = /^ *(│ )?/;

function rowsOf({ spans, cut }: Line, theme: Theme, width: number): string[] {
  const [first, ...rest] = spans.map(([text, ...style]): Span => [plain(text), ...style]);
  if (!first) return [""];
  const paint = ([text, color, weight]: Span) => theme.fg(color, weight ? theme.bold(text) : text);
  const whole = [first, ...rest].map(paint).join("");
  if (visibleWidth(whole) <= width) return [whole];
  if (cut) return [truncateToWidth(whole, width, "…")];
  const [text, ...style] = first;
  const lead = (margin.exec(text)?.[0] ?? "").slice(0, Math.floor(width / 3));
  const body = [[text.slice(lead.length), ...style] as Span, ...rest].map(paint).join("");
  const next = lead.includes("│") ? lead.replace("│", "┆") : lead && `${lead}  `;
  const rows = wrapTextWithAnsi(body, width - next.length);
  return rows.map((row, index) => paint([index === 0 ? lead : next, ...style]) + row);
}

/** Lines as a component of pi's screen. Nothing in their text can act on the terminal, or pass its edge. */
export function page(lines: readonly Line[], theme: Theme, padding = 0): Component {
  let drawn: { width: number; rows: string[] } | undefined;
  return {
    render(width) {
      const pad = " ".repeat(width > 4 * padding ? padding : 0);
      if (drawn?.width !== width) {
        const rows = lines.flatMap((line) => rowsOf(line, theme, width - 2 * pad.length));
        drawn = { width, rows: rows.map((row) => pad + row) };
      }
      return drawn.rows;
    },
    invalidate() {
      drawn = undefined;
    },
  };
}
