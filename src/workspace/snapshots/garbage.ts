import { closeSync, existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { takeLock } from "../../journal/run-lock.ts";
import { sharedIndexes } from "./capture.ts";
import { listedTrees, lockOf, seriesListedIn } from "./series.ts";
import type { Store } from "./store.ts";

export interface Garbage {
  objects: number;
  /** Files that hold nothing that is needed, or nothing that is not in another now. They are to go in this order. */
  files: string[];
  /** How many of their bytes live on in a new pack. */
  keptBytes: number;
}

export interface Needs {
  /** Objects to keep with all that they hold. Ids of anything else do no harm. */
  ids: Iterable<string>;
  /** Tells the series whose listed trees do not count. */
  isOver(series: string): boolean;
}

/** Each of these takes 70 ms. A snapshot holds the lock only while it is being taken. */
const lockTries = 40;
/** A pack ends in its checksum. */
const trailerBytes = 20;

const linesOf = (text: string) => text.split("\n").filter(Boolean);
const namesIn = (folder: string) => (existsSync(folder) ? readdirSync(folder) : []);

/** Runs `work` while nobody writes objects. Undefined if somebody did all along. */
export async function aloneIn<T>({ dir }: Store, work: () => Promise<T>): Promise<T | undefined> {
  for (let tried = 0; tried < lockTries; tried++) {
    const lock = await takeLock(lockOf(dir));
    if (lock !== undefined) return work().finally(() => closeSync(lock));
  }
  return undefined;
}

async function reachable(store: Store, { ids, isOver }: Needs): Promise<Set<string>> {
  const series = namesIn(store.dir).flatMap((name) => seriesListedIn(name) ?? []);
  const roots = new Set([...ids, ...series.flatMap((name) => (isOver(name) ? [] : listedTrees(store.dir, name)))]);
  const input = [...roots].map((id) => `${id}\n`).join("");
  const types = await store.git(["cat-file", "--batch-check=%(objectname)"], { input });
  const present = linesOf(types).filter((line) => !line.endsWith(" missing"));
  if (present.length === 0) return new Set();
  const walk = ["rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--stdin"];
  return new Set(linesOf(await store.git(walk, { input: `${present.join("\n")}\n` })));
}

function looseObjects(objects: string): { id: string; file: string }[] {
  return namesIn(objects)
    .filter((folder) => /^[0-9a-f]{2}$/.test(folder))
    .flatMap((folder) =>
      namesIn(join(objects, folder)).map((name) => ({ id: folder + name, file: join(objects, folder, name) })),
    );
}

async function packedObjects(store: Store, pack: string): Promise<{ id: string; bytes: number }[]> {
  const listing = await store.git(["show-index"], { input: readFileSync(`${pack}.idx`, "latin1") });
  const entries = linesOf(listing)
    .map((line) => line.split(" "))
    .map(([offset, id = ""]) => ({ id, offset: Number(offset) }))
    .sort((a, b) => a.offset - b.offset);
  const end = statSync(`${pack}.pack`).size - trailerBytes;
  return entries.map(({ id, offset }, at) => ({ id, bytes: (entries[at + 1]?.offset ?? end) - offset }));
}

/**
 * Finds what nothing needs, and deletes nothing. With `repack`, the needed objects of packs that are to go are first
 * written to a new one, so that the directory is whole however few of the files are then removed. Call it `aloneIn`.
 */
export async function findGarbage(store: Store, needs: Needs, { repack }: { repack: boolean }): Promise<Garbage> {
  const needed = await reachable(store, needs);
  const folder = join(store.dir, "objects", "pack");
  const loose = looseObjects(join(store.dir, "objects")).filter(({ id }) => !needed.has(id));
  const garbage: Garbage = { objects: loose.length, files: loose.map(({ file }) => file), keptBytes: 0 };
  const [rescued, names] = [new Set<string>(), namesIn(folder)];
  const paths = names.map((name) => join(folder, name)).sort();
  const packs = Map.groupBy(paths, (path) => path.replace(/\.\w+$/, ""));
  for (const [pack, files] of packs) {
    // Git reads no pack that lacks its index, which it writes last, and which is removed first.
    const held = existsSync(`${pack}.idx`) && existsSync(`${pack}.pack`) ? await packedObjects(store, pack) : [];
    const kept = held.filter(({ id }) => needed.has(id));
    if (held.length > 0 && kept.length === held.length) continue;
    for (const { id, bytes } of kept) if (!rescued.has(id) && rescued.add(id)) garbage.keptBytes += bytes;
    garbage.objects += held.length - kept.length;
    garbage.files.push(...files);
  }
  if (repack && rescued.size > 0) {
    const input = `${[...rescued].join("\n")}\n`;
    const made = (await store.git(["pack-objects", "--quiet", "--window=0", join(folder, "pack")], { input })).trim();
    // After a crash, half of this very pack may have been there.
    garbage.files = garbage.files.filter((file) => !file.includes(made));
  }
  // An index vouches for objects without looking for them, so it must not outlive any.
  if (garbage.objects > 0) garbage.files = [...sharedIndexes(store), ...garbage.files];
  return garbage;
}
