import { resolve } from "node:path";
import type { Limits } from "../agent/budget.ts";
import { UsageError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import type { Clock } from "../journal/clock.ts";
import type { JournalRecord } from "../journal/records.ts";
import type { Store } from "../journal/store.ts";
import type { OnApproval } from "./approvals.ts";
import type { RunEvent } from "./events.ts";
import { type RuntimeOptions, runtimeOptions } from "./setup.ts";

export interface HarnessOptions extends RuntimeOptions {
  /** Commands that must pass for a goal to complete. They replace the config's. */
  checks?: readonly string[] | undefined;
  /** Refuse a call that needs approval, and let the agent find another way, where the run would otherwise park. */
  unattended?: boolean | undefined;
  /** Answers the run's questions. Without it, or when it gives undefined, the run parks as `waiting`. */
  onApproval?: OnApproval | undefined;
  onEvent?: ((event: RunEvent) => void) | undefined;
  /** Gets each record of the journal as it is written, the start record included. */
  onRecord?: ((record: JournalRecord) => void) | undefined;
  /** The name under which other programs refer to this one, as the only one that can resume its runs. */
  host?: string | undefined;
  /** Files under `<cwd>/.chimera` by default. */
  store?: Store | undefined;
  clock?: Clock | undefined;
}

export const harnessOptions = [
  ...runtimeOptions,
  "unattended",
  "onApproval",
  "onEvent",
  "onRecord",
  "host",
  "store",
  "clock",
] as const;

export type Anchored<Options> = Options & { cwd: string; env: NodeJS.ProcessEnv };

/** Fixes the paths, so that a later change of the current folder changes nothing. */
export function anchored<Options extends RuntimeOptions>(options: Options): Anchored<Options> {
  const { cwd = ".", env = process.env, configFile } = options;
  return { ...options, cwd: resolve(cwd), env, configFile: configFile && resolve(configFile) };
}

export interface GoalOptions {
  checks?: readonly string[] | undefined;
  budget?: Partial<Limits> | undefined;
  /** Ask for approval of each plan before work on it begins. */
  reviewPlan?: boolean | undefined;
  /** Globs of protected files that may be altered without asking. The report names those that were. */
  unprotect?: readonly string[] | undefined;
  /** Work in a git worktree, and commit each accepted step to a new branch. */
  worktree?: boolean | undefined;
  /** Wait for a place among the workspace's background runs first. Meanwhile the run is `queued`. */
  background?: boolean | undefined;
  /** Aborting stops the run as `interrupted`. It can be resumed. */
  signal?: AbortSignal | undefined;
}

export type FlowOptions = Omit<GoalOptions, "worktree">;

export interface ResumeOptions extends Pick<GoalOptions, "background" | "signal"> {
  /** Every agent of the run is told this from now on. */
  note?: string | undefined;
  /** New limits for the whole run, what it has spent included. */
  budget?: Partial<Limits> | undefined;
}

export function requireGlobs(unprotect: unknown): void {
  if (!Array.isArray(unprotect) || !unprotect.every(isText))
    throw new UsageError("bad_option", "`unprotect` must be a list of globs that are not empty.");
}
