import { lstatSync, readdirSync, readFileSync, type Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { isAscii, rawBytes, toRaw } from "../git.ts";
import { ignoredFolders } from "../secret-files.ts";
import { pathsIn } from "./listing.ts";
import { inventoryOf } from "./series.ts";
import type { Store } from "./store.ts";

/**
 * What undo needs and a tree lacks: permissions beyond the executable bit, empty folders, and which ignored files were
 * there already. It is noted once as each attempt begins, so that no other snapshot pays for it. Paths are raw.
 */
export interface Inventory {
  /** When it was last added to. */
  at: number;
  /** The commonest permissions of each kind, in the first tree of the series. */
  usual: Partial<Record<Kind, number>>;
  /** The rest of that tree. */
  unusual: [path: string, permissions: number][];
  /** What that tree left out. `unread` are those of the folders that were not looked into. */
  beside: { files: string[]; folders: [path: string, permissions: number][]; empty: string[]; unread: string[] };
  /** What later attempts found touched since the one before. */
  later: Sighting[];
}

export interface Sighting {
  path: string;
  permissions: number;
  changedAt: number;
}

export type Kind = "file" | "executable" | "folder";

/** Folders outside the tree are read until they have given this many names, as a build folder can have millions. */
const mostNames = 2000;
/** The kernel's clock for files lags the real one by a tick. */
export const clockLagMs = 10;

export const onDisk = (root: string, path: string): string | Buffer =>
  isAscii(path) ? `${root}/${path}` : rawBytes(`${toRaw(root)}/${path}`);
export const permissionsOf = ({ mode }: Stats): number => mode & 0o7777;
export const kindOf = (stat: Stats): Kind =>
  stat.isDirectory() ? "folder" : stat.mode & 0o100 ? "executable" : "file";

/** The folders above a relative path, from the top down. */
export const foldersAbove = (path: string): string[] =>
  dirname(path) === "." ? [] : [...foldersAbove(dirname(path)), dirname(path)];

export function statOf(root: string, path: string): Stats | undefined {
  try {
    return lstatSync(onDisk(root, path), { throwIfNoEntry: false });
  } catch (error) {
    if (["ENOTDIR", "EACCES", "ELOOP"].includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

export function namesIn(root: string, folder: string): string[] | undefined {
  try {
    const prefix = join(folder, "_").slice(0, -1);
    return readdirSync(onDisk(root, folder), "latin1").map((name) => prefix + name);
  } catch {
    return undefined;
  }
}

export function readInventory(store: Store, series: string): Inventory | undefined {
  try {
    return JSON.parse(readFileSync(join(store.dir, inventoryOf(series)), "utf8"));
  } catch {
    return undefined;
  }
}

function besideTree(root: string, folders: readonly string[], held: ReadonlySet<string>): Inventory["beside"] {
  const found = ["", ...folders].flatMap((folder) => namesIn(root, folder) ?? []).filter((path) => !held.has(path));
  const beside: Inventory["beside"] = { files: [], folders: [], empty: [], unread: [] };
  let room = mostNames;
  for (const path of found) {
    const stat = statOf(root, path);
    if (!stat?.isDirectory()) {
      beside.files.push(path);
      continue;
    }
    beside.folders.push([path, permissionsOf(stat)]);
    const names = ignoredFolders.includes(basename(path)) ? undefined : namesIn(root, path);
    if (!names || names.length > room) beside.unread.push(path);
    else if (names.length === 0) beside.empty.push(path);
    else {
      room -= names.length;
      found.push(...names);
    }
  }
  return beside;
}

function firstInventory(root: string, paths: readonly string[], found: readonly (Sighting & { kind: Kind })[]) {
  const tallies = { file: new Map<number, number>(), executable: new Map(), folder: new Map() };
  const usual: Inventory["usual"] = {};
  for (const { kind, permissions } of found) {
    const tally = tallies[kind];
    tally.set(permissions, (tally.get(permissions) ?? 0) + 1);
    if (tally.get(permissions) > (tally.get(usual[kind] ?? -1) ?? 0)) usual[kind] = permissions;
  }
  const unusual = found.filter(({ kind, permissions }) => permissions !== usual[kind]);
  const folders = found.filter(({ kind }) => kind === "folder").map(({ path }) => path);
  return {
    usual,
    unusual: unusual.map(({ path, permissions }): [string, number] => [path, permissions]),
    beside: besideTree(root, folders, new Set(paths)),
    later: [],
  };
}

/** Begins the inventory of a series with `tree`, which was just taken, or adds what has been touched since. */
export async function takeInventory(store: Store, series: string, tree: string): Promise<void> {
  const at = Date.now();
  const known = readInventory(store, series);
  const paths = await pathsIn(store, tree);
  const since = known ? known.at - clockLagMs : 0;
  const found = paths.flatMap((path) => {
    const stat = statOf(store.root, path);
    if (!stat || stat.isSymbolicLink() || stat.ctimeMs < since) return [];
    return { path, kind: kindOf(stat), permissions: permissionsOf(stat), changedAt: stat.ctimeMs };
  });
  const inventory: Inventory = known
    ? { ...known, at, later: [...known.later, ...found.map(({ kind, ...sighting }) => sighting)] }
    : { ...firstInventory(store.root, paths, found), at };
  store.write(inventoryOf(series), JSON.stringify(inventory));
}

/** Tells whether a file or folder that the first tree lacks was on disk all the same, or may have been. */
export function wasBeside(inventory: Inventory | undefined, kind: "files" | "folders"): (path: string) => boolean {
  const { files, folders, unread } = inventory?.beside ?? {};
  const [known, closed] = [kind === "files" ? new Set(files) : new Map(folders), new Set(unread)];
  return (path) => known.has(path) || foldersAbove(path).some((folder) => closed.has(folder));
}
