import type { JournalRecord, RecordOf } from "../journal/records.ts";

/** Where a run's workspace is on the git remote. Refs prove nothing: only these records say which one is current. */

/** A snapshot of the project's folder. Its commit descends from every earlier one of the run. */
export interface Checkpoint {
  ref: string;
  commit: string;
  tree: string;
  /** How many generations lie between the commit and the origin's `head`, both included. */
  depth: number;
}

/** What a run was submitted from. It is pinned in the start record, as `cluster`. */
export interface Origin {
  /** The submitter's HEAD, or a commit with no parent where their history stayed behind. */
  head: string;
  /** `head` with the uncommitted changes. The result's branch begins here. */
  start: string;
  /** The project's folder within the repository: empty, or ending in a slash. */
  prefix: string;
  sharesHistory: boolean;
  author?: { name: string; email: string } | undefined;
  checkpoint: Checkpoint;
  /** The empty ones, which no tree can hold. */
  folders: string[];
  /** Ignore patterns for the project's folder, from files outside it. */
  ignored: string[];
  /** The submitter's set-up command. */
  setup?: string | undefined;
}

/** The data of a `workspace` mark: whatever has changed since the last. */
export interface Move {
  checkpoint?: Checkpoint | undefined;
  folders?: string[] | undefined;
  /** A tree of the run's own snapshots, which the checkpoint's commit now holds too. */
  seen?: string | undefined;
  /** Pinned ignore rules, by their series, so that a rule which an agent adds hides nothing on the next worker either. */
  rules?: Record<string, string> | undefined;
  /** The tree that work began on, once the first set-up has passed. */
  base?: string | undefined;
  /** The commit that the result's branch is about to get. */
  result?: string | undefined;
}

export const moveKind = "workspace";

export const refsOf = (runId: string): string => `refs/vera/runs/${runId}/`;
export const branchOf = (runId: string): string => `vera/${runId}`;

const originOf = ({ input }: RecordOf<"start">): Origin => (input as { cluster: Origin }).cluster;

/** A fold over a run's records. */
export class Itinerary {
  readonly origin: Origin;
  checkpoint: Checkpoint;
  folders: readonly string[];
  base: string | undefined;
  readonly rules: Record<string, string> = {};
  /** Every tree that the checkpoint's commit leads to. */
  readonly trees = new Set<string>();
  /** When the files last changed. */
  movedAt: number;

  constructor(records: readonly JournalRecord[]) {
    const start = records[0] as RecordOf<"start">;
    this.origin = originOf(start);
    ({ checkpoint: this.checkpoint, folders: this.folders } = this.origin);
    this.movedAt = start.at;
    this.#arrive(this.checkpoint);
    for (const record of records) this.apply(record);
  }

  apply(record: JournalRecord): void {
    if (record.type !== "mark" || record.kind !== moveKind) return;
    const { checkpoint, folders, seen, rules, base } = record.data as Move;
    this.folders = folders ?? this.folders;
    this.base ??= base;
    Object.assign(this.rules, rules);
    if (seen) this.trees.add(seen);
    if (!checkpoint) return;
    if (checkpoint.tree !== this.checkpoint.tree) this.movedAt = record.at;
    this.#arrive(checkpoint);
  }

  #arrive(checkpoint: Checkpoint): void {
    this.checkpoint = checkpoint;
    this.trees.add(checkpoint.tree);
  }
}
