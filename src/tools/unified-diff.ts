import type { StructuredPatchHunk } from "diff";
import { countNewlines } from "./line-endings.ts";

const context = 3;
/** Lines times edits that the search for a shortest diff may cost. A count, not a clock, so a preview never varies. */
const effort = 50_000_000;
const maxEdits = 1000;
/** Of a hunk that replaces everything, this many lines of each side are shown. */
const maxSideLines = 20_000;

/** A unified diff in bounded time: where the shortest is too costly to find, one hunk replaces all that differs. */
export function unifiedDiff(library: typeof import("diff"), path: string, before: string | undefined, after: string) {
  const { skippedLines, removed, added } = differingPart(before ?? "", after);
  const lines = countNewlines(removed) + countNewlines(added) + 1;
  const maxEditLength = Math.min(maxEdits, Math.ceil(effort / lines));
  const shortest = library.structuredPatch("", "", removed, added, "", "", { context, maxEditLength });
  const hunks = (shortest?.hunks ?? [replacement(removed, added)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skippedLines,
    newStart: hunk.newStart + skippedLines,
  }));
  const names = { oldFileName: before === undefined ? "/dev/null" : `a/${path}`, newFileName: `b/${path}` };
  const patch = { ...names, oldHeader: undefined, newHeader: undefined, hunks };
  return library.formatPatch(patch, library.FILE_HEADERS_ONLY);
}

/** Drops the lines that both texts start and end with, except for those needed as context. */
function differingPart(before: string, after: string) {
  const shorter = Math.min(before.length, after.length);
  let head = sharedLength(shorter, (from, to) => before.slice(from, to) === after.slice(from, to));
  const fromEnd = (text: string, from: number, to: number) => text.slice(text.length - to, text.length - from);
  let tail = sharedLength(shorter - head, (from, to) => fromEnd(before, from, to) === fromEnd(after, from, to));
  for (let line = 0; line <= context; line++) {
    head = head > 0 ? before.lastIndexOf("\n", head - 1) : -1;
    const next = before.indexOf("\n", before.length - tail);
    tail = next < 0 ? 0 : before.length - next - 1;
  }
  const middle = (text: string) => text.slice(head + 1, text.length - tail);
  return { skippedLines: countNewlines(before, head + 1), removed: middle(before), added: middle(after) };
}

/** Compares in shrinking blocks, which is far quicker than by character. */
function sharedLength(limit: number, same: (from: number, to: number) => boolean): number {
  let length = 0;
  for (const block of [65_536, 256, 1]) {
    while (length + block <= limit && same(length, length + block)) length += block;
  }
  return length;
}

function replacement(removed: string, added: string): StructuredPatchHunk {
  const [before, after] = [side("-", removed), side("+", added)];
  return {
    oldStart: 1,
    oldLines: before.count,
    newStart: 1,
    newLines: after.count,
    lines: before.lines.concat(after.lines),
  };
}

function side(sign: string, text: string) {
  const unended = text !== "" && !text.endsWith("\n");
  const count = countNewlines(text) + Number(unended);
  const lines = text.split("\n", Math.min(count, maxSideLines)).map((line) => sign + line);
  if (count > maxSideLines) lines.push(`\\ ${count - maxSideLines} more lines left out`);
  else if (unended) lines.push("\\ No newline at end of file");
  return { count, lines };
}
