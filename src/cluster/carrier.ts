import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Journal } from "../journal/journal.ts";
import { git } from "../workspace/git.ts";
import { noteTaken } from "../workspace/snapshots/read.ts";
import { pinOf } from "../workspace/snapshots/series.ts";
import { Store } from "../workspace/snapshots/store.ts";
import { commitSnapshot } from "../workspace/worktree/commits.ts";
import { lineOf, type UserGit } from "../workspace/worktree/user-git.ts";
import { type Checkout, shareObjects } from "./checkout.ts";
import type { GitRemote } from "./git-remote.ts";
import { branchOf, type Itinerary, type Move, moveKind, refsOf } from "./itinerary.ts";
import { lackedBy, luggageSeries, signatureOf } from "./luggage.ts";

export interface CarrierOptions {
  journal: Journal;
  /** The lease's. It is in the name of each ref, so a worker that was replaced cannot take its successor's. */
  epoch: number;
  itinerary: Itinerary;
  checkout: Checkout;
  /** The git directory of the run's own snapshots. */
  snapshotsDir: string;
  remote: GitRemote;
  /** Aborts once the journal can take no more. */
  signal: AbortSignal;
}

/** Keeps one attempt's workspace on the remote: pushed first, and recorded second. */
export class Carrier {
  readonly #options: CarrierOptions;
  /** Where each series pins its ignore rules. */
  readonly #stores: Record<string, Store>;
  #pushes = 0;
  #last: Promise<unknown> = Promise.resolve();
  /** A look that has not begun, which serves all who ask before it does. */
  #next: Promise<void> | undefined;

  constructor(options: CarrierOptions) {
    const { journal, checkout, snapshotsDir, itinerary } = options;
    this.#options = options;
    shareObjects(checkout.top, snapshotsDir);
    const own = new Store(checkout.project, snapshotsDir);
    this.#stores = { [luggageSeries]: checkout.luggage.store, [journal.runId]: own };
    for (const [series, rules] of Object.entries(itinerary.rules)) this.#stores[series]?.write(pinOf(series), rules);
  }

  /** Says that the workspace is set up. Ignored files that are newer than this count as the run's. */
  async settleIn(): Promise<void> {
    const { journal, itinerary } = this.#options;
    for (const tree of itinerary.trees) noteTaken(this.#stores[journal.runId] as Store, journal.runId, tree);
    if (itinerary.base) return;
    await this.keep();
    this.#record({ base: itinerary.checkpoint.tree });
  }

  /** Resolves once the workspace, as it is now, is on the remote and in the journal. */
  keep(): Promise<void> {
    this.#next ??= this.#inTurn(() => {
      this.#next = undefined;
      return this.#look();
    });
    return this.#next;
  }

  /** The same for a tree of the run's own snapshots, which a later worker may have to compare with. */
  keepTree(tree: string): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#options.itinerary.trees.has(tree)) this.#record({});
      else await this.#look(tree);
    });
  }

  /** Makes the result's branch, with one commit for all the work. There is none where nothing has changed. */
  async deliver(message: string): Promise<{ branch?: string; leftOut: string[] }> {
    const { journal, itinerary, checkout, remote, signal } = this.#options;
    const { origin, base = "", checkpoint, movedAt } = itinerary;
    if (base === checkpoint.tree) return { leftOut: [] };
    const { top, project: root, luggage } = checkout;
    const { runId } = journal;
    const branch = branchOf(runId);
    // Every worker makes the very same commit, so it does not matter which one's push arrives.
    const signature = signatureOf(origin.author, movedAt);
    const inCheckout: UserGit = (args, options) =>
      git(args, { cwd: top, ...options, env: { ...signature, ...options?.env } });
    await inCheckout(["update-ref", `refs/heads/${branch}`, origin.start]);
    const worktree = { runId, root, branch, base: origin.start, top, checkout: top };
    const leftOut = await commitSnapshot(inCheckout, worktree, luggage.store, {
      from: base,
      to: checkpoint.tree,
      message,
    });
    const result = lineOf(await inCheckout(["rev-parse", `refs/heads/${branch}`]));
    // A worker that has been replaced gets no further than this.
    this.#record({ result });
    await journal.writer.flush();
    await remote.create(luggage.store, { [`refs/heads/${branch}`]: result }, signal);
    return { branch, leftOut };
  }

  /**
   * For an attempt that has stopped. The current ref leads to the commits of all that count, and each ref slows every
   * push down. Those of a later epoch are a successor's.
   */
  async dropOldRefs(): Promise<void> {
    const { journal, epoch, itinerary, checkout, remote } = this.#options;
    const [{ store }, prefix] = [checkout.luggage, refsOf(journal.runId)];
    const isOld = (ref: string) =>
      ref !== itinerary.checkpoint.ref && Number.parseInt(ref.slice(prefix.length), 10) <= epoch;
    const old = (await remote.refsUnder(store, prefix)).filter(isOld);
    if (old.length > 0) await remote.remove(store, old);
  }

  /** Those of `paths`, from the project's folder, that are on disk and would not reach the remote. */
  async leftBehind(paths: readonly string[]): Promise<string[]> {
    const { itinerary, checkout } = this.#options;
    const unheld = await lackedBy(checkout.luggage.store, itinerary.checkpoint.tree, paths);
    return unheld.filter((path) => existsSync(join(checkout.project, path)));
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#last.then(work);
    this.#last = turn.catch(() => {});
    return turn;
  }

  async #look(seen?: string): Promise<void> {
    const { journal, epoch, itinerary, checkout, remote, signal } = this.#options;
    const { luggage } = checkout;
    const { tree, folders } = await luggage.pack();
    const before = itinerary.checkpoint;
    const move: Move = String(folders) === String(itinerary.folders) ? {} : { folders };
    if (seen && seen !== tree) move.seen = seen;
    if (move.seen || tree !== before.tree) {
      const others = move.seen ? [await luggage.commit(move.seen, [], "A snapshot")] : [];
      const commit = await luggage.commit(tree, [before.commit, ...others], "The workspace");
      const ref = `${refsOf(journal.runId)}${epoch}-${++this.#pushes}`;
      await remote.create(luggage.store, { [ref]: commit }, signal);
      move.checkpoint = { ref, commit, tree, depth: before.depth + 1 };
    }
    this.#record(move);
  }

  /** Adds the ignore rules that have been pinned since the last record. */
  #record(move: Move): void {
    const { journal, itinerary } = this.#options;
    for (const [series, { dir }] of Object.entries(this.#stores)) {
      const file = join(dir, pinOf(series));
      if (!itinerary.rules[series] && existsSync(file))
        move.rules = { ...move.rules, [series]: readFileSync(file, "utf8") };
    }
    if (Object.keys(move).length > 0)
      itinerary.apply(journal.append({ type: "mark", key: "workspace", kind: moveKind, data: move }));
  }
}
