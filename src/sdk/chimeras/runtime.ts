import type { Entry } from "../../workflow/library.ts";
import { type Anchored, anchored, harnessOptions } from "../goal-options.ts";
import type { RunSummary } from "../run-summary.ts";
import { requireKnown } from "../setup.ts";
import type { ChimeraOptions, ChimeraResumeOptions, ChimeraRunOptions } from "./options.ts";

/** Finds, checks and runs YAML workflows. A workflow is named by its name, or by the path of its file. */
export class ChimeraRuntime {
  readonly #options: Anchored<ChimeraOptions>;

  constructor(options: ChimeraOptions = {}) {
    requireKnown(options, [...harnessOptions, "tools"]);
    this.#options = anchored(options);
  }

  /** Every workflow in reach, hidden and broken ones included, each with its mistakes. */
  async list(): Promise<Entry[]> {
    return (await import("./library.ts")).workflowsFor(this.#options);
  }

  /** One workflow, with its mistakes. It rejects only if there is no such workflow. */
  async find(workflow: string): Promise<Entry> {
    return (await import("./library.ts")).workflowFor(this.#options, workflow);
  }

  /** Resolves when the run ends or parks. It rejects for a mistake that shows before it starts, or storage that fails. */
  async run(workflow: string, options: ChimeraRunOptions = {}): Promise<RunSummary<unknown>> {
    requireKnown(options, ["inputs", "budget", "unprotect", "signal", "background"]);
    return (await import("./runner.ts")).startChimera(this.#options, workflow, options);
  }

  /** Goes on with a run that was interrupted, paused, waiting or failed. A run that is over is returned as it is. */
  async resume(runId: string, options: ChimeraResumeOptions = {}): Promise<RunSummary<unknown>> {
    requireKnown(options, ["note", "budget", "signal", "background"]);
    return (await import("./runner.ts")).resumeChimera(this.#options, runId, options);
  }
}
