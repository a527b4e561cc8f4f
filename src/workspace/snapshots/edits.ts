import { mkdirSync, rmSync } from "node:fs";
import { StorageError } from "../../base/errors.ts";
import type { Store } from "./store.ts";

/** A file or link as a tree holds it. */
export interface Entry {
  mode: string;
  id: string;
}

/** One path that differs between two trees. The path is raw, and a side on which it does not exist is undefined. */
export interface Edit {
  path: string;
  before: Entry | undefined;
  after: Entry | undefined;
}

export type Side = "before" | "after";

export const modes = { file: "100644", executable: "100755", link: "120000" } as const;

export const same = (a: Entry | undefined, b: Entry | undefined): boolean => a?.mode === b?.mode && a?.id === b?.id;

const entryOf = (mode = "", id = ""): Entry | undefined => (Number(mode) === 0 ? undefined : { mode, id });

/** The edits between each pair of trees, from one git process however many pairs there are. */
export async function editsBetween(store: Store, pairs: readonly { from: string; to: string }[]): Promise<Edit[][]> {
  const input = pairs.map(({ from, to }) => `${from} ${to}\n`).join("");
  const output = input && (await store.git(["diff-tree", "--stdin", "-r", "-z", "--no-renames"], { input }));
  const found: Edit[][] = [];
  for (const [, oldMode, newMode, oldId, newId, path] of output.matchAll(
    /\w+ \w+\n|:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/gy,
  )) {
    if (path === undefined) found.push([]);
    else found.at(-1)?.push({ path, before: entryOf(oldMode, oldId), after: entryOf(newMode, newId) });
  }
  if (found.length === pairs.length) return found;
  const message = `This run's snapshots are not in ${store.dir}. Copy that folder along with the run's.`;
  throw new StorageError("snapshots_missing", message);
}

async function withIndex<T>(store: Store, edits: readonly Edit[], side: Side, use: (index: string) => Promise<T>) {
  const index = store.temporary();
  const lines = edits.map(({ path, [side]: entry }) => (entry ? `${entry.mode} ${entry.id}\t${path}\0` : ""));
  try {
    await store.git(["update-index", "-z", "--index-info"], { index, input: lines.join("") });
    return await use(index);
  } finally {
    rmSync(index, { force: true });
  }
}

/** A tree that holds one side of `edits`, and nothing else. */
export const treeOf = (store: Store, edits: readonly Edit[], side: Side): Promise<string> =>
  withIndex(store, edits, side, async (index) => (await store.git(["write-tree"], { index })).trim());

/** Writes one side of `edits` into `folder`, byte for byte, for as long as `use` takes. What a crash left there goes. */
export async function staging<T>(
  store: Store,
  { edits, side, folder }: { edits: readonly Edit[]; side: Side; folder: string },
  use: () => T | Promise<T>,
): Promise<T> {
  const clear = () => rmSync(folder, { recursive: true, force: true });
  clear();
  mkdirSync(folder, { mode: 0o700 });
  try {
    await withIndex(store, edits, side, (index) => store.git(["checkout-index", "--all"], { index, cwd: folder }));
    return await use();
  } finally {
    clear();
  }
}
