import type { StructuredPatchHunk } from "diff";
import { countNewlines } from "./line-endings.ts";

const context = 3;
/** Lines times edits that the search for a shortest diff may cost. A count, not a clock, so a preview never varies. */
const effort = 50_000_000;
const maxEdits = 1000;
/** Of a hunk that replaces everything, this many lines of each side are shown. */
const maxSideLines = 20_000;
/** Text that stays as it is for this long is not searched for differences. */
const longGap = 65_536;

type Library = typeof import("diff");

/** A stretch of text that stays as it is, and where it starts before and after. */
export interface Kept {
  before: number;
  after: number;
  length: number;
}

/** A unified diff in bounded time. The parts on either side of a long stretch that is `kept` are compared apart. */
export function unifiedDiff(
  library: Library,
  path: string,
  before: string | undefined,
  after: string,
  kept: readonly Kept[] = [],
) {
  const old = before ?? "";
  const seams = kept.flatMap((gap) => {
    const offset = gap.length < longGap ? -1 : old.indexOf("\n", gap.before + (gap.length >> 1)) - gap.before;
    return offset >= 0 && offset < gap.length ? { before: gap.before + offset + 1, after: gap.after + offset + 1 } : [];
  });
  const hunks: StructuredPatchHunk[] = [];
  const start = { before: 0, after: 0, oldLine: 0, newLine: 0 };
  for (const end of [...seams, undefined]) {
    const [oldPart, newPart] = [old.slice(start.before, end?.before), after.slice(start.after, end?.after)];
    const found = hunksBetween(library, oldPart, newPart);
    for (const hunk of found)
      hunks.push({ ...hunk, oldStart: hunk.oldStart + start.oldLine, newStart: hunk.newStart + start.newLine });
    if (!end) break;
    const lines = countNewlines(oldPart);
    const growth = found.reduce((sum, { oldLines, newLines }) => sum + newLines - oldLines, 0);
    Object.assign(start, end, { oldLine: start.oldLine + lines, newLine: start.newLine + lines + growth });
  }
  const names = { oldFileName: before === undefined ? "/dev/null" : `a/${path}`, newFileName: `b/${path}` };
  const patch = { ...names, oldHeader: undefined, newHeader: undefined, hunks };
  return library.formatPatch(patch, library.FILE_HEADERS_ONLY);
}

/** Where the shortest diff is too costly to find, one hunk replaces all that differs. */
function hunksBetween(library: Library, before: string, after: string): StructuredPatchHunk[] {
  const { skippedLines, removed, added } = differingPart(before, after);
  const lines = countNewlines(removed) + countNewlines(added) + 1;
  const maxEditLength = Math.min(maxEdits, Math.ceil(effort / lines));
  const shortest = library.structuredPatch("", "", removed, added, "", "", { context, maxEditLength });
  return (shortest?.hunks ?? [replacement(removed, added)]).map((hunk) => ({
    ...hunk,
    oldStart: hunk.oldStart + skippedLines,
    newStart: hunk.newStart + skippedLines,
  }));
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
