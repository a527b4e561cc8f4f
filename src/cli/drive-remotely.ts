import type { Cluster } from "../sdk/cluster/cluster.ts";
import type { Watching } from "../sdk/cluster/options.ts";
import type { RunSummary } from "../sdk/run-summary.ts";
import { conclude, drive, start } from "./drive.ts";
import { exitCodes } from "./exit-codes.ts";
import type { Invocation } from "./invocation.ts";
import { clusterOf } from "./remote.ts";
import { paint, progress, safe } from "./terminal.ts";

type Work = (cluster: Cluster, control: Watching) => Promise<RunSummary<unknown>>;

/** Hands a run to the cluster, and shows its progress as if it were here. Ctrl-C ends only the showing. */
export async function driveRemotely(call: Invocation, work: Work, driver = drive as typeof start): Promise<number> {
  if (call.flags.background) {
    const run = await work(await clusterOf(call), { background: true });
    conclude(call, run);
    return 0;
  }
  let interrupted = false;
  const code = await driver(call, async ({ onRecord, ...listeners }, { signal }) => {
    const cluster: Cluster = await clusterOf(call, {
      ...listeners,
      onRecord(record) {
        onRecord?.(record);
        if (record.type !== "start") return;
        progress(
          paint(
            "dim",
            `Run ${record.runId} is queued for the workers of "${safe(cluster.queue)}". Ctrl-C leaves it going.`,
          ),
        );
      },
    });
    const run = await work(cluster, { signal });
    interrupted = signal.aborted;
    return run;
  });
  return interrupted ? exitCodes.interrupted : code;
}

export const startRemotely = (call: Invocation, work: Work): Promise<number> => driveRemotely(call, work, start);
