import { items } from "../git.ts";
import type { Store } from "./store.ts";

/** What a tree holds. Each item is `<mode> <type> <id>\t<path>`, and paths are raw. */

/** With more, matching each entry against them costs more than listing the whole tree. */
const mostPathspecs = 50;

const pathOf = (item: string) => item.slice(53);
const isFile = (item: string) => !item.startsWith("04");
const isPlain = (path: string) => !/(^|\/)\.{0,2}(\/|$)|[^ -~]/.test(path);

/** The items of the files and folders of a tree. With `among`, any others may be left out. */
async function list(store: Store, tree: string, among?: readonly string[]): Promise<string[]> {
  if (among?.length === 0) return [];
  const few = among && among.length <= mostPathspecs && among.every(isPlain) ? among : [];
  return items(await store.ask(["--literal-pathspecs", "ls-tree", "-r", "-t", "-z", tree, "--", ...few]));
}

export const pathsIn = async (store: Store, tree: string, among?: readonly string[]): Promise<string[]> =>
  (await list(store, tree, among)).map(pathOf);

export const fileItemsIn = async (store: Store, tree: string, among?: readonly string[]): Promise<string[]> =>
  (await list(store, tree, among)).filter(isFile);

export const filesIn = async (store: Store, tree: string, among?: readonly string[]): Promise<string[]> =>
  (await fileItemsIn(store, tree, among)).map(pathOf);
