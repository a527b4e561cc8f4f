import { randomUUID } from "node:crypto";
import { namePaths } from "../harness/tree.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import type { Snapshots } from "../workspace/types.ts";
import type { Casting } from "./casting.ts";
import type { Drift } from "./pinned.ts";
import { snapshotsIn } from "./run-folders.ts";

export function snapshotsOf({ workspace, setup }: Casting, runId: string, leftOut: readonly string[]): Snapshots {
  const snapshots = openSnapshots(workspace.root, snapshotsIn(setup.dir), { series: runId, leftOut });
  const { station } = setup;
  if (!station) return snapshots;
  const take = async () => {
    const tree = await snapshots.take();
    await station.keepTree(tree);
    return tree;
  };
  return { ...snapshots, take };
}

/** How the workspace differs from the tree that a run last saw. */
export async function driftSince(tree: string | undefined, snapshots: Snapshots): Promise<Drift | undefined> {
  const now = tree && (await snapshots.take());
  if (!tree || !now || now === tree) return undefined;
  const known = await snapshots.has(tree);
  const paths = known ? namePaths(await snapshots.changes(tree, now), 30) : "any of them, as this is another checkout";
  return { era: randomUUID(), paths, tree: now };
}
