import { existsSync, mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { codeOf, messageOf, UsageError } from "../../base/errors.ts";
import { storageFailure, syncFolder } from "../../journal/durable-files.ts";
import type { FileStore } from "../../journal/file-store.ts";
import { GitFailure } from "../../workspace/git.ts";
import { existing } from "../../workspace/paths.ts";
import { aloneIn, findGarbage } from "../../workspace/snapshots/garbage.ts";
import { filesOf, seriesListedIn } from "../../workspace/snapshots/series.ts";
import { Store } from "../../workspace/snapshots/store.ts";
import { readSign, signpost, snapshotsIn, storeIn } from "../run-folders.ts";
import { requireKnown } from "../setup.ts";
import { inUse, type KeptRun, type StoredRun, survey, whyKept } from "./survey.ts";
import { Sweeper, statsUnder } from "./sweeper.ts";

export interface PruneOptions {
  /** How long ago a run's last record must be. 30 days by default. */
  olderThanMs?: number | undefined;
  /** Remove old sessions too. */
  sessions?: boolean | undefined;
  /** Only say what would be removed. */
  dryRun?: boolean | undefined;
}

export interface Pruned {
  dryRun: boolean;
  removed: Pick<StoredRun, "runId" | "kind" | "status" | "title">[];
  kept: KeptRun[];
  /** The evals whose transcripts were removed. */
  evals: string[];
  /** How many of the snapshots' objects were. */
  objects: number;
  freedBytes: number;
  /** What was left undone, and why. */
  notices: string[];
}

interface Job {
  root: string;
  env: NodeJS.ProcessEnv;
  store: FileStore;
  sweeper: Sweeper;
}

const thirtyDays = 30 * 24 * 60 * 60 * 1000;

/** A run's folder is moved here in one step, and stays until all else of the run is gone. */
const binOf = ({ sweeper }: Job) => join(sweeper.top, "runs", ".pruned");

const hasFolder = ({ sweeper }: Job, runId: string) => existsSync(join(sweeper.top, "runs", runId));

export async function prune(root: string, env: NodeJS.ProcessEnv, options: PruneOptions): Promise<Pruned> {
  requireKnown(options, ["olderThanMs", "sessions", "dryRun"]);
  const { olderThanMs = thirtyDays, sessions = false, dryRun = false } = options;
  if (typeof olderThanMs !== "number" || !(olderThanMs >= 0))
    throw new UsageError("bad_option", "`olderThanMs` must be a number, 0 or more.");
  const job = { root, env, store: storeIn(root, env), sweeper: new Sweeper(dirname(snapshotsIn(root)), dryRun) };
  const cutOff = Date.now() - olderThanMs;
  try {
    const linked = [join(job.sweeper.top, "runs"), binOf(job)].find(
      (path) => existing(path) && !job.sweeper.owns(path),
    );
    if (linked) throw new UsageError("bad_workspace", `${linked} is a link, and pruning follows none.`);
    const lost = leftovers(job);
    forget(job, new Map(lost.map((runId) => [runId, []])));
    const { removed, kept, remaining } = await removeRuns(job, cutOff, sessions);
    forget(job, new Map(removed.map(({ runId, ids }) => [runId, ids])));
    const evals = removeEvals(job, cutOff);
    const objects = kept.some(({ reason }) => reason === "damaged")
      ? "a journal cannot be read, so what it needs is not known. Restore it, or delete its run's folder"
      : await removeObjects(job, remaining, new Set([...lost, ...removed.map(({ runId }) => runId)]));
    return {
      dryRun,
      removed: removed.map(({ runId, kind, status, title }) => ({ runId, kind, status, title })),
      kept,
      evals,
      objects: typeof objects === "number" ? objects : 0,
      freedBytes: job.sweeper.bytes,
      notices: typeof objects === "string" ? [`No snapshot object is deleted: ${objects}.`] : [],
    };
  } catch (error) {
    throw storageFailure(job.sweeper.top, error);
  }
}

/** The runs that a crash left in the bin, and those whose folders were deleted by hand. */
function leftovers(job: Job): string[] {
  const { root, sweeper } = job;
  // A run in an application's own store has snapshots here and no folder, but it has no sign either.
  const deleted = sweeper
    .namesIn(snapshotsIn(root))
    .flatMap((name) => seriesListedIn(name) ?? [])
    .filter((runId) => !hasFolder(job, runId) && isSignedHere(job, runId));
  return [...sweeper.namesIn(binOf(job)), ...deleted];
}

async function removeRuns(job: Job, cutOff: number, sessions: boolean) {
  const { runs, damaged } = await survey(job.store);
  const [removed, kept]: [StoredRun[], KeptRun[]] = [[], [...damaged]];
  const mayGoOn = new Set([...damaged, ...runs.filter(({ resumable }) => resumable)].map(({ runId }) => runId));
  const awaiters = new Map<string, string[]>();
  for (const { runId, awaited } of runs) for (const child of awaited) awaiters.getOrInsert(child, []).push(runId);
  const wantedBy = ({ runId, parentRunId }: StoredRun) =>
    [parentRunId, ...(awaiters.get(runId) ?? [])].find((other) => other && mayGoOn.has(other));

  const remaining: StoredRun[] = [];
  for (const run of runs) {
    const why = whyKept(run, { cutOff, sessions, wantedBy }) ?? ((await takeOut(job, run)) ? undefined : inUse);
    if (why) kept.push({ runId: run.runId, ...why });
    else mayGoOn.delete(run.runId);
    (why ? remaining : removed).push(run);
  }
  // No power cut may bring back a run whose snapshots are gone.
  if (removed.length > 0 && !job.sweeper.dryRun) await syncFolder(join(job.sweeper.top, "runs"));
  return { removed, kept, remaining };
}

/** Moves a run to the bin under its own lock. False if it has been taken up since it was surveyed. */
async function takeOut(job: Job, { runId, records }: StoredRun): Promise<boolean> {
  const folder = job.store.folderOf(runId);
  if (job.sweeper.dryRun) {
    job.sweeper.remove(folder);
    return true;
  }
  const taken = await job.store.open(runId).catch((error) => {
    if (codeOf(error) !== "run_locked" && codeOf(error) !== "unknown_run") throw error;
  });
  if (!taken) return !existsSync(folder);
  try {
    if (taken.records.length !== records) return false;
    mkdirSync(binOf(job), { recursive: true });
    renameSync(folder, join(binOf(job), runId));
    return true;
  } finally {
    await taken.writer.close();
  }
}

/** A copy of the run in another workspace has the same sign. */
function isSignedHere({ root, env }: Job, runId: string): boolean {
  const signed = readSign(runId, env);
  return signed !== undefined && existing(signed) === existing(root);
}

/** Removes what else there is of runs that were taken out. `trees` has those that each one's journal named. */
function forget(job: Job, trees: ReadonlyMap<string, readonly string[]>): void {
  const { root, env, sweeper } = job;
  // A session's name may have been used again by now.
  const isGone = (runId: string) => trees.has(runId) && (sweeper.dryRun || !hasFolder(job, runId));
  const conversations = join(sweeper.top, "conversations");
  for (const folder of sweeper.namesIn(conversations).map((name) => join(conversations, name)))
    for (const runId of sweeper.namesIn(folder).filter(isGone)) sweeper.remove(join(folder, runId));
  for (const [runId, ids] of trees) {
    if (isGone(runId)) {
      for (const file of filesOf(snapshotsIn(root), runId, ids)) sweeper.remove(file);
      if (!sweeper.dryRun && isSignedHere(job, runId)) rmSync(signpost(runId, env), { force: true });
    }
    sweeper.remove(join(binOf(job), runId));
  }
}

function removeEvals({ sweeper }: Job, cutOff: number): string[] {
  const folder = join(sweeper.top, "evals");
  const old = sweeper
    .namesIn(folder)
    .filter((name) => /^\d{8}-\d{6}-[0-9a-f]{6}$/.test(name))
    .filter((name) => statsUnder(join(folder, name)).every(({ mtimeMs }) => Math.floor(mtimeMs) <= cutOff));
  for (const name of old) sweeper.remove(join(folder, name));
  return old;
}

/** Gives how many objects went, or why none could. */
async function removeObjects(job: Job, remaining: StoredRun[], gone: Set<string>): Promise<number | string> {
  const { root, sweeper } = job;
  const dir = snapshotsIn(root);
  if (!existsSync(dir)) return 0;
  const folders = [dir, ...["objects", "objects/pack", "tmp", "info", "refs"].map((name) => join(dir, name))];
  const linked = folders.find((folder) => existing(folder) && !sweeper.owns(folder));
  if (linked) return `${linked} is a link, and pruning follows none`;

  const isOver = (runId: string) => gone.has(runId) && (sweeper.dryRun || !hasFolder(job, runId));
  const store = new Store(root, dir);
  const collect = async () => {
    const needs = { ids: remaining.flatMap(({ ids }) => ids), isOver };
    const { objects, files, keptBytes } = await findGarbage(store, needs, { repack: !sweeper.dryRun });
    for (const file of files) sweeper.remove(file);
    sweeper.bytes -= keptBytes;
    return objects;
  };
  try {
    return (await aloneIn(store, collect)) ?? "another process keeps using the snapshots. Prune again later";
  } catch (error) {
    if (error instanceof GitFailure) return `git cannot read the snapshots (${messageOf(error)})`;
    throw error;
  }
}
