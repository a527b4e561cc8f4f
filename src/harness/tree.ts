import type { Scope } from "../journal/scope.ts";
import type { FileChange } from "../workspace/types.ts";
import type { Harness } from "./harness.ts";

/** The workspace at one moment. */
export interface Look {
  tree: string;
  era: string;
}

export function look(scope: Scope, key: string, { snapshots, era }: Pick<Harness, "snapshots" | "era">): Promise<Look> {
  return scope.effect(key, "tree", async () => ({ tree: await snapshots.take(), era }));
}

export async function changesBetween(scope: Scope, key: string, { snapshots }: Harness, from: string, to: string) {
  return from === to ? [] : scope.effect<FileChange[]>(key, "changes", () => snapshots.changes(from, to));
}

/** Changes that the tools made and no diff shows. */
export async function unseenChanges(
  scope: Scope,
  { snapshots }: Harness,
  tree: string,
  written: readonly string[],
): Promise<FileChange[]> {
  const paths =
    written.length > 0 ? await scope.effect("unseen", "paths", () => snapshots.leavesOut(tree, written)) : [];
  return paths.map((path) => ({ path, status: "modified", lines: null, unseen: true }));
}

/** A few paths, and how many more there are. */
export function namePaths(changes: readonly { path: string }[], most = 10): string {
  const names = changes.slice(0, most).map(({ path }) => path);
  return names.join(", ") + (changes.length > most ? `, and ${changes.length - most} more` : "");
}
