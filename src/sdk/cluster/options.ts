import type { Tool } from "../../tools/tool.ts";
import type { Workflow } from "../define-workflow.ts";
import type { HarnessOptions } from "../goal-options.ts";
import type { RuntimeOptions } from "../setup.ts";

/** `posture` and `budget` are what is asked for. A worker's own cap them, and `model` is a name that workers know. */
export interface ClusterOptions extends Pick<HarnessOptions, (typeof clusterOptions)[number] & keyof HarnessOptions> {
  /** The task queue that new runs go to; the config's `cluster.queue`, or `vera`, by default. */
  queue?: string | undefined;
}

export const clusterOptions = [
  ...(["cwd", "config", "configFile", "project", "env", "queue"] as const),
  ...(["model", "posture", "budget", "unattended", "checks", "onApproval", "onEvent", "onRecord"] as const),
] as const;

/** Whether a call waits for its run. */
export interface Watching {
  /** Resolve as soon as the run is stored, and not when it ends or parks. */
  background?: boolean | undefined;
  /** Aborting stops the waiting. The run goes on. */
  signal?: AbortSignal | undefined;
}

/** `posture` and `budget` cap every run. `cwd` is only where the config is looked for. */
export interface WorkerOptions extends Omit<RuntimeOptions, "project"> {
  queue?: string | undefined;
  /** How many runs it works on at once; 4 by default. */
  concurrency?: number | undefined;
  /** The TypeScript workflows that can be submitted by name. */
  workflows?: readonly Workflow<never, unknown>[] | undefined;
  /** From `defineTool`, for the agents of every run. */
  tools?: readonly Tool[] | undefined;
  /** Refuse the calls that need approval, so that no submitter can approve them. */
  unattended?: boolean | undefined;
  onLog?: ((line: string) => void) | undefined;
}

export interface ClusterWorker {
  /** As journals and Temporal show it. */
  name: string;
  queue: string;
  concurrency: number;
  /** Resolves once it has stopped. It rejects if Temporal refuses the worker. */
  done: Promise<void>;
  /**
   * Takes no more runs, lets the actions in flight end, and hands its runs to other workers. What is still in flight
   * after `seconds`, 300 by default, is cut off. It resolves with `done`.
   */
  drain(options?: { seconds?: number | undefined }): Promise<void>;
}
