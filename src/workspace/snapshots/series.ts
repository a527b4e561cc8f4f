import { appendFileSync, closeSync, constants, existsSync, openSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sha256 } from "../../base/text.ts";
import { shareLock } from "../../journal/run-lock.ts";

/** What the private git directory knows of each series, so that its objects can be told from those that nobody needs. */

const { O_APPEND, O_CREAT, O_NOFOLLOW, O_WRONLY } = constants;

export const lockOf = (dir: string): string => join(dir, "lock");

/** While `use` runs, no object is deleted. Whoever writes objects that no listed tree holds yet must be in here. */
export async function keepingObjects<T>(dir: string, use: () => Promise<T>): Promise<T> {
  const lock = existsSync(dir) ? await shareLock(lockOf(dir)) : undefined;
  try {
    return await use();
  } finally {
    if (lock !== undefined) closeSync(lock);
  }
}

export const pinOf = (series: string): string => `ignore-rules-${encodeURIComponent(series)}.json`;
export const inventoryOf = (series: string): string => `inventory-${encodeURIComponent(series)}.json`;

/** An empty file, so that its time comes from the same clock as those of the workspace's files. */
export const stampOf = (dir: string, series: string, tree: string): string =>
  join(dir, "taken", sha256(`${series}\0${tree}`).slice(0, 32));

const listOf = (dir: string, series: string) => join(dir, `trees-${encodeURIComponent(series)}.txt`);

/** A journal has a tree only later, and may be in a store that pruning cannot read. */
export function listTree(dir: string, series: string, tree: string): void {
  const fd = openSync(listOf(dir, series), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW);
  try {
    appendFileSync(fd, `${tree}\n`);
  } finally {
    closeSync(fd);
  }
}

/** Whatever in a text could name an object. */
export const idsIn = (text: string): string[] => [...new Set(text.match(/\b[0-9a-f]{40}\b/g))];

export const listedTrees = (dir: string, series: string): string[] =>
  existsSync(listOf(dir, series)) ? idsIn(readFileSync(listOf(dir, series), "utf8")) : [];

/** The series whose trees a file of the directory lists, if it is such a list. */
export function seriesListedIn(name: string): string | undefined {
  const encoded = /^trees-((?:[^%]|%[0-9A-F]{2})+)\.txt$/.exec(name)?.[1];
  return encoded && decodeURIComponent(encoded);
}

/** All that a series may have beside its objects. `trees` are ones that its list may lack. The list comes last. */
export function filesOf(dir: string, series: string, trees: readonly string[]): string[] {
  const taken = new Set([...trees, ...listedTrees(dir, series)]);
  return [
    ...[...taken].map((tree) => stampOf(dir, series, tree)),
    ...[pinOf(series), inventoryOf(series), `undo-${encodeURIComponent(series)}`].map((file) => join(dir, file)),
    listOf(dir, series),
  ];
}
