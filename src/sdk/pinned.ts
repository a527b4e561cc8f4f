import type { Notice } from "../agent/agent.ts";
import type { Limits } from "../agent/budget.ts";
import type { Posture } from "../agent/policy.ts";
import { defined } from "../base/defined.ts";
import type { Goal } from "../harness/harness.ts";
import type { Look } from "../harness/tree.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import type { TryEnded } from "../workflow/trail.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import type { Permissions } from "./permissions.ts";

/** Choices that hold for later attempts too, until one of them makes another. */
export interface Remembered {
  model?: string | undefined;
  configFile?: string | undefined;
  unattended?: boolean | undefined;
  /** One that was chosen on a resume. It narrows the run until another is chosen. */
  posture?: Posture | undefined;
  /** The limits that were chosen over the config's. */
  budget: Partial<Limits>;
  /** Files in the workspace that an attempt's own output went to. They are no part of the work. */
  logs: string[];
}

/** The `input` of a durable run's start record. */
export interface Pinned extends Remembered {
  permissions: Permissions;
  /** The workspace, where that is not the project's folder. A relative path starts from there. */
  root?: string | undefined;
  worktree?: Worktree | undefined;
}

export interface PinnedGoal extends Pinned {
  goal: Goal;
  /** What the config alone gave at the start. */
  configured: Permissions;
  checksFromConfig: boolean;
}

/** The `data` of a resume record. */
export interface Resumption extends Remembered {
  note?: string | undefined;
  /** The workspace was not as the run last saw it. */
  drift?: Drift | undefined;
  /** For a cluster's run: the folder that a worker has restored the workspace to, and whether any worked on it before. */
  restored?: { to: string; first: boolean } | undefined;
}

export interface Drift {
  era: string;
  /** The files that differ, in words. */
  paths: string;
  /** The workspace as it is now. */
  tree: string;
}

/** The tree that a record saw: in a look of the program's, or in the one that ends each attempt. */
export function treeIn(record: JournalRecord): string | undefined {
  if (record.type === "end" && record.kind === "tree") return (record.value as Look).tree;
  return record.type === "mark" && record.kind === "tree" ? (record.data as Look).tree : undefined;
}

/** What a run's records say about the next attempt. */
export function recall<P extends Pinned = Pinned>(records: readonly JournalRecord[]) {
  const pinned = (records[0] as RecordOf<"start">).input as P;
  let remembered: Remembered = pinned;
  let era = "first";
  let tree: string | undefined;
  let adopted = false;
  const notices: Notice[] = [];
  /** The era in which each try at a YAML workflow's step ended. */
  const endedIn = new Map<string, string>();
  for (const record of records) {
    tree = treeIn(record) ?? tree;
    if (record.type === "end" && record.kind === "tried") endedIn.set((record.value as TryEnded).path, era);
    if (record.type === "adopt") {
      // Another home's model names and files mean nothing here.
      remembered = { budget: remembered.budget, logs: [] };
      era = record.id;
      adopted = true;
    }
    if (record.type === "resume") {
      const { note, drift, restored, ...choices } = record.data as Resumption;
      remembered = remember(remembered, choices);
      era = drift?.era ?? era;
      tree = drift?.tree ?? tree;
      if (restored && !restored.first) notices.push({ lasting: false, text: restoredNotice(restored.to) });
      if (drift) notices.push({ lasting: false, text: driftNotice(drift.paths) });
      if (note) notices.push({ lasting: true, text: `A note from the person who started this work:\n${note}` });
    }
  }
  return { pinned, remembered, era, tree, adopted, notices, endedIn };
}

export const remember = (
  { model, configFile, unattended, posture, budget, logs }: Remembered,
  later: Remembered,
): Remembered => ({
  model,
  configFile,
  unattended,
  posture,
  ...defined(later),
  budget: { ...budget, ...defined(later.budget) },
  logs: [...new Set([...logs, ...later.logs])],
});

const driftNotice = (paths: string) =>
  `The run was stopped and has now resumed. These files differ from when it last recorded the workspace: ${paths}. ` +
  "Someone else may have changed them, so read them again before you rely on them.";

const restoredNotice = (root: string) =>
  `The run was stopped and has now resumed in a fresh copy of the project, at ${root}. Your edits are there. ` +
  "Ignored files, such as build output, are gone unless the project's set-up makes them, and so is all outside it.";
