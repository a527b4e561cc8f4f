import { isUtf8 } from "node:buffer";
import { isSecretPath, VeraError } from "vera";
import { decode, type Git } from "./git.ts";
import { modes, parseRaw, type RawEntry, type Version } from "./raw-diff.ts";
import { line } from "./repository.ts";
import type { Range } from "./revisions.ts";
import type { Omission } from "./working-tree.ts";

export interface DiffLine {
  sign: "+" | "-" | " ";
  /** In the old file for a removed line, and otherwise in the new one. */
  number: number;
  text: string;
}

export interface FileChange {
  path: string;
  /** Differs from `path` after a rename. */
  oldPath: string;
  /** Such as `added` or `deleted link`. */
  summary: string;
  hunks: DiffLine[][];
  omitted?: Omission["reason"];
}

const verbs: Record<string, string> = { A: "added", D: "deleted" };
const kinds: Record<string, string> = {
  "100644": "file",
  "100755": "executable",
  "120000": "link",
  "160000": "submodule",
};

/** Above this, a file that git calls binary is believed to be. */
const maxSourceBytes = 4 * 2 ** 20;

export async function readChanges(git: Git, { before, after }: Range): Promise<FileChange[]> {
  const diff = (...flags: string[]) => git(["diff-tree", "-r", "--find-renames", ...flags, before, after, "--"]);
  const [raw, patch] = await Promise.all([diff("--raw", "-z"), diff("--patch", "--unified=5")]);
  // Patches come in the order of the entries, so no quoted path needs reading.
  const patches = patch.split(/(?:^|\n)diff --git /).slice(1);
  const changes: FileChange[] = [];
  let taken = 0;
  for (const entry of parseRaw(raw)) {
    // A file that became a link, or the like, has a patch that deletes and a patch that adds.
    const count = entry.status === "T" ? 2 : 1;
    changes.push(await readChange(git, entry, patches.slice(taken, taken + count).join("\n")));
    taken += count;
  }
  if (taken !== patches.length) throw new VeraError("bad_diff", `git gave ${patches.length} patches, not ${taken}.`);
  return changes;
}

async function readChange(git: Git, entry: RawEntry, patch: string): Promise<FileChange> {
  const { before, after } = entry;
  const file = { path: decode(after.path), oldPath: decode(before.path), summary: summarize(entry) };
  if (isSecretPath(file.path) || isSecretPath(file.oldPath)) return { ...file, hunks: [], omitted: "secret" };
  if (after.mode === modes.submodule) return { ...file, hunks: parseHunks(patch), omitted: "submodule" };
  if (!patch.includes("\nBinary files ")) return { ...file, hunks: parseHunks(patch) };

  // One NUL in a comment makes git call a program binary, and so does a binary file that the program replaces.
  if (!(await isSource(git, after.mode === modes.absent ? before : after)))
    return { ...file, hunks: [], omitted: "binary" };
  const nothing = line(await git(["hash-object", "-w", "--stdin"]));
  const blob = async (version: Version) => ((await isSource(git, version)) ? version.id : nothing);
  return { ...file, hunks: parseHunks(await git(["diff", "--text", await blob(before), await blob(after)])) };
}

async function isSource(git: Git, { mode, id }: Version): Promise<boolean> {
  if (mode === modes.absent || mode === modes.submodule) return false;
  if (Number(await git(["cat-file", "-s", id])) > maxSourceBytes) return false;
  return !isBinary(await git(["cat-file", "blob", id]));
}

/** Text may hold a few NULs, as long as it is UTF-8. */
export function isBinary(raw: string): boolean {
  const zeros = raw.length - raw.replaceAll("\0", "").length;
  return zeros > 0 && (zeros > raw.length / 10 || !isUtf8(Buffer.from(raw, "latin1")));
}

function summarize({ status, before, after }: RawEntry): string {
  const [was, is] = [kinds[before.mode], kinds[after.mode]];
  const verb = status === "R" ? `renamed from ${JSON.stringify(decode(before.path))}` : (verbs[status] ?? "modified");
  if (was && is && was !== is) return `${verb}, ${was} became ${is}`;
  return (is ?? was) === "file" ? verb : `${verb} ${is ?? was}`;
}

function parseHunks(patch: string): DiffLine[][] {
  const hunks: DiffLine[][] = [];
  let [oldNumber, newNumber, oldLeft, newLeft] = [0, 0, 0, 0];
  for (const row of decode(patch).split("\n")) {
    const head = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(row);
    const sign = row.charAt(0);
    if (head) {
      [oldNumber, oldLeft] = [Number(head[1]), Number(head[2] ?? 1)];
      [newNumber, newLeft] = [Number(head[3]), Number(head[4] ?? 1)];
      hunks.push([]);
    } else if (oldLeft + newLeft > 0 && (sign === "+" || sign === "-" || sign === " ")) {
      hunks.at(-1)?.push({ sign, number: sign === "-" ? oldNumber : newNumber, text: row.slice(1) });
      if (sign !== "+") [oldNumber, oldLeft] = [oldNumber + 1, oldLeft - 1];
      if (sign !== "-") [newNumber, newLeft] = [newNumber + 1, newLeft - 1];
    }
  }
  return hunks;
}
