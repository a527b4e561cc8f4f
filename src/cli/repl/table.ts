import type { AlignType } from "mdast";
import { widthOf, wrap } from "../layout.ts";
import { paint } from "../terminal.ts";

const gap = "  ";
/** Narrower than this, a wrapped column cannot be read. */
const narrowest = 8;

/** Wraps the widest columns until the table fits. One that cannot fit is shown a record at a time. */
export function table([header = [], ...body]: string[][], align: readonly AlignType[], room: number): string[] {
  const widths = header.map((title, at) =>
    body.reduce((most, row) => Math.max(most, widthOf(row[at] ?? "")), Math.max(widthOf(title), 1)),
  );
  const total = (most: number) => widths.reduce((sum, width) => sum + Math.min(width, most) + gap.length, -gap.length);
  let most = room;
  while (most > narrowest && total(most) > room) most--;
  if (total(most) > room) return records(header, body, room);

  const fitted = widths.map((width) => Math.min(width, most));
  const rowsOf = (cells: string[]) => {
    const wrapped = fitted.map((width, at) => wrap(cells[at] ?? "", width));
    return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_, line) =>
      fitted
        .map((width, at) => padded(wrapped[at]?.[line] ?? "", width, align[at]))
        .join(gap)
        .trimEnd(),
    );
  };
  return [
    ...rowsOf(header).map((row) => paint("bold", row)),
    paint("dim", fitted.map((width) => "─".repeat(width)).join(gap)),
    ...body.flatMap(rowsOf),
  ];
}

function padded(text: string, width: number, align: AlignType | undefined): string {
  const spare = Math.max(width - widthOf(text), 0);
  const before = align === "right" ? spare : align === "center" ? Math.floor(spare / 2) : 0;
  return " ".repeat(before) + text + " ".repeat(spare - before);
}

const records = (header: string[], body: string[][], room: number) =>
  (body.length > 0 ? body : [[]]).flatMap((row, at) => [
    ...(at > 0 ? [""] : []),
    ...header.flatMap((title, column) => wrap(`${paint("bold", title)}: ${row[column] ?? ""}`, room)),
  ]);
