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

/** The contents of files, and the targets of links, by id. */
export function textsOf(snapshots: Snapshots, files: readonly (TreeFile | undefined)[]): Promise<Map<string, string>> {
  return snapshots.texts([...new Set(files.flatMap((file) => file?.id ?? []))], longestText);
}

export async function openTree(snapshots: Snapshots, tree: string): Promise<TreeFiles> {
  const byPath = new Map((await snapshots.entries(tree)).map((file) => [file.path, file]));
  const folders = new Set(["."]);
  for (const path of byPath.keys()) {
    let end = path.lastIndexOf("/");
    for (; end > 0 && !folders.has(path.slice(0, end)); end = path.lastIndexOf("/", end - 1)) {
      folders.add(path.slice(0, end));
    }
  }
  return {
    byPath,
    holds: (path) => byPath.has(path) || folders.has(path),
    async text(path) {
      const file = byPath.get(path);
      return file && !isLink(file) ? (await textsOf(snapshots, [file])).get(file.id) : undefined;
    },
  };
}
