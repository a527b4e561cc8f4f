import { resolve } from "node:path";
import type { Limits } from "../agent/budget.ts";
import type { GoalOptions, HarnessOptions, ResumeOptions } from "./goal-options.ts";
import type { RunSummary } from "./run-summary.ts";
import { defined, requireKnown, runtimeOptions } from "./setup.ts";

/** Drives a goal through Plan, Act, Critique and Replan, on a journal that survives the process. */
export class HarnessRuntime {
  readonly #options: HarnessOptions & { cwd: string; env: NodeJS.ProcessEnv };

  constructor(options: HarnessOptions = {}) {
    requireKnown(options, [
      ...runtimeOptions,
      "checks",
      "unattended",
      "onApproval",
      "onEvent",
      "host",
      "store",
      "clock",
    ]);
    const { cwd = ".", env = process.env, configFile } = options;
    this.#options = { ...options, cwd: resolve(cwd), env, configFile: configFile && resolve(configFile) };
  }

  /** Resolves when the run ends or parks. It rejects only for bad settings, or storage that fails. */
  async run(goal: string, options: GoalOptions = {}): Promise<RunSummary> {
    requireKnown(options, ["checks", "budget", "reviewPlan", "signal"]);
    return (await import("./goal-runner.ts")).startGoal(this.#with(options.budget), goal, options);
  }

  /** Goes on with a run that was interrupted, paused, waiting or failed. A run that is over is returned as it is. */
  async resume(runId: string, options: ResumeOptions = {}): Promise<RunSummary> {
    requireKnown(options, ["note", "budget", "signal"]);
    return (await import("./goal-runner.ts")).resumeGoal(this.#with(options.budget), runId, options);
  }

  #with(budget: Partial<Limits> | undefined) {
    return { ...this.#options, budget: { ...this.#options.budget, ...defined(budget) } };
  }
}
