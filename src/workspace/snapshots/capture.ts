import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { sha256 } from "../../base/text.ts";
import { items } from "../git.ts";
import { isPlainNpmrc, isSecretPath } from "../secret-files.ts";
import { onDisk } from "./inventory.ts";
import type { Store } from "./store.ts";

/** What belongs in a tree: each file that `rules` do not ignore, and each tracked one. Paths are raw. */
export interface Selection {
  rules: string;
  tracked: ReadonlySet<string>;
  /** Changes with `tracked`. */
  trackedId: string;
}

/** What the last capture left, which saves work if the index is still the same. */
export interface Capture {
  tree: string;
  /** The shared index that held the tree, and its state then. */
  index: string;
  indexId: string;
  /** Tracked files that are not in the tree. If ignored, nothing else would notice their return. */
  absent: string[];
}

/** From this many new files on, one pack is much quicker to write than a file for each. */
const packFrom = 500;
/** Git's time to write a pack this way grows with the square of its files. */
const packUpTo = 10_000;
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const indexPrefix = "index-";
/** A worktree has an index of its own, which would otherwise outlive it. */
const mostIndexes = 8;

const lines = (paths: readonly string[]) => paths.map((path) => `${path}\0`).join("");

export function fileId(path: string): string {
  const stat = fs.statSync(path, { bigint: true, throwIfNoEntry: false });
  return `${path}:${stat?.ino}:${stat?.size}:${stat?.mtimeNs}`;
}

/** A readable file or a link, and no secret. */
function storable(root: string, path: string): boolean {
  const file = onDisk(root, path);
  try {
    const stat = fs.lstatSync(file);
    if (stat.isFile()) fs.accessSync(file, fs.constants.R_OK);
    return (stat.isFile() || stat.isSymbolicLink()) && (!isSecretPath(path) || isPlainNpmrc(file));
  } catch {
    return false;
  }
}

/** Tells whether a path, or a folder above it, passes a test. Each folder is tested once. */
function underAny(test: (folder: string) => boolean): (path: string) => boolean {
  const known = new Map([[".", false]]);
  return function under(path): boolean {
    const folder = dirname(path);
    if (!known.has(folder)) known.set(folder, under(folder) || test(folder));
    return known.get(folder) === true;
  };
}

/** Build output and virtual environments that their name alone does not give away. */
function isGenerated(root: string, folder: string): boolean {
  const signs = basename(folder) === "target" ? ["CACHEDIR.TAG", "../Cargo.toml", "../pom.xml"] : ["pyvenv.cfg"];
  return signs.some((sign) => fs.existsSync(onDisk(root, join(folder, sign))));
}

/** Copies a shared index with its time, by which git knows which files changed too recently to trust their size. */
function borrow(shared: string, index: string): boolean {
  try {
    const seconds = Math.floor(fs.statSync(shared).mtimeMs / 1000);
    fs.copyFileSync(shared, index);
    fs.utimesSync(index, seconds, seconds);
    return true;
  } catch {
    return false;
  }
}

/** False if the shared index no longer holds the capture's tree. */
export const borrowIndexOf = ({ index, indexId }: Capture, copy: string): boolean =>
  fileId(index) === indexId && borrow(index, copy) && fileId(index) === indexId;

/** Before 2.37, `update-index` would write a pack for each file. */
async function canPack(store: Store): Promise<boolean> {
  const [major = 0, minor = 0] = (await store.ask(["version"])).match(/\d+/g)?.map(Number) ?? [];
  return major > 2 || minor >= 37;
}

/** Brings `index` up to date with the workspace. `reselect` also drops what the selection no longer holds. */
async function update(
  store: Store,
  { index, rulesFile }: { index: string; rulesFile: string },
  { tracked, absent, reselect }: { tracked: ReadonlySet<string>; absent: string[] | undefined; reselect: boolean },
): Promise<{ changed: boolean; absent: string[] }> {
  const { root } = store;
  const list = async (...args: string[]) => items(await store.git([...args, "-z"], { index }));
  const select = (...args: string[]) => list("ls-files", ...args, `--exclude-from=${rulesFile}`);
  const edit = (input: string, ...args: string[]) => input && store.git(args, { index, input });

  let [untracked, touched, ignored, held] = await Promise.all([
    select("-o"),
    list("diff-files", "--name-only"),
    reselect ? select("-c", "-i") : [],
    absent ? undefined : list("ls-files").then((paths) => new Set(paths)),
  ]);
  absent ??= [...tracked].filter((path) => !held?.has(path));

  // Git lists a nested repository as `folder/`, and looks inside only once the index has an entry there.
  const generated = underAny((folder) => isGenerated(root, folder));
  const openers = new Set<string>();
  for (;;) {
    const closed = untracked.filter((path) => path.endsWith("/") && !generated(path) && !openers.has(`${path}.vera`));
    if (closed.length === 0) break;
    for (const folder of closed) openers.add(`${folder}.vera`);
    const entries = closed.map((folder) => `100644 ${emptyBlob}\t${folder}.vera`);
    await edit(lines(entries), "update-index", "-z", "--index-info");
    untracked = await select("-o");
  }

  const linked = underAny((folder) => {
    return fs.lstatSync(onDisk(root, folder), { throwIfNoEntry: false })?.isDirectory() !== true;
  });
  const unwanted = new Set(ignored.filter((path) => !tracked.has(path)));
  const wanted = [...touched, ...absent, ...untracked.filter((path) => tracked.has(path) || !generated(path))];
  const added = new Set(wanted);
  for (const path of added) if (unwanted.has(path) || linked(path) || !storable(root, path)) added.delete(path);
  const removed = [...touched.filter((path) => !added.has(path)), ...unwanted, ...openers];

  await edit(lines(removed), "update-index", "--force-remove", "-z", "--stdin");
  const packing = added.size >= packFrom && (await canPack(store)) ? ["-c", "core.bigFileThreshold=1"] : [];
  const sorted = [...added].sort();
  for (let start = 0; start < sorted.length; start += packUpTo) {
    const batch = lines(sorted.slice(start, start + packUpTo));
    await edit(batch, ...packing, "update-index", "--add", "--remove", "--replace", "-z", "--stdin");
  }

  const missing = [...absent, ...removed].filter((path) => tracked.has(path) && !added.has(path));
  return { changed: added.size + removed.length > 0, absent: missing };
}

/**
 * Writes the workspace as a tree. The shared index only saves reading unchanged files. It is named for the selection
 * that it was built by, so the tree never depends on which process wrote it, or when; and for the folder, since to a
 * worktree's index every file of the checkout would look changed.
 */
export async function capture(store: Store, selection: Selection, last: Capture | undefined): Promise<Capture> {
  const own = join(store.dir, `${indexPrefix}${sha256(store.root).slice(0, 8)}-`);
  const shared = own + sha256(selection.trackedId + selection.rules).slice(0, 16);
  const files = { index: store.temporary(), rulesFile: store.temporary() };
  try {
    fs.writeFileSync(files.rulesFile, selection.rules, "latin1");
    const indexId = fileId(shared);
    const reselect = !borrow(shared, files.index);
    const known = !reselect && last?.indexId === indexId && fileId(shared) === indexId ? last : undefined;
    const others = reselect ? sharedIndexes(store) : [];
    const earlier = others.filter((other) => other.startsWith(own));
    earlier.some((other) => borrow(other, files.index));

    const { changed, absent } = await update(store, files, { ...selection, absent: known?.absent, reselect });
    if (known && !changed) return known;
    const tree = (await store.git(["write-tree"], files)).trim();
    const written = fileId(files.index).replace(files.index, () => shared);
    if (fs.existsSync(files.index)) fs.renameSync(files.index, shared);
    for (const other of [...earlier, ...others.slice(mostIndexes - 1)])
      if (other !== shared) fs.rmSync(other, { force: true });
    return { tree, index: shared, indexId: written, absent };
  } finally {
    for (const file of Object.values(files)) fs.rmSync(file, { force: true });
  }
}

const timeOf = (file: string) => fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** The newest first. */
export const sharedIndexes = ({ dir }: Store): string[] =>
  fs
    .readdirSync(dir)
    .filter((name) => name.startsWith(indexPrefix))
    .map((name) => join(dir, name))
    .sort((a, b) => timeOf(b) - timeOf(a));
