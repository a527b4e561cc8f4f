import { existsSync, realpathSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, StorageError } from "../base/errors.ts";
import { recent } from "../base/recent.ts";
import { sha256 } from "../base/text.ts";
import { askRepository, findRepository, GitFailure, items, orNothing, type Repository } from "./git.ts";
import { trace } from "./paths.ts";
import { type Capture, capture, fileId, type Selection, sharedIndexes } from "./snapshots/capture.ts";
import { changes, diff, files, leavesOut } from "./snapshots/compare.ts";
import { pinnedRules, pinRules, rulesText } from "./snapshots/ignore-rules.ts";
import { takeInventory } from "./snapshots/inventory.ts";
import { entries, extract, noteTaken, strays, takenAt, texts } from "./snapshots/read.ts";
import { keepingObjects, listTree } from "./snapshots/series.ts";
import { Store } from "./snapshots/store.ts";
import type { Snapshots } from "./types.ts";

const isTreeId = (text: string) => /^[0-9a-f]{40}$/.test(text);

/** Follows which files the user's repository tracks, asking git only when its index has changed. */
function trackedFiles(root: string) {
  let repository: Repository | undefined;
  let known: Omit<Selection, "rules"> | undefined;
  let knownAt = "";
  const stamp = () => (repository ? fileId(join(repository.gitDir, "index")) : `${existsSync(join(root, ".git"))}`);
  return async () => {
    if (!known || knownAt !== stamp()) {
      repository = await findRepository(root);
      const at = stamp();
      const listing = (repository && (await askRepository(root, "ls-files", "-z"))) ?? "";
      const paths = items(listing).filter((path) => !/(^|\/)(\.chimera|\.flow\/challenger)\//.test(path));
      [known, knownAt] = [{ tracked: new Set(paths), trackedId: sha256(listing) }, at];
    }
    return { repository, ...known };
  };
}

export interface SnapshotOptions {
  /**
   * Names a series of snapshots, such as one run's. An ignore rule that is newer than the first of a series hides
   * nothing in it, so that an agent cannot hide a file from review.
   */
  series?: string;
  /** Untracked files, relative to the root, that no tree is to hold. */
  leftOut?: readonly string[];
  /** Holds the Challenger's lessons too, which are otherwise no part of a tree. */
  withLessons?: boolean;
}

/**
 * Snapshots of `root`, kept in the private git directory `gitDir`. It holds its own copy of every file, so nothing
 * that happens to the user's repository can harm a tree. Any number of processes may share it.
 */
export function openSnapshots(
  root: string,
  gitDir: string,
  { series = "all", leftOut = [], withLessons = false }: SnapshotOptions = {},
): Snapshots {
  let store: Store | undefined;
  let last: Capture | undefined;
  let inventoried = series === "all";
  let taking: Promise<unknown> = Promise.resolve();
  // The last review of a goal with one step asks for the diff that the step's review saw.
  const diffs = recent<string>(1);
  const readTracked = trackedFiles(trace(resolve(root)).real);

  async function using<T>(trees: readonly string[], action: (store: Store) => Promise<T>): Promise<T> {
    try {
      const wrong = trees.find((tree) => !isTreeId(tree));
      if (wrong !== undefined) throw new Error(`${JSON.stringify(wrong)} is not the id of a snapshot`);
      if (!store || !existsSync(join(store.dir, "HEAD")))
        store = new Store(realpathSync(root), trace(resolve(gitDir)).real);
      const opened = store;
      return await keepingObjects(opened.dir, () => action(opened));
    } catch (cause) {
      if (cause instanceof StorageError && cause.code === "git_missing") throw cause;
      const advice = "Check that the disk has room and that the folder can be written.";
      throw new StorageError("snapshot_failed", `The snapshots in ${gitDir} failed: ${messageOf(cause)}. ${advice}`, {
        cause,
      });
    }
  }

  async function take(store: Store): Promise<string> {
    const { repository, ...tracked } = await readTracked();
    const pinned = pinnedRules(store, series) ?? (await pinRules(store, series, repository));
    const selection = { ...tracked, rules: await rulesText(store, pinned, { leftOut, withLessons }) };
    const retry = (before?: () => void) => (error: unknown) => {
      if (!(error instanceof GitFailure)) throw error;
      before?.();
      return capture(store, selection, undefined);
    };
    const before = last?.tree;
    last = await capture(store, selection, last)
      // A file may have changed while git read it. Failing that, a power cut may have damaged the index.
      .catch(retry())
      .catch(retry(() => sharedIndexes(store).map((index) => rmSync(index, { force: true }))));
    if (last.tree !== before) listTree(store.dir, series, last.tree);
    noteTaken(store, series, last.tree);
    if (!inventoried) await takeInventory(store, series, last.tree);
    inventoried = true;
    return last.tree;
  }

  return {
    take() {
      // One at a time, so that parallel branches record their trees in the order in which they saw them.
      const taken = taking.then(() => using([], take));
      taking = taken.catch(() => {});
      return taken;
    },
    leavesOut: (tree, paths) => using([tree], (store) => leavesOut(store, tree, paths)),
    has: async (tree) =>
      isTreeId(tree) &&
      using([], async (store) => (await store.git(["cat-file", "-t", tree]).catch(orNothing)) === "tree\n"),
    changes: (from, to) => using([from, to], (store) => changes(store, from, to)),
    diff: (from, to, limit) =>
      diffs(`${from} ${to} ${limit}`, () => using([from, to], (store) => diff(store, from, to, limit))),
    files: (tree, limit) => using([tree], (store) => files(store, tree, limit)),
    entries: (tree) => using([tree], (store) => entries(store, tree)),
    texts: (ids, limit) => using(ids, (store) => texts(store, ids, limit)),
    extract: (files, folder) => using([], (store) => extract(store, files, folder)),
    strays: (tree) => using([tree], (store) => strays(store, tree, last)),
    takenAt: (tree) => using([tree], async (store) => takenAt(store, series, tree)),
  };
}
