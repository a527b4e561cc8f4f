import type { FileChange } from "../workspace/types.ts";
import type { Checked, CheckResult } from "./checks.ts";
import type { Step } from "./plan.ts";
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
}

/** Why a plan has to be thought through again. */
export interface Setback {
  /** One line, for a person. */
  summary: string;
  /** The findings in full, for the Planner. */
  detail: string;
  /** Equal for the same findings on the same tree. */
  fingerprint?: string | undefined;
}

/** What a run knows so far. It is rebuilt on replay, and outlives replans and retries. */
export interface Progress {
  /** The tree that work began on. */
  base: string;
  /** Each check's first result. Only one that failed at first proves anything by passing. */
  firstResults: Map<string, CheckResult>;
  accepted: AcceptedStep[];
  /** The steps of the plan that are not accepted yet. */
  open: Step[];
  assumptions: string[];
  needsPlan: boolean;
  setback?: Setback | undefined;
}

/** The tree of the last accepted step. All changes since then are still to be reviewed. */
export const acceptedTree = ({ accepted, base }: Progress): string => accepted.at(-1)?.checked.tree ?? base;
