import type { Criterion } from "../../harness/plan.ts";
import type { JournalRecord } from "../../journal/records.ts";
import type { RunEvent } from "../events.ts";
import type { RunStatus } from "../run-summary.ts";

/** A run's steps and the ways between them. Each kind of run has a fold that keeps one. */

export interface OutlineStep {
  /** Unique in the run, and the same each time that the run is read. */
  id: string;
  label: string;
  /** Such as `agent`, `check` or `review`. */
  type: string;
  /** What it is to do. */
  about: string;
  /** `dropped`: a replan took its place before it began. */
  status: "open" | "running" | "waiting" | "done" | "failed" | "stopped" | "dropped";
  /** How often it was begun: visits, tries or rounds. */
  tries: number;
  criteria?: Criterion[];
}

export interface OutlineLink {
  from: string;
  to: string;
  label?: string | undefined;
  taken: boolean;
}

export interface Outline {
  steps: OutlineStep[];
  links: OutlineLink[];
}

/** Where a record belongs. `part` tells a step's rounds or visits apart. */
export interface Place {
  step: string;
  part?: string | undefined;
}

export interface OutlineFold {
  /** `events` are those that the record stands for. */
  apply(record: JournalRecord, events: readonly RunEvent[]): Place | undefined;
  outline(status: RunStatus): Outline;
}

export const newStep = (id: string, label: string, type: string, about = ""): OutlineStep => ({
  id,
  label,
  type,
  about,
  status: "open",
  tries: 0,
});

export const keyOf = (record: JournalRecord): string | undefined => ("key" in record ? record.key : undefined);
