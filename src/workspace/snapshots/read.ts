import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { fromRaw, items, toRaw } from "../git.ts";
import type { TreeFile, WrittenFile } from "../types.ts";
import { borrowIndexOf, type Capture } from "./capture.ts";
import { fileItemsIn } from "./listing.ts";
import { stampOf } from "./series.ts";
import type { Store } from "./store.ts";

export async function entries(store: Store, tree: string): Promise<TreeFile[]> {
  return (await fileItemsIn(store, tree)).map((item) => ({
    mode: item.slice(0, 6) as TreeFile["mode"],
    id: item.slice(12, 52),
    path: fromRaw(item.slice(53)),
  }));
}

export async function texts(store: Store, ids: readonly string[], limit: number): Promise<Map<string, string>> {
  const found = new Map<string, string>();
  const ask = async (option: string, some: readonly string[]) =>
    some.length > 0 ? store.git(["cat-file", option], { input: `${some.join("\n")}\n` }) : "";
  const sizes = (await ask("--batch-check=%(objectsize)", ids)).split("\n").map(Number);
  const small = ids.map((id, at) => ({ id, size: sizes[at] ?? Number.NaN })).filter(({ size }) => size <= limit);
  const output = await ask(
    "--batch",
    small.map(({ id }) => id),
  );
  let end = -1;
  for (const { id, size } of small) {
    const start = output.indexOf("\n", end + 1) + 1;
    end = start + size;
    const raw = output.slice(start, end);
    const text = fromRaw(raw);
    if (!raw.includes("\0") && toRaw(text) === raw) found.set(id, text);
  }
  return found;
}

export async function withIndex<T>(store: Store, action: (index: string) => Promise<T>): Promise<T> {
  const index = store.temporary();
  return action(index).finally(() => rmSync(index, { force: true }));
}

/** Everything goes through git, which never writes through a link. */
export function extract(store: Store, files: readonly (TreeFile | WrittenFile)[], folder: string): Promise<void> {
  return withIndex(store, async (index) => {
    let input = "";
    for (const file of files) {
      const id =
        "id" in file ? file.id : await store.git(["hash-object", "-w", "--stdin"], { input: toRaw(file.text) });
      input += `${file.mode} ${id.trim()}\t${toRaw(file.path)}\0`;
    }
    await store.git(["update-index", "-z", "--index-info"], { index, input });
    await store.git(["checkout-index", "--all"], { index, cwd: folder });
  });
}

export function strays(store: Store, tree: string, last: Capture | undefined): Promise<string[]> {
  return withIndex(store, async (index) => {
    if (last?.tree !== tree || !borrowIndexOf(last, index)) await store.git(["read-tree", tree], { index });
    return items(fromRaw(await store.git(["ls-files", "-z", "--others", "--directory"], { index })));
  });
}

export function noteTaken(store: Store, series: string, tree: string): void {
  try {
    mkdirSync(join(store.dir, "taken"), { recursive: true });
    writeFileSync(stampOf(store.dir, series, tree), "", { flag: "wx" });
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  }
}

export const takenAt = (store: Store, series: string, tree: string): number | undefined =>
  statSync(stampOf(store.dir, series, tree), { throwIfNoEntry: false })?.mtimeMs;
