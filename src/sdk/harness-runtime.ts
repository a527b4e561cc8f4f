import { resolve } from "node:path";
import type { Limits } from "../agent/budget.ts";
import type { Clock } from "../journal/clock.ts";
import { Journal, newRunId } from "../journal/journal.ts";
import type { Answer, Wait } from "../journal/records.ts";
import type { Store } from "../journal/store.ts";
import type { Asker } from "../journal/waits.ts";
import { type RunEvent, shielded } from "./events.ts";
import { attemptGoal } from "./goal-attempt.ts";
import { type Prepared, prepareResumption, prepareStart } from "./preparation.ts";
import { postSign, storeIn } from "./run-folders.ts";
import type { RunSummary } from "./run-summary.ts";
import { viewOf } from "./run-view.ts";
import { Runs, untrustedRun } from "./runs.ts";
import { defined, type RuntimeOptions, requireKnown, runtimeOptions } from "./setup.ts";

/** `detail` is exactly what would happen. `signal` aborts if the question is answered elsewhere, or the run stops. */
export type ApprovalRequest = Omit<Wait, "hash" | "type"> & { runId: string; signal: AbortSignal };
type Response = boolean | Answer | undefined;

export interface HarnessOptions extends RuntimeOptions {
  /** Commands that must pass for a goal to complete. They replace the config's. */
  checks?: readonly string[] | undefined;
  /** Refuse a call that needs approval, and let the agent find another way, where the run would otherwise park. */
  unattended?: boolean | undefined;
  /** Answers the run's questions. Without it, or when it gives undefined, the run parks as `waiting`. */
  onApproval?: ((request: ApprovalRequest) => Response | Promise<Response>) | undefined;
  onEvent?: ((event: RunEvent) => void) | undefined;
  /** The name under which other programs refer to this one, as the only one that can resume its runs. */
  host?: string | undefined;
  /** Files under `<cwd>/.chimera` by default. */
  store?: Store | undefined;
  clock?: Clock | undefined;
}

export interface GoalOptions {
  checks?: readonly string[] | undefined;
  budget?: Partial<Limits> | undefined;
  /** Ask for approval of each plan before work on it begins. */
  reviewPlan?: boolean | undefined;
  /** Aborting stops the run as `interrupted`. It can be resumed. */
  signal?: AbortSignal | undefined;
}

export interface ResumeOptions {
  /** Every agent of the run is told this from now on. */
  note?: string | undefined;
  /** New limits for the whole run, what it has spent included. */
  budget?: Partial<Limits> | undefined;
  signal?: AbortSignal | undefined;
}

/** Drives a goal through Plan, Act, Critique and Replan, on a journal that survives the process. */
export class HarnessRuntime {
  readonly #options: HarnessOptions & { cwd: string; env: NodeJS.ProcessEnv };
  readonly #store: Store;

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
    this.#store = options.store ?? storeIn(resolve(cwd), env);
  }

  /** Resolves when the run ends or parks. It rejects only for bad settings, or storage that fails. */
  async run(goal: string, options: GoalOptions = {}): Promise<RunSummary> {
    requireKnown(options, ["checks", "budget", "reviewPlan", "signal"]);
    const { checks = this.#options.checks, budget, reviewPlan, signal } = options;
    const { clock, host = `the application ${process.argv[1] ?? process.title}` } = this.#options;
    const runId = newRunId(clock?.now() ?? Date.now());
    const { input, prepared } = await prepareStart(runId, this.#with(budget), goal, { checks, reviewPlan });
    const journal = await Journal.create(
      this.#store,
      { runId, kind: "goal", title: input.goal.text, host, input },
      clock,
    );
    try {
      return await this.#attempt(journal, prepared, signal);
    } finally {
      await journal.close();
    }
  }

  /** Goes on with a run that was interrupted, paused, waiting or failed. A run that is over is returned as it is. */
  async resume(runId: string, options: ResumeOptions = {}): Promise<RunSummary> {
    requireKnown(options, ["note", "budget", "signal"]);
    const journal = await Journal.open(this.#store, runId, this.#options.clock);
    try {
      const { history, past } = journal;
      if (!history.trusted) throw untrustedRun(runId);
      const status = history.stop?.status;
      // Another home's word that the checks passed does not count.
      if (status === "cancelled" || (status === "completed" && past.at(-1)?.type !== "adopt")) {
        return viewOf(past).summary(false);
      }
      const prepared = await prepareResumption(this.#with(options.budget), past, options.note);
      return await this.#attempt(journal, prepared, options.signal);
    } finally {
      await journal.close();
    }
  }

  #with(budget: Partial<Limits> | undefined): HarnessOptions {
    return { ...this.#options, budget: { ...this.#options.budget, ...defined(budget) } };
  }

  async #attempt(journal: Journal, prepared: Prepared, signal: AbortSignal | undefined): Promise<RunSummary> {
    const { cwd, env, store } = this.#options;
    if (!store) postSign(journal.runId, cwd, env);
    const others = (await new Runs({ cwd, env, store }).live()).filter((runId) => runId !== journal.runId);
    if (others.length > 0) {
      prepared.warnings.push(
        `Run ${others.join(" and ")} is at work in this folder too. Each will take the other's changes for its own.`,
      );
    }
    return attemptGoal(journal, prepared, this.#hooks(journal.runId, signal));
  }

  #hooks(runId: string, signal: AbortSignal | undefined) {
    const { onApproval, onEvent } = this.#options;
    const ask: Asker | undefined =
      onApproval &&
      (async ({ id, summary, detail, reason }, signal) => {
        const response = await onApproval({ runId, id, summary, detail, reason, signal });
        if (response === undefined || response === null) return undefined;
        // Nothing but a plain yes approves.
        return typeof response === "object"
          ? { approved: response.approved === true, reason: response.reason }
          : { approved: response === true };
      });
    return { ask, signal, emit: shielded(onEvent) };
  }
}
