import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { sha256 } from "../../base/text.ts";
import { type Edit, type Entry, modes, same, staging } from "./edits.ts";
import { foldersAbove, type Kind, kindOf, namesIn, onDisk, permissionsOf, statOf } from "./inventory.ts";
import type { Permissions } from "./permissions.ts";
import type { Store } from "./store.ts";

/** How to take edits back, from whatever point an earlier try reached. Paths are raw. */
export interface Restoration {
  /** Paths that are neither as the edits left them nor as they found them. With any, nothing may be done. */
  conflicts: string[];
  /** The edits that are still in place. */
  edits: (Edit & { permissions: number | undefined })[];
  /** The folders that the edits made, the deepest first. Each goes if it ends up empty. */
  madeFolders: string[];
  /** For the folders that have to be made again. */
  folderPermissions: Map<string, number | undefined>;
  /** Files and folders of which only the permissions were changed. */
  chmods: [path: string, permissions: number][];
}

export interface Past {
  /** The files and folders of the first tree. */
  first: ReadonlySet<string>;
  /** Whether a folder was there without the edits. */
  stood(folder: string): boolean;
  permissions: Permissions;
  atWork(time: number): boolean;
}

/** Equal to no entry. */
const unknown: Entry = { mode: "", id: "" };

const isSafe = (path: string) => path.split("/").every((name) => !/^(\.{0,2}|\.git|\.chimera)$/i.test(name));
/** Beside its file, so that a rename puts it in place, and the same each time, so that a second try clears it away. */
const temporaryFor = (path: string) => join(dirname(path), `.vera-undo-${sha256(path).slice(0, 16)}`);

/** Looks at paths without following any link: what lies behind one does not exist. */
function viewOf(root: string): (path: string) => fs.Stats | undefined {
  const known = new Map<string, fs.Stats | undefined>();
  return function stat(path): fs.Stats | undefined {
    const reachable = dirname(path) === "." || stat(dirname(path))?.isDirectory();
    if (!known.has(path)) known.set(path, reachable ? statOf(root, path) : undefined);
    return known.get(path);
  };
}

async function entryOnDisk(file: Buffer, stat: fs.Stats | undefined): Promise<Entry | undefined> {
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

/** It only reads. */
export async function planRestoration(root: string, all: readonly Edit[], past: Past): Promise<Restoration> {
  const stat = viewOf(root);
  const { toRestore } = past.permissions;
  const conflicts = new Set<string>();
  const edits: Restoration["edits"] = [];
  for (const edit of all) {
    const { path, before, after } = edit;
    const now = isSafe(path) ? await entryOnDisk(onDisk(root, path), stat(path)) : unknown;
    const kind: Kind = before?.mode === modes.executable ? "executable" : "file";
    if (same(now, after)) edits.push({ ...edit, permissions: toRestore(path, kind, stat(path)) });
    else if (!same(now, before)) conflicts.add(path);
  }

  const written = new Set(edits.filter(({ before }) => before).map(({ path }) => path));
  const removed = new Set(edits.filter(({ before }) => !before).map(({ path }) => path));
  const needed = new Set([...written].flatMap(foldersAbove));
  const goes = (path: string): boolean =>
    stat(path)?.isDirectory() ? (namesIn(root, path)?.every(goes) ?? false) : removed.has(path);
  for (const path of written) if (stat(path)?.isDirectory() && !goes(path)) conflicts.add(path);
  for (const path of needed)
    if (written.has(path) || (stat(path)?.isDirectory() === false && !removed.has(path))) conflicts.add(path);

  const above = new Set(all.flatMap(({ path, before }) => (before || !isSafe(path) ? [] : foldersAbove(path))));
  const edited = new Set(edits.map(({ path }) => path));
  const chmods = [...past.first].flatMap((path): Restoration["chmods"] => {
    const now = edited.has(path) || !isSafe(path) ? undefined : stat(path);
    if (!now || now.isSymbolicLink() || !past.atWork(now.ctimeMs)) return [];
    const permissions = toRestore(path, kindOf(now), now);
    return permissions === undefined || permissions === permissionsOf(now) ? [] : [[path, permissions]];
  });
  return {
    conflicts: [...conflicts],
    edits,
    madeFolders: [...above]
      .filter((folder) => !past.stood(folder) && !needed.has(folder) && stat(folder)?.isDirectory())
      .sort()
      .reverse(),
    folderPermissions: new Map(
      [...needed]
        .filter((folder) => !stat(folder)?.isDirectory())
        .sort()
        .map((folder) => [folder, toRestore(folder, "folder", undefined)]),
    ),
    chmods,
  };
}

function removeIfEmpty(folder: Buffer): void {
  try {
    fs.rmdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY") throw error;
  }
}

/** Removes a folder that holds nothing but folders. */
function removeFolders(root: string, folder: string): void {
  for (const inner of namesIn(root, folder) ?? []) removeFolders(root, inner);
  fs.rmdirSync(onDisk(root, folder));
}

function putBack(root: string, source: Buffer, { path, before, permissions }: Restoration["edits"][number]): void {
  const temporary = onDisk(root, temporaryFor(path));
  fs.rmSync(temporary, { force: true });
  if (before?.mode === modes.link) fs.symlinkSync(fs.readlinkSync(source, "buffer"), temporary);
  else {
    // A copy takes its source's permissions, so the content is never open to more people than it should be.
    if (permissions !== undefined) fs.chmodSync(source, permissions | 0o400);
    fs.copyFileSync(source, temporary, fs.constants.COPYFILE_EXCL);
    if (permissions !== undefined) fs.chmodSync(temporary, permissions);
  }
  if (statOf(root, path)?.isDirectory()) removeFolders(root, path);
  fs.renameSync(temporary, onDisk(root, path));
}

/** Each file changes in one step. `begin` is called once everything is at hand, before the first of them. */
export function restore(store: Store, series: string, plan: Restoration, begin: () => Promise<void>): Promise<void> {
  const { root } = store;
  const { edits } = plan;
  const folder = join(store.dir, `undo-${encodeURIComponent(series)}`);
  return staging(store, { edits, side: "before", folder }, async () => {
    await begin();
    for (const [path, permissions] of plan.chmods) fs.chmodSync(onDisk(root, path), permissions);
    for (const { path, before } of edits) if (!before) fs.unlinkSync(onDisk(root, path));
    for (const path of plan.madeFolders) removeIfEmpty(onDisk(root, path));
    const again = [...plan.folderPermissions];
    for (const [path, mode] of again) fs.mkdirSync(onDisk(root, path), mode === undefined ? {} : mode | 0o700);
    for (const edit of edits) if (edit.before) putBack(root, onDisk(folder, edit.path), edit);
    for (const [path, mode] of again.reverse()) if (mode !== undefined) fs.chmodSync(onDisk(root, path), mode);
  });
}
