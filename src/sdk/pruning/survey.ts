import type { ToolIntent } from "../../agent/tool-call.ts";
import { codeOf, StorageError } from "../../base/errors.ts";
import type { JournalRecord } from "../../journal/records.ts";
import type { Store } from "../../journal/store.ts";
import { existing } from "../../workspace/paths.ts";
import { idsIn } from "../../workspace/snapshots/series.ts";
import type { Pinned } from "../pinned.ts";
import { hasEnded, type RunStatus, type RunSummary } from "../run-summary.ts";
import { viewOf } from "../run-view.ts";

/** What pruning needs to know of each run, and which runs it must keep. */

export interface KeptRun {
  runId: string;
  /** A stable code. */
  reason: "recent" | "unfinished" | "in_use" | "session" | "worktree" | "parent" | "damaged";
  message: string;
}

export interface StoredRun extends Pick<RunSummary, "runId" | "kind" | "title" | "parentRunId" | "resumable"> {
  status: RunStatus;
  held: boolean;
  startedAt: number;
  lastAt: number;
  records: number;
  worktree: string | undefined;
  /** The runs that its agents were waiting for when it stopped. */
  awaited: string[];
  /** Whatever in its journal could name a snapshot's object. */
  ids: string[];
}

function digest(runId: string, records: readonly JournalRecord[], held: boolean): StoredRun {
  const view = viewOf(records);
  const { start, unfinished } = view.history;
  const { kind, title, status, parentRunId, resumable } = view.summary(held);
  return {
    ...{ runId, kind, title, status, parentRunId, resumable, held },
    startedAt: start.at,
    lastAt: (records.at(-1) ?? start).at,
    records: records.length,
    worktree: (start.input as Partial<Pinned> | undefined)?.worktree?.top,
    awaited: [...unfinished.values()].flatMap(({ intent }) => (intent as Partial<ToolIntent> | undefined)?.runId ?? []),
    ids: idsIn(JSON.stringify(records)),
  };
}

/** Reads every journal whole. The runs come oldest first, and so each after its parent. */
export async function survey(store: Store): Promise<{ runs: StoredRun[]; damaged: KeptRun[] }> {
  const [runs, damaged]: [StoredRun[], KeptRun[]] = [[], []];
  for (const runId of await store.ids()) {
    try {
      const held = (await store.holder(runId)) !== undefined;
      runs.push(digest(runId, await store.read(runId), held));
    } catch (error) {
      if (codeOf(error) === "unknown_run") continue;
      const message = error instanceof StorageError ? error.message : `Its records make no sense: ${error}`;
      damaged.push({ runId, reason: "damaged", message });
    }
  }
  return { runs: runs.sort((a, b) => a.startedAt - b.startedAt), damaged };
}

export interface Rules {
  /** A run whose last record is later than this is recent. */
  cutOff: number;
  sessions: boolean;
  /** A remaining run that could go on, and would then want this one. */
  wantedBy(run: StoredRun): string | undefined;
}

export const inUse = { reason: "in_use", message: "Another process is using it." } as const;

export function whyKept(run: StoredRun, { cutOff, sessions, wantedBy }: Rules): Omit<KeptRun, "runId"> | undefined {
  if (!hasEnded(run.status)) return { reason: "unfinished", message: `It is ${run.status}.` };
  if (run.lastAt > cutOff) return { reason: "recent", message: "It is not old enough." };
  if (run.held) return inUse;
  if (run.kind === "session" && !sessions) return { reason: "session", message: "It is a session; see --sessions." };
  if (run.worktree && existing(run.worktree))
    return { reason: "worktree", message: `Its worktree is still in ${run.worktree}.` };
  const parent = wantedBy(run);
  return parent ? { reason: "parent", message: `It is part of run ${parent}, which can still go on.` } : undefined;
}
