import type { FileChange } from "../workspace/types.ts";
import type { Checked, CheckResult } from "./checks.ts";
import type { Step } from "./plan.ts";
import type { Examined, Standard, Standards } from "./standards.ts";
import type { Ruling } from "./verdict.ts";

export interface AcceptedStep {
  step: Step;
  /** The agent's closing message, which later steps get as their hand-over. */
  reply: string;
  /** Whether that message is itself what the step was to deliver. */
  isAnswer: boolean;
  changes: FileChange[];
  checked: Checked;
  ruling: Ruling;
  /** Its checks that failed just before it. Only those prove anything by passing. */
  proofs: string[];
  standards: Standard[];
  examinations: Examined[];
  examined: Map<string, Examined>;
}

/** Why a plan has to be thought through again. */
export interface Setback {
  /** One line, for a person. */
  summary: string;
  /** The findings in full, for the Planner. */
  detail: string;
  /** Equal for the same findings on the same tree. */
  fingerprint?: string | undefined;
  /** Rework changed nothing. */
  stalled?: boolean | undefined;
}

export interface Objection {
  tree: string;
  findings: string[];
}

/** What a run knows so far. It is rebuilt on replay, and outlives replans and retries. */
export interface Progress {
  /** The tree that work began on. */
  base: string;
  /** The goal's checks, on that tree. */
  baseline: CheckResult[];
  /** What is known of checks from before the work that is now open, by command. */
  before: Map<string, CheckResult>;
  /** The files that the tools have written in that work. */
  written: Set<string>;
  /** The Challenger's latest refusal, for the next Challenger to answer. */
  objection?: Objection | undefined;
  standards: Standards;
  /** The checks that have passed before a step. */
  guards: Set<string>;
  accepted: AcceptedStep[];
  /** The steps of the plan that are not accepted yet. */
  open: Step[];
  assumptions: string[];
  needsPlan: boolean;
  setback?: Setback | undefined;
}

/** The tree of the last accepted step. All changes since then are still to be reviewed. */
export const acceptedTree = ({ accepted, base }: Progress): string => accepted.at(-1)?.checked.tree ?? base;

export const byCommand = (results: readonly CheckResult[]): Map<string, CheckResult> =>
  new Map(results.map((result) => [result.command, result]));

/** Moves the first open step to the accepted ones. */
export function accept(progress: Progress, step: AcceptedStep): void {
  progress.accepted.push(step);
  progress.standards.accept(step.standards, step.checked.tree, step.examinations);
  progress.open = progress.open.slice(1);
  progress.before = byCommand(step.checked.results);
  progress.written = new Set();
  progress.setback = progress.objection = undefined;
}
