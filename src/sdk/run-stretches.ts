import { isAbsolute, join } from "node:path";
import { dirname } from "node:path/posix";
import type { ToolIntent, ToolOutcome } from "../agent/tool-call.ts";
import type { Look } from "../harness/tree.ts";
import { isUnder } from "../journal/flights.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import { clockLagMs } from "../workspace/snapshots/inventory.ts";
import { type Resumption, recall, treeIn } from "./pinned.ts";

/** A file that `write` or `edit` set out to change, and the SHA-256 of what it was to hold. */
export interface Writing {
  path: string;
  after: string;
}

/** The time between two looks at the workspace. What changed in it is the run's only if the run could have done it. */
export interface Stretch {
  from: string;
  /** Undefined if nobody has looked since. */
  to: string | undefined;
  /** A command, or some other action that could change any file, was under way. */
  open: boolean;
  writings: Writing[];
  /** The run's process died in it, so others had time for changes too. */
  cutOff: boolean;
}

/** The kind of the mark with which undo records the tree that ends a stretch which was cut off. */
export const lateLook = "late-tree";

/** Every action that changes something begins with a record. */
export function reachOf({
  kind,
  intent,
}: Pick<RecordOf<"begin">, "kind" | "intent">): Writing | "anything" | undefined {
  if (kind === "model") return undefined;
  const { repeatable, action } = kind === "tool" ? (intent as ToolIntent) : { repeatable: false, action: undefined };
  if (repeatable) return undefined;
  const { path, after } = Object(action) as Partial<Writing>;
  return typeof path === "string" && typeof after === "string" ? { path, after } : "anything";
}

/** A run's time in the workspace, from its first look on. */
export function stretchesOf(records: readonly JournalRecord[]): Stretch[] {
  const stretches: Stretch[] = [];
  /** The actions whose changes no look is sure to have seen yet, by key. */
  const pending = new Map<string, Writing | "anything">();
  let tree: string | undefined;
  const endAt = (to: string | undefined, stopped: boolean) => {
    const actions = [...pending.values()];
    const writings = actions.filter((action) => action !== "anything");
    const [open, cutOff] = [writings.length < actions.length, stopped && actions.length > 0];
    const last = stretches.at(-1);
    if (tree !== undefined && tree !== to) {
      if (last?.open && open && !last.cutOff && !cutOff) last.to = to;
      else if (to !== undefined || cutOff) stretches.push({ from: tree, to, open, writings, cutOff });
    }
    tree = to;
    if (stopped) pending.clear();
  };

  for (const record of records) {
    const seen = treeIn(record);
    if (seen && "key" in record) {
      endAt(seen, false);
      // A look in a parallel branch may have passed a file before the action reached it.
      const scope = dirname(record.key);
      for (const key of pending.keys()) if (scope === "." || isUnder(scope, key)) pending.delete(key);
    } else if (record.type === "begin") {
      const reach = reachOf(record);
      if (reach) pending.set(record.key, reach);
    } else if (record.type === "resume") endAt((record.data as Resumption | undefined)?.drift?.tree ?? tree, true);
    else if (record.type === "mark" && record.kind === lateLook) endAt((record.data as Look).tree, true);
    else if (record.type === "end" && record.kind === "setup") {
      // What a worktree's set-up made is no part of the work.
      stretches.length = 0;
      tree = undefined;
      pending.clear();
    }
  }
  endAt(undefined, true);
  return stretches;
}

/** The files that `write` and `edit` changed, as the agents were shown their names. */
export function writtenIn(records: readonly JournalRecord[]): string[] {
  const paths = records.map((record) =>
    record.type === "end" && record.kind === "tool" ? (record.value as ToolOutcome).details?.wrote : undefined,
  );
  return [...new Set(paths.filter((path) => path !== undefined))];
}

/** The same, from the project's folder. */
export function writtenInProject(records: readonly JournalRecord[]): string[] {
  const { root = "." } = recall(records).pinned;
  return writtenIn(records).map((path) => (isAbsolute(path) ? path : join(root, path)));
}

/** Tells from the time at which a file was last touched whether one of the run's actions was under way. */
export function atWorkIn(records: readonly JournalRecord[]): (time: number) => boolean {
  const spans: { from: number; until: number }[] = [];
  const begun = new Map<string, number>();
  for (const record of records) {
    if (record.type === "resume") begun.clear();
    if (record.type === "begin" && reachOf(record)) begun.set(record.key, record.at);
    // The look that closes an attempt ends whatever that attempt cut off.
    const ended = record.type === "end" ? [record.key] : treeIn(record) ? [...begun.keys()] : [];
    for (const key of ended) {
      const from = begun.get(key);
      if (from !== undefined) spans.push({ from: from - clockLagMs, until: record.at + 1 });
      begun.delete(key);
    }
  }
  return (time) => spans.some(({ from, until }) => from <= time && time <= until);
}
