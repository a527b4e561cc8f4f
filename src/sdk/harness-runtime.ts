import type { Limits } from "../agent/budget.ts";
import { defined } from "../base/defined.ts";
import {
  type Anchored,
  anchored,
  type FlowOptions,
  type GoalOptions,
  type HarnessOptions,
  harnessOptions,
  type ResumeOptions,
} from "./goal-options.ts";
import type { RunSummary } from "./run-summary.ts";
import { requireKnown } from "./setup.ts";

const flowOptions = ["checks", "budget", "reviewPlan", "unprotect", "signal", "background"] as const;

/** Drives a goal through Plan, Act, Critique and Replan, on a journal that survives the process. */
export class HarnessRuntime {
  readonly #options: Anchored<HarnessOptions>;

  constructor(options: HarnessOptions = {}) {
    requireKnown(options, [...harnessOptions, "checks"]);
    this.#options = anchored(options);
  }

  /** Resolves when the run ends or parks. It rejects only for bad settings, or storage that fails. */
  async run(goal: string, options: GoalOptions = {}): Promise<RunSummary> {
    requireKnown(options, [...flowOptions, "worktree"]);
    return (await import("./goal-runner.ts")).startGoal(this.#with(options.budget), goal, options);
  }

  /** The same, with the goal and the steps of a Markdown flow. Without a name, the project must have just one. */
  async runFlow(name?: string, options: FlowOptions = {}): Promise<RunSummary> {
    requireKnown(options, flowOptions);
    return (await import("./goal-runner.ts")).startFlow(this.#with(options.budget), name, options);
  }

  /** Goes on with a run that was interrupted, paused, waiting or failed. A run that is over is returned as it is. */
  async resume(runId: string, options: ResumeOptions = {}): Promise<RunSummary> {
    requireKnown(options, ["note", "budget", "signal", "background"]);
    return (await import("./goal-runner.ts")).resumeGoal(this.#with(options.budget), runId, options);
  }

  #with(budget: Partial<Limits> | undefined) {
    return { ...this.#options, budget: { ...this.#options.budget, ...defined(budget) } };
  }
}
