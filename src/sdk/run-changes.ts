import { relative, resolve } from "node:path";
import { codeOf, messageOf, StorageError, UsageError, VeraError } from "../base/errors.ts";
import { namePaths } from "../harness/tree.ts";
import type { Journal } from "../journal/journal.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import { findRepository, fromRaw, rawBytes } from "../workspace/git.ts";
import { existing } from "../workspace/paths.ts";
import { quote } from "../workspace/programs.ts";
import { changes } from "../workspace/snapshots/compare.ts";
import { type Edit, treeOf } from "../workspace/snapshots/edits.ts";
import { foldersAbove } from "../workspace/snapshots/inventory.ts";
import { pathsIn } from "../workspace/snapshots/listing.ts";
import { planRestoration, type Restoration } from "../workspace/snapshots/restoration.ts";
import { restore } from "../workspace/snapshots/restore.ts";
import type { Store } from "../workspace/snapshots/store.ts";
import type { FileChange } from "../workspace/types.ts";
import { type Pinned, recall } from "./pinned.ts";
import { untrustedRun } from "./run-origin.ts";
import { atWorkIn, lateLook } from "./run-stretches.ts";
import { type LeftOut, type Work, type WorkOptions, workOf } from "./run-work.ts";

export interface DiffOptions extends WorkOptions {
  /** `apply`, the default, is for `git apply`. `read` only names binary files, and `none` leaves the patch empty. */
  patch?: "apply" | "read" | "none" | undefined;
}

/** What a run changed. Paths are relative to its workspace. */
export interface RunDiff extends LeftOut {
  runId: string;
  files: FileChange[];
  /** A unified diff, as bytes, since files need not be UTF-8. Its paths start at the top of the repository, as git's do. */
  patch: Buffer;
  /** Someone else changed the same lines of these. They have a diff for each of the run's turns at them. */
  tangled: string[];
}

export type UndoOptions = WorkOptions;

export interface Undone extends LeftOut {
  runId: string;
  /** Files that have their old content or permissions again. An empty folder ends in a slash. */
  restored: string[];
  /** Files that the run had made. */
  removed: string[];
  /** The run was unfinished, and can no longer be resumed. */
  cancelled: boolean;
}

const pathsOf = (edits: readonly { path: string }[]) => edits.map(({ path }) => fromRaw(path)).sort();
const tangledIn = ({ tangled }: Work) => tangled.flatMap((edits) => edits.slice(0, 1));

/** `git apply` takes paths from the top of the repository, and silently skips those that it finds to lie elsewhere. */
async function prefixOf({ store, pinned: { worktree } }: Work): Promise<string> {
  const { top, root } = worktree ?? { top: (await findRepository(store.root))?.top, root: store.root };
  return top && top !== root ? `${relative(top, root)}/` : "";
}

export async function diffRun(
  project: string,
  records: readonly JournalRecord[],
  { patch, ...options }: DiffOptions & { mayLook: boolean },
): Promise<RunDiff> {
  const work = await workOf(project, records, options);
  const { store } = work;
  const layers: Edit[][] = [[...work.edits]];
  for (const edits of work.tangled) {
    while (layers.length < edits.length) layers.push([]);
    for (const [at, edit] of edits.entries()) layers[at]?.push(edit);
  }

  const pairs = [];
  for (const layer of layers) {
    const [from, to] = await Promise.all([treeOf(store, layer, "before"), treeOf(store, layer, "after")]);
    pairs.push({ from, to });
  }
  const { runId } = records[0] as RecordOf<"start">;
  const found = await patchBetween(store, pairs, await prefixOf(work), patch);
  return { runId, ...found, tangled: pathsOf(tangledIn(work)), ...work.leftOut };
}

/** The changes of each pair of trees, one after the other. */
export async function patchBetween(
  store: Store,
  pairs: readonly { from: string; to: string }[],
  prefix: string,
  patch: DiffOptions["patch"] = "apply",
): Promise<Pick<RunDiff, "files" | "patch">> {
  const format = [`--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`, patch === "apply" ? "--binary" : "--patch"];
  const files: FileChange[] = [];
  const pieces: Buffer[] = [];
  for (const { from, to } of pairs) {
    const args = ["diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", ...format, from, to];
    const writing = patch !== "none" && store.git(args, { onOutput: (raw) => pieces.push(rawBytes(raw)) });
    const [found] = await Promise.all([changes(store, from, to), writing]);
    for (const change of found) files.push(change);
  }
  return { files, patch: Buffer.concat(pieces) };
}

function requireUndoable(project: string, runId: string, { root = ".", worktree }: Pinned): void {
  if (worktree) {
    const folder = existing(worktree.top) ? `\n  git worktree remove --force ${quote(worktree.top)}` : "";
    const message = `Run ${runId} worked in a worktree, and changed none of your files. To drop its work, delete its branch:${folder}\n  git branch -D ${worktree.branch}`;
    throw new UsageError("worktree_run", message);
  }
  if (!existing(resolve(project, root)))
    throw new UsageError("bad_workspace", `The workspace of run ${runId}, ${resolve(project, root)}, is gone.`);
}

function changedSince(runId: string, paths: readonly string[], { unsure }: LeftOut): VeraError {
  const files = paths.map((path) => ({ path }));
  const hint = paths.some((path) => unsure.includes(path))
    ? "The command that was running when the run's process died may have done it. If so, add --unsure."
    : `Set those changes aside, or take the run's out by hand: \`vera diff ${runId}\` shows them.`;
  const message = `Nothing was undone, as these have changed since the run left them: ${namePaths(files, 50)}. ${hint}`;
  return new VeraError("changed_since", message);
}

/** A folder is named only where none of the files speaks for it. */
function outcomeOf({ edits, chmods, madeFolders, lostFolders }: Restoration): Pick<Undone, "restored" | "removed"> {
  const implied = new Set(edits.flatMap(({ path }) => foldersAbove(path)));
  const folders = (paths: string[]) => paths.filter((path) => !implied.has(path)).map((path) => ({ path: `${path}/` }));
  return {
    restored: pathsOf([
      ...edits.filter(({ before }) => before),
      ...chmods.map(([path]) => ({ path })),
      ...folders(lostFolders.map(([path]) => path)),
    ]),
    removed: pathsOf([...edits.filter(({ before }) => !before), ...folders(madeFolders)]),
  };
}

/** The caller holds the run. `cancel` ends it if it is unfinished, and says whether it was. */
export async function undoRun(
  project: string,
  journal: Journal,
  { cancel, ...options }: UndoOptions & { cancel(): boolean },
): Promise<Undone> {
  const { runId, past, history } = journal;
  if (!history.trusted) throw untrustedRun(runId);
  requireUndoable(project, runId, recall(past).pinned);
  const work = await workOf(project, past, { ...options, mayLook: true });
  const { store, firstTree, inventory, leftOut, lateTree } = work;
  const first = new Set(firstTree ? await pathsIn(store, firstTree) : []);
  const plan = await planRestoration(store.root, work.edits, { first, inventory, atWork: atWorkIn(past) });
  const changed = pathsOf([...plan.conflicts.map((path) => ({ path })), ...tangledIn(work)]);
  if (changed.length > 0) throw changedSince(runId, changed, leftOut);

  const { restored, removed } = outcomeOf(plan);
  let cancelled = false;
  const begin = async () => {
    if (restored.length + removed.length === 0) return;
    // On record before any file changes, so that no crash leaves a run that resumes without its work.
    if (lateTree) journal.append({ type: "mark", key: "workspace", kind: lateLook, data: { tree: lateTree } });
    cancelled = cancel();
    await journal.writer.flush();
  };
  await restore(store, runId, plan, begin).catch((cause) => {
    if (cause instanceof VeraError || !codeOf(cause)) throw cause;
    const message = `Undo stopped part-way: ${messageOf(cause)}. Nothing is lost. Fix that, and run it again.`;
    throw new StorageError("undo_failed", message, { cause });
  });
  if (history.stop && restored.length + removed.length > 0) journal.append({ ...history.stop, reason: "undone" });
  return { runId, restored, removed, cancelled, ...leftOut };
}
