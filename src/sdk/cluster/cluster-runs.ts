import { mkdirSync } from "node:fs";
import { rm } from "node:fs/promises";
import { codeOf, UsageError } from "../../base/errors.ts";
import { Itinerary } from "../../cluster/itinerary.ts";
import { lackedBy } from "../../cluster/luggage.ts";
import type { JournalRecord } from "../../journal/records.ts";
import { Store } from "../../workspace/snapshots/store.ts";
import type { DiffOptions, RunDiff, Undone } from "../run-changes.ts";
import { snapshotsIn } from "../run-folders.ts";
import { writtenInProject } from "../run-stretches.ts";
import { Runs } from "../runs.ts";
import type { Link } from "./link.ts";
import type { ScratchSpace } from "./scratch-space.ts";

/** A dashboard may look at thousands of runs in its life, and each fetch is a whole project. */
const mostFetchesKept = 32;

/** A cluster's runs. Their journals are read like any others, and their snapshots come from the git remote. */
export class ClusterRuns extends Runs {
  readonly #link: Link;
  readonly #scratch: ScratchSpace;
  /** The last fetch of each run, with the most recent last. */
  readonly #fetches = new Map<string, Promise<Fetched>>();
  #made = 0;

  constructor(cwd: string, link: Link, scratch: ScratchSpace) {
    super({ cwd, store: link.store });
    this.#link = link;
    this.#scratch = scratch;
  }

  override async diff(runId: string, { patch }: DiffOptions = {}): Promise<RunDiff> {
    const { patchBetween } = await import("../run-changes.ts");
    const fetched = await this.#fetch(runId);
    const { origin, checkpoint, base = checkpoint.tree } = fetched.itinerary;
    const found = await patchBetween(fetched.store, [{ from: base, to: checkpoint.tree }], origin.prefix, patch);
    const unseen = await lackedBy(fetched.store, checkpoint.tree, writtenInProject(fetched.records));
    return { runId, ...found, tangled: [], unsure: [], others: [], unseen };
  }

  override async projectOf(runId: string): Promise<string> {
    return (await this.#fetch(runId)).store.root;
  }

  override async undo(runId: string): Promise<Undone> {
    throw new UsageError(
      "cluster_run",
      `Run ${runId} changed none of your files. To drop its work, delete its branch.`,
    );
  }

  #fetch(runId: string): Promise<Fetched> {
    const fetch = async (last?: Fetched): Promise<Fetched> => {
      const records = await this.store.read(runId);
      const itinerary = new Itinerary(records);
      const root = last?.store.root ?? this.#scratch.pathFor(`fetch ${this.#made++}`);
      mkdirSync(root, { recursive: true });
      const store = last?.store ?? new Store(root, snapshotsIn(root));
      const { ref, depth } = itinerary.checkpoint;
      if (ref !== last?.itinerary.checkpoint.ref) await (await this.#link.remote()).fetch(store, ref, depth);
      return { store, itinerary, records };
    };
    // A run that ends meanwhile drops the ref that was read, and its journal then names another.
    const fetching = Promise.resolve(this.#fetches.get(runId)?.catch(() => undefined)).then((last) =>
      fetch(last).catch((error) => (codeOf(error) === "remote_refused" ? fetch(last) : Promise.reject(error))),
    );
    this.#fetches.delete(runId);
    this.#fetches.set(runId, fetching);
    for (const [old, fetched] of [...this.#fetches].slice(0, -mostFetchesKept)) {
      this.#fetches.delete(old);
      // What cannot be removed now goes with the scratch space.
      fetched.then(({ store }) => rm(store.root, { recursive: true })).catch(() => {});
    }
    return fetching;
  }
}

interface Fetched {
  store: Store;
  itinerary: Itinerary;
  records: JournalRecord[];
}
