import { relative, resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import { fromRaw, rawBytes, toRaw } from "../workspace/git.ts";
import { existing } from "../workspace/paths.ts";
import { type Edit, editsBetween } from "../workspace/snapshots/edits.ts";
import { type Inventory, readInventory, wasBeside } from "../workspace/snapshots/inventory.ts";
import { pathsIn } from "../workspace/snapshots/listing.ts";
import { type NetWork, netWork } from "../workspace/snapshots/net-work.ts";
import { Store } from "../workspace/snapshots/store.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import { type Pinned, type PinnedGoal, recall, treeIn } from "./pinned.ts";
import { snapshotsIn } from "./run-folders.ts";
import { type Stretch, stretchesOf, writtenIn } from "./run-stretches.ts";
import { languageOf } from "./run-summary.ts";

/** The files that a diff leaves out, and that undo leaves alone. */
export interface LeftOut {
  /** Changed by the run, or perhaps so, but no snapshot has what they held before: ignored or secret files. */
  unseen: string[];
  /** Changed around the time when the run's process died in a command, by that command or by someone else. */
  unsure: string[];
  /** Changed by someone else while the run was unfinished, and not by the run. */
  others: string[];
}

/** What a run did to its workspace. */
export interface Work extends NetWork {
  store: Store;
  pinned: Pinned;
  leftOut: LeftOut;
  inventory: Inventory | undefined;
  firstTree: string | undefined;
  /** The workspace now, where the run was cut off and nobody has looked since. */
  lateTree: string | undefined;
}

export interface WorkOptions {
  /** Counts the `unsure` files as the run's. */
  unsure?: boolean | undefined;
}

function requireSnapshots(start: RecordOf<"start">): void {
  if (start.kind === "goal" || (start.kind === "workflow" && languageOf(start) === "yaml")) return;
  const what = start.kind === "workflow" ? "TypeScript workflow" : start.kind;
  const message = `Run ${start.runId} is a ${what}, which takes no snapshots. Only goals, flows and YAML workflows have a diff and can be undone.`;
  throw new UsageError("no_snapshots", message);
}

/** A write that was cut off took place if the file has the very content that it was to get. */
async function isWritten(store: Store, { writings, cutOff }: Stretch, { path, after }: Edit): Promise<boolean> {
  const hashes = writings.filter((writing) => toRaw(writing.path) === path).map((writing) => writing.after);
  if (hashes.length === 0 || !cutOff) return hashes.length > 0;
  return after !== undefined && hashes.includes(sha256(rawBytes(await store.git(["cat-file", "blob", after.id]))));
}

/** `mayLook` allows a snapshot of the workspace, which ends the last stretch of a run that was killed. */
export async function workOf(
  project: string,
  records: readonly JournalRecord[],
  { unsure: claimUnsure, mayLook }: WorkOptions & { mayLook: boolean },
): Promise<Work> {
  const start = records[0] as RecordOf<"start">;
  requireSnapshots(start);
  const { pinned, remembered, tree: lastTree } = recall(records);
  const root = existing(resolve(project, pinned.root ?? "."));
  const store = new Store(root ?? project, snapshotsIn(project));
  const inventory = readInventory(store, start.runId);

  const all = stretchesOf(records);
  const summaries = Object.values((pinned as Partial<PinnedGoal>).goal?.flow?.summaries ?? {});
  const own = [...remembered.logs, ...summaries].map((path) => relative(store.root, resolve(project, path)));
  const lateTree =
    root && mayLook && all.some(({ to }) => to === undefined)
      ? await openSnapshots(root, store.dir, { series: start.runId, leftOut: own }).take()
      : undefined;
  const stretches = all.flatMap(({ to = lateTree, ...stretch }) => (to ? { ...stretch, to } : []));
  const edits = await editsBetween(store, stretches);
  const firstTree = stretches[0]?.from ?? records.map(treeIn).find(Boolean);

  const stoodBeside = wasBeside(inventory, "files");
  const [revealed, unsure, others] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const history: (Edit & { own: boolean })[] = [];
  const met = new Set<string>();
  for (const [at, stretch] of stretches.entries()) {
    for (const edit of edits[at] ?? []) {
      const { path, before } = edit;
      const doubtful = stretch.open && stretch.cutOff && !claimUnsure;
      const own = (stretch.open && !doubtful) || (await isWritten(store, stretch, edit));
      // A file that only stopped being ignored is not new, and removing it would lose it.
      const isRevealed = !before && !met.has(path) && stoodBeside(path);
      if (isRevealed) revealed.add(path);
      else if (!own) (doubtful ? unsure : others).add(path);
      met.add(path);
      history.push({ ...edit, own: own && !isRevealed });
    }
  }

  const net = await netWork(store, history);
  const touched = new Set(history.filter(({ own }) => own).map(({ path }) => path));
  const unmet = writtenIn(records).filter((path) => !met.has(toRaw(path)));
  const held = new Set(lastTree ? await pathsIn(store, lastTree, unmet.map(toRaw)) : []);
  const unheld = unmet.filter((path) => !held.has(toRaw(path)));
  const leftOut = {
    unseen: [...unheld, ...[...revealed].map(fromRaw)],
    unsure: [...unsure].map(fromRaw),
    others: [...others].filter((path) => !touched.has(path)).map(fromRaw),
  };
  return { ...net, store, pinned, leftOut, inventory, firstTree, lateTree };
}
