import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname } from "node:path";
import { type Edit, type Entry, modes, same } from "./edits.ts";
import {
  foldersAbove,
  type Inventory,
  kindOf,
  namesIn,
  onDisk,
  permissionsOf,
  statOf,
  wasBeside,
} from "./inventory.ts";
import { permissionsIn } from "./permissions.ts";

/** How to take edits back, from whatever point an earlier try reached. Paths are raw. */
export interface Restoration {
  /** Paths that are neither as the edits left them nor as they found them. With any, nothing may be done. */
  conflicts: string[];
  /** The edits that are still in place. */
  edits: (Edit & { permissions: number | undefined })[];
  /** The folders that the run made and that will be empty, the deepest first. */
  madeFolders: string[];
  /** The folders to make again, from the top down. */
  lostFolders: [path: string, permissions: number | undefined][];
  /** Files and folders of which only the permissions were changed. */
  chmods: [path: string, permissions: number][];
}

/** What is known of a run besides its edits. */
export interface Past {
  /** The files and folders of its first tree. */
  first: ReadonlySet<string>;
  inventory: Inventory | undefined;
  /** Whether it had an action under way at a time. */
  atWork(time: number): boolean;
}

type View = (path: string) => fs.Stats | undefined;

/** Equal to no entry. */
const unknown: Entry = { mode: "", id: "" };

const isSafe = (path: string) => !/(^|\/)(\.{0,2}|\.git|\.chimera)(\/|$)/i.test(path);

/** Looks at paths without following any link: what lies behind one does not exist. */
function viewOf(root: string): View {
  const known = new Map<string, fs.Stats | undefined>();
  return function stat(path): fs.Stats | undefined {
    if (known.has(path)) return known.get(path);
    const folder = dirname(path);
    const found = folder === "." || stat(folder)?.isDirectory() ? statOf(root, path) : undefined;
    known.set(path, found);
    return found;
  };
}

async function entryOnDisk(file: fs.PathLike, stat: fs.Stats | undefined): Promise<Entry | undefined> {
  if (!stat || stat.isDirectory()) return undefined;
  if (!stat.isFile() && !stat.isSymbolicLink()) return unknown;
  const hash = createHash("sha1").update(`blob ${stat.size}\0`);
  if (stat.isSymbolicLink())
    return { mode: modes.link, id: hash.update(fs.readlinkSync(file, "buffer")).digest("hex") };
  try {
    for await (const piece of fs.createReadStream(file)) hash.update(piece);
  } catch {
    return unknown;
  }
  return { mode: kindOf(stat) === "executable" ? modes.executable : modes.file, id: hash.digest("hex") };
}

/** No tree holds an empty folder, so only its time, or that of the folder above, tells who made or removed it. */
function planFolders(
  { root, stat, goes }: { root: string; stat: View; goes(path: string): boolean },
  { added, needed, removed }: Record<"added" | "needed" | "removed", ReadonlySet<string>>,
  { first, inventory, atWork }: Past,
): { made: string[]; lost: string[] } {
  const isFolder = (path: string) => stat(path)?.isDirectory() === true;
  const touched = (path: string) => atWork(stat(path)?.ctimeMs ?? 0);
  const stoodBeside = wasBeside(inventory, "folders");
  const holders = new Set([...added].flatMap(foldersAbove));

  const isNew = (path: string) => !first.has(path) && isSafe(path) && isFolder(path) && !stoodBeside(path);
  const withInner = (path: string): string[] => [path, ...(namesIn(root, path) ?? []).filter(isNew).flatMap(withInner)];
  const { folders = [], unread = [], empty = [] } = inventory?.beside ?? {};
  const bare = folders.map(([path]) => path).filter((path) => !unread.includes(path));
  const parents = [".", ...new Set([...first, ...bare, ...holders])].filter(isFolder);
  const made = parents
    .flatMap((folder) => namesIn(root, folder) ?? [])
    .filter((path) => isNew(path) && !needed.has(path) && (holders.has(path) || (inventory && touched(path))))
    .filter(goes)
    .flatMap(withInner);

  const emptied = empty.filter(isSafe).flatMap((path) => {
    const route = [...foldersAbove(path), path];
    const gap = route.find((folder) => !isFolder(folder));
    const byRun = gap && (needed.has(gap) || removed.has(gap) || (!stat(gap) && touched(dirname(gap))));
    return byRun ? route : [];
  });
  const lost = [...needed, ...emptied].filter((folder) => !isFolder(folder));
  return { made: [...new Set(made)].sort().reverse(), lost: [...new Set(lost)].sort() };
}

/** It only reads. */
export async function planRestoration(root: string, all: readonly Edit[], past: Past): Promise<Restoration> {
  const stat = viewOf(root);
  const { toRestore } = permissionsIn(past.inventory, past.first, past.atWork);
  const conflicts = new Set<string>();
  const edits: Restoration["edits"] = [];
  for (const edit of all) {
    const { path, before, after } = edit;
    const now = isSafe(path) ? await entryOnDisk(onDisk(root, path), stat(path)) : unknown;
    const kind = before?.mode === modes.executable ? "executable" : "file";
    if (same(now, after)) edits.push({ ...edit, permissions: toRestore(path, kind, stat(path)) });
    else if (!same(now, before)) conflicts.add(path);
  }

  const pathsOf = (some: readonly Edit[]) => new Set(some.map(({ path }) => path));
  const written = pathsOf(edits.filter(({ before }) => before));
  const removed = pathsOf(edits.filter(({ before }) => !before));
  const needed = new Set([...written].flatMap(foldersAbove));
  const goes = (path: string): boolean =>
    stat(path)?.isDirectory() ? isSafe(path) && (namesIn(root, path)?.every(goes) ?? false) : removed.has(path);
  for (const path of written) if (stat(path)?.isDirectory() && !goes(path)) conflicts.add(path);
  for (const path of needed)
    if (written.has(path) || (stat(path)?.isDirectory() === false && !removed.has(path))) conflicts.add(path);

  const added = pathsOf(all.filter(({ before }) => !before));
  const { made, lost } = planFolders({ root, stat, goes }, { added, needed, removed }, past);
  const bare = (past.inventory?.beside.folders ?? []).map(([path]) => path);
  const chmods = [...past.first, ...bare].flatMap((path): Restoration["chmods"] => {
    const now = written.has(path) || removed.has(path) || !isSafe(path) ? undefined : stat(path);
    if (!now || now.isSymbolicLink() || !past.atWork(now.ctimeMs)) return [];
    const permissions = toRestore(path, kindOf(now), now);
    return permissions === undefined || permissions === permissionsOf(now) ? [] : [[path, permissions]];
  });
  return {
    conflicts: [...conflicts],
    edits,
    madeFolders: made,
    lostFolders: lost.map((folder) => [folder, toRestore(folder, "folder", undefined)]),
    chmods,
  };
}
