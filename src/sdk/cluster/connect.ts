import type { Cluster } from "./cluster.ts";
import type { ClusterOptions, ClusterWorker, WorkerOptions } from "./options.ts";

/** Connects to the config's `cluster`. Close it when you are done; its runs go on. */
export const connectCluster = async (options: ClusterOptions = {}): Promise<Cluster> =>
  (await import("./cluster.ts")).Cluster.connect(options);

/** Resolves once the worker is taking runs from the config's `cluster`. */
export const startWorker = async (options: WorkerOptions = {}): Promise<ClusterWorker> =>
  (await import("./worker.ts")).openWorker(options);
