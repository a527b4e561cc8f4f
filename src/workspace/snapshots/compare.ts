import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { shallowFirst } from "../../base/shallow-first.ts";
import { clip, plural } from "../../base/text.ts";
import { fromRaw, items, toRaw } from "../git.ts";
import type { FileChange } from "../types.ts";
import { filesIn } from "./listing.ts";
import type { Store } from "./store.ts";

const diffTree = ["diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv"];
const statusOf: Record<string, FileChange["status"]> = { A: "added", D: "deleted" };
/** Less of a file's diff than this shows little more than its header. */
const leastUseful = 400;

export async function changes(store: Store, from: string, to: string): Promise<FileChange[]> {
  // Git prints a status and a path for every file, and then a line count for every file.
  const fields = items(await store.ask([...diffTree, "-z", "--raw", "--numstat", from, to]));
  const count = fields.length / 3;
  return fields.slice(2 * count).map((numbers, position) => {
    const [status = "", path = ""] = fields.slice(2 * position, 2 * position + 2);
    const [added, removed] = numbers.split("\t");
    return {
      path: fromRaw(path),
      status: statusOf[status.slice(-1)] ?? "modified",
      lines: added === "-" ? null : { added: Number(added), removed: Number(removed) },
    };
  });
}

export async function leavesOut(store: Store, tree: string, paths: readonly string[]): Promise<string[]> {
  const held = new Set(await filesIn(store, tree, paths.map(toRaw)));
  return paths.filter((path) => !held.has(toRaw(path)) && existsSync(resolve(store.root, path)));
}

interface Patch {
  header: string;
  /** Raw, and cut off at the limit. */
  text: string;
  size: number;
}

/** Each file's diff, keeping at most `limit` bytes of one however long it is. */
async function patches(store: Store, from: string, to: string, limit: number): Promise<Patch[]> {
  const found: Patch[] = [];
  const add = (raw: string) => {
    for (const piece of raw.split(/(?<=\n)(?=diff --git )/)) {
      const header = atLineStart && piece.startsWith("diff --git ") ? piece.slice(0, piece.indexOf("\n")) : undefined;
      // A file that became a link has two diffs under the same header.
      if (header && header !== found.at(-1)?.header) found.push({ header, text: "", size: 0 });
      const patch = found.at(-1);
      if (!patch) continue;
      if (patch.size < limit) patch.text += piece.slice(0, limit - patch.size);
      patch.size += piece.length;
      atLineStart = piece.endsWith("\n");
    }
  };
  let atLineStart = true;
  let unfinished = "";
  const onOutput = (raw: string) => {
    const text = unfinished + raw;
    // A header must arrive whole. A longer line than any header can go on in pieces.
    const end = text.lastIndexOf("\n") + 1 || (text.length > 65_536 ? text.length : 0);
    unfinished = text.slice(end);
    if (end > 0) add(text.slice(0, end));
  };
  await store.git([...diffTree, "-p", from, to], { onOutput });
  return found;
}

/** The largest share such that giving each size up to that share stays within `room`. */
function fairShare(sizes: number[], room: number): number {
  let left = room;
  for (const [position, size] of sizes.toSorted((a, b) => a - b).entries()) {
    const share = left / (sizes.length - position);
    if (size > share) return Math.floor(share);
    left -= size;
  }
  return room;
}

/** Small diffs stay whole and large ones share the rest, so that a lock file cannot crowd out a one-line change. */
export async function diff(store: Store, from: string, to: string, limit: number): Promise<string> {
  const all = await patches(store, from, to, limit);
  const sizes = all.map(({ size }) => size);
  if (sizes.reduce((sum, size) => sum + size, 0) <= limit) return fromRaw(all.map(({ text }) => text).join(""));

  const paths = items(await store.git([...diffTree, "-z", "--name-only", from, to])).map((path) =>
    JSON.stringify(fromRaw(path)),
  );
  const namesRoom = Math.min(paths.join(", ").length, limit / 2);
  let room = limit - namesRoom;
  const share = Math.max(fairShare(sizes, room), leastUseful);
  const shown: string[] = [];
  const omitted: string[] = [];
  for (const [position, { text, size }] of all.entries()) {
    const path = paths[position] ?? "";
    const note = `[… the diff of ${path} is shortened; it has ${size} bytes in all …]\n`;
    const part = size <= share ? text : text.slice(0, text.lastIndexOf("\n", share - note.length) + 1) + note;
    if (part.length > room) omitted.push(path);
    else {
      shown.push(fromRaw(part));
      room -= part.length;
    }
  }
  if (omitted.length > 0) {
    const names = clip(omitted.join(", "), Math.max(namesRoom + room, leastUseful));
    shown.push(`[… left out: the diffs of ${plural(omitted.length, "file")}: ${names} …]\n`);
  }
  return shown.join("");
}

export async function files(store: Store, tree: string, limit: number): Promise<{ paths: string[]; total: number }> {
  const all = await filesIn(store, tree);
  return { paths: shallowFirst(all).slice(0, limit).map(fromRaw), total: all.length };
}
