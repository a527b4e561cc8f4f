import type { Finding } from "./schemas.ts";
import type { DiffLine, FileChange } from "./target/changes.ts";

/** As much of a change as one pass reads. */
export type Part = readonly FileChange[];

/** With less room than this, a pass could not review anything. */
const leastBytes = 1000;

const showLine = ({ number, sign, text }: DiffLine) => `${number} ${sign}${text}\n`;
const showHunk = (hunk: DiffLine[]) => `@@\n${hunk.map(showLine).join("")}`;
const showHead = ({ path, summary, omitted }: FileChange) =>
  `=== ${JSON.stringify(path)} ${summary}${omitted ? ` (${omitted}: content not shown)` : ""}\n`;
const showFile = (file: FileChange) => showHead(file) + file.hunks.map(showHunk).join("");

/** Every line of content starts with its number, so it can be cited, and can never pass for a heading. */
export const showPart = (part: Part): string => part.map(showFile).join("");

const bytes = (text: string) => Buffer.byteLength(text);

/** Splits between files where it can, then between hunks, then between lines, and last within a line. */
export function split(files: Part, maxBytes: number): Part[] {
  return pack(
    files.flatMap((file) => splitFile(file, maxBytes)),
    showFile,
    maxBytes,
  );
}

/** Smaller parts, or undefined if this one is as small as a part can usefully be. */
export function halve(part: Part): Part[] | undefined {
  const size = bytes(showPart(part));
  // A little over half, so that the headings that are repeated do not make a third part.
  const parts = size < 2 * leastBytes ? [] : split(part, Math.ceil(size * 0.6));
  return parts.length > 1 ? parts : undefined;
}

/** The part that shows a place, or else its file, or else the first. */
export function nearest(parts: readonly Part[], { file, line }: Pick<Finding, "file" | "line">): Part | undefined {
  const isFile = ({ path }: FileChange) => path === file;
  const isPlace = (change: FileChange) => isFile(change) && change.hunks.flat().some(({ number }) => number === line);
  return parts.find((part) => part.some(isPlace)) ?? parts.find((part) => part.some(isFile)) ?? parts[0];
}

function splitFile(file: FileChange, maxBytes: number): FileChange[] {
  if (bytes(showFile(file)) <= maxBytes || file.hunks.length === 0) return [file];
  const room = Math.max(maxBytes - bytes(showHead(file)), leastBytes / 2);
  const lineRoom = room - bytes(showHunk([]));
  const hunks = file.hunks.flatMap((hunk) =>
    pack(
      hunk.flatMap((line) => splitLine(line, lineRoom)),
      showLine,
      lineRoom,
    ),
  );
  return pack(hunks, showHunk, room).map((hunks) => ({ ...file, hunks }));
}

/** The pieces share the line's number. */
function splitLine(line: DiffLine, maxBytes: number): DiffLine[] {
  if (bytes(showLine(line)) <= maxBytes) return [line];
  const room = new Uint8Array(maxBytes - bytes(showLine({ ...line, text: "" })));
  const pieces: DiffLine[] = [];
  for (let rest = line.text; rest;) {
    const { read } = new TextEncoder().encodeInto(rest, room);
    pieces.push({ ...line, text: rest.slice(0, read) });
    rest = rest.slice(read);
  }
  return pieces;
}

/** Groups neighbours, up to `maxBytes` a group. */
function pack<Item>(items: readonly Item[], show: (item: Item) => string, maxBytes: number): Item[][] {
  const groups: Item[][] = [];
  let used = Number.POSITIVE_INFINITY;
  for (const item of items) {
    const size = bytes(show(item));
    if (used + size > maxBytes) {
      groups.push([]);
      used = 0;
    }
    groups.at(-1)?.push(item);
    used += size;
  }
  return groups;
}
