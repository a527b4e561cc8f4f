import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ApplicationFailure, Context } from "@temporalio/activity";
import { DefaultLogger, IllegalStateError, NativeConnection, Runtime, Worker } from "@temporalio/worker";
import { codeOf } from "../base/errors.ts";
import { type TemporalSettings, temporalFailure } from "./temporal-client.ts";

export interface Activities {
  /** Takes a run as far as it goes. It rejects if some worker has to try again. */
  advance(runId: string): Promise<"parked" | "ended">;
}

export interface PollingOptions extends Activities {
  settings: TemporalSettings;
  name: string;
  queue: string;
  concurrency: number;
  warn(text: string): void;
}

const heartbeatMs = 1000;
/** A run that is handed over goes on at once, and one whose holder lives on is seldom asked for. */
const retryMs: Record<string, number> = { handed_over: 500, lock_lost: 500, run_locked: 4000 };

/** Bundling takes memory that is never given back, and every command that a large process starts is the slower for it. */
async function bundledWorkflow(): Promise<{ code: string }> {
  // The build puts it beside the chunk that holds this module.
  const bundler = fileURLToPath(new URL("temporal-bundler.js", import.meta.url));
  const { stdout } = await promisify(execFile)(process.execPath, [bundler], { maxBuffer: Number.POSITIVE_INFINITY });
  return { code: stdout };
}

function installRuntime(warn: (text: string) => void): void {
  const logger = new DefaultLogger("ERROR", ({ message }) => warn(`Temporal: ${message}`));
  try {
    Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: "ERROR", forward: {} } } });
  } catch (error) {
    // A process has one, and the application's own stays.
    if (!(error instanceof IllegalStateError)) throw error;
  }
}

/**
 * Temporal's cancellation is not heeded. It comes when Temporal has lost sight of the activity, as after its restart,
 * and the lease alone says whose the run is. So an outage of Temporal cuts no action off.
 */
function heartbeating(advance: Activities["advance"]): Activities["advance"] {
  return async (runId) => {
    const context = Context.current();
    const beating = setInterval(() => context.heartbeat(), heartbeatMs);
    try {
      return await advance(runId);
    } catch (error) {
      const type = codeOf(error) ?? "error";
      // Only ids and codes cross Temporal, and no text of a run.
      throw ApplicationFailure.create({ type, message: type, nextRetryDelay: retryMs[type] ?? 10_000 });
    } finally {
      clearInterval(beating);
    }
  };
}

/** Takes runs from a task queue. After `stop` it takes no more, and `done` resolves once it has none. */
export async function poll({ settings, name, queue, concurrency, advance, warn }: PollingOptions) {
  installRuntime(warn);
  const workflowBundle = await bundledWorkflow();
  const unusable = (cause: unknown) => Promise.reject(temporalFailure(settings, cause));
  const connection = await NativeConnection.connect(
    settings.connection as Parameters<typeof NativeConnection.connect>[0],
  ).catch(unusable);
  const worker = await Worker.create({
    connection,
    namespace: settings.namespace,
    identity: name,
    taskQueue: queue,
    workflowBundle,
    activities: { advance: heartbeating(advance) },
    maxConcurrentActivityTaskExecutions: concurrency,
    // Each open poll of a frozen worker swallows one task for a time-out.
    maxConcurrentActivityTaskPolls: Math.min(concurrency, 2),
    maxConcurrentWorkflowTaskPolls: 2,
    // A cached workflow is tied to its worker, and waits for that one even when it is dead.
    maxCachedWorkflows: 0,
    maxHeartbeatThrottleInterval: heartbeatMs,
  }).catch((error) => connection.close().then(() => unusable(error)));
  const done = worker
    .run()
    .catch(unusable)
    .finally(() => connection.close());
  return { done, stop: () => void (worker.getState() === "RUNNING" && worker.shutdown()) };
}
