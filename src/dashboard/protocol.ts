import type { Outline } from "../sdk/chronicle/outline.ts";
import type { RunSummary } from "../sdk/run-summary.ts";
import type { LeftOut } from "../sdk/run-work.ts";
import type { FileChange } from "../workspace/types.ts";

/** What passes between the server and the page. The page imports types from here, and no code. */

export type { LessonListing } from "../harness/lessons/listing.ts";
export type { EntryPage } from "../sdk/chronicle/entries.ts";
export type { Block, Entry } from "../sdk/chronicle/entry.ts";
export type { Facts, GoalFacts } from "../sdk/chronicle/facts.ts";
export type { Outline, OutlineStep } from "../sdk/chronicle/outline.ts";
export type { FileChange };

export interface Pulse {
  root: string;
  approvals: number;
}

export type RunRow = Pick<RunSummary, "runId" | "title" | "status" | "reason" | "startedAt" | "runningMs"> & {
  /** `goal`, `workflow` or `session`. */
  kind: string;
  usd: number | null;
};

export interface RunList {
  runs: RunRow[];
  damaged: { runId: string; message: string }[];
}

export type Approval = Pick<RunSummary["waits"][number], "id" | "summary" | "reason" | "detail"> & {
  runId: string;
  runTitle: string;
  isDiff: boolean;
  /** The run itself recorded only a part of what would happen, so the page does not offer to approve it. */
  shortened: boolean;
  untrusted: boolean;
  /** The program that has to resume the run after an answer, unless that is the command line. */
  otherHost: string | undefined;
};

export interface RunPage extends Omit<RunSummary<unknown>, "output" | "report" | "waits">, Outline {
  /** It changes whenever anything of the run does. */
  version: string;
  /** It changes whenever a snapshot differs from the one before. */
  treeVersion: string;
  latestStep: string | undefined;
  held: boolean;
  /** When its last record was written. */
  updatedAt: number;
  untrusted: boolean;
  otherHost: string | undefined;
  /** What "completed" must not leave out, such as ", with altered tests". */
  caveat: string;
  hasDiff: boolean;
  entries: number;
  approvals: Approval[];
  pauses: { summary: string; limit?: string | undefined }[];
}

export type StepDiff = { part: string | undefined; patch: string }[];

export interface RunChanges extends LeftOut {
  files: FileChange[];
  patch: string;
  shortened: boolean;
}

export interface Resumption {
  note?: string | undefined;
  budget?: { usd?: number | undefined; tokens?: number | undefined; minutes?: number | undefined } | undefined;
}

/** What an action or a failure has to tell the person. */
export interface Said {
  message: string;
}
