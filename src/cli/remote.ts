import { UsageError } from "../base/errors.ts";
import type { Cluster } from "../sdk/cluster/cluster.ts";
import type { HarnessOptions } from "../sdk/goal-options.ts";
import { Runs } from "../sdk/runs.ts";
import type { Invocation } from "./invocation.ts";
import { warning } from "./story.ts";
import { progress } from "./terminal.ts";

/** What `--remote` changes: whose runs a command works on. */

const onWarning: HarnessOptions["onEvent"] = (event) =>
  void (event.type === "warning" && progress(warning(event.text)));

/** It is closed when the command ends. */
export async function clusterOf(call: Invocation, listeners: HarnessOptions = {}): Promise<Cluster> {
  const { sandbox, host, ...options } = call.options;
  const { onEvent = onWarning, onRecord, onApproval } = listeners;
  const { connectCluster } = await import("../sdk/cluster/connect.ts");
  const cluster = await connectCluster({ ...options, queue: call.flags.queue, onEvent, onRecord, onApproval });
  call.opened.push(cluster);
  return cluster;
}

export const runsOf = async (call: Invocation): Promise<Runs> =>
  call.flags.remote ? (await clusterOf(call)).runs : Runs.nearest(call.options);

export async function findRun(call: Invocation, id: string): Promise<{ runs: Runs; runId: string }> {
  if (!call.flags.remote) return Runs.find(id, call.options);
  const runs = await runsOf(call);
  return { runs, runId: await idIn(runs, id) };
}

export async function idIn(runs: Runs, id: string): Promise<string> {
  const runId = await runs.idOf(id);
  if (runId) return runId;
  throw new UsageError("unknown_run", `The cluster has no run "${id}". \`vera runs --remote\` lists its runs.`);
}
