import { recent } from "../../base/recent.ts";
import type { Snapshots, TreeFile } from "../../workspace/types.ts";

/** Manifests, scripts and sources are far smaller. A larger file is compared and restored whole. */
const longestText = 4 * 1024 * 1024;

/** The files of one tree. */
export interface TreeFiles {
  byPath: ReadonlyMap<string, TreeFile>;
  /** Undefined for a link, and for a file that is missing, binary or very large. */
  text(path: string): Promise<string | undefined>;
  /** Whether there is a file or a folder at the path. */
  holds(path: string): boolean;
}

export const isLink = (file: TreeFile | undefined): boolean => file?.mode === "120000";

/** The paths whose files differ between two trees. */
export function differingPaths({ byPath: original }: TreeFiles, { byPath: current }: TreeFiles): string[] {
  const paths: string[] = [];
  if (original === current) return paths;
  let shared = 0;
  for (const before of original.values()) {
    const after = current.get(before.path);
    if (after) shared++;
    if (before.id !== after?.id || before.mode !== after.mode) paths.push(before.path);
  }
  if (shared < current.size) for (const path of current.keys()) if (!original.has(path)) paths.push(path);
  return paths;
}

/** The contents of files, and the targets of links, by id. */
export function textsOf(snapshots: Snapshots, files: readonly (TreeFile | undefined)[]): Promise<Map<string, string>> {
  return snapshots.texts([...new Set(files.flatMap((file) => file?.id ?? []))], longestText);
}

/** Every check of a run is held to the same original, and often on the same tree as the one before. */
const opened = new WeakMap<Snapshots, ReturnType<typeof recent<TreeFiles>>>();

export function openTree(snapshots: Snapshots, tree: string): Promise<TreeFiles> {
  const known = opened.get(snapshots) ?? recent(2);
  opened.set(snapshots, known);
  return known(tree, () => readTree(snapshots, tree));
}

function foldersOf(paths: Iterable<string>): Set<string> {
  const folders = new Set(["."]);
  for (const path of paths) {
    let end = path.lastIndexOf("/");
    for (; end > 0 && !folders.has(path.slice(0, end)); end = path.lastIndexOf("/", end - 1)) {
      folders.add(path.slice(0, end));
    }
  }
  return folders;
}

async function readTree(snapshots: Snapshots, tree: string): Promise<TreeFiles> {
  const byPath = new Map<string, TreeFile>();
  for (const file of await snapshots.entries(tree)) byPath.set(file.path, file);
  let folders: Set<string> | undefined;
  return {
    byPath,
    holds(path) {
      folders ??= foldersOf(byPath.keys());
      return byPath.has(path) || folders.has(path);
    },
    async text(path) {
      const file = byPath.get(path);
      return file && !isLink(file) ? (await textsOf(snapshots, [file])).get(file.id) : undefined;
    },
  };
}
