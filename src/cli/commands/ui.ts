import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Limits } from "../../agent/budget.ts";
import { defined } from "../../base/defined.ts";
import { type DashboardOptions, startDashboard } from "../../dashboard/server.ts";
import { clusterHost } from "../../sdk/run-origin.ts";
import { Runs } from "../../sdk/runs.ts";
import { continueDetached } from "../background.ts";
import { host, type Invocation } from "../invocation.ts";
import { clusterOf } from "../remote.ts";
import { interruptible, progress, result, resultAsJson, safe } from "../terminal.ts";

/** The build puts the page beside the chunk that holds this module. */
const page = fileURLToPath(new URL("dashboard", import.meta.url));

async function steeringOf(call: Invocation): Promise<Pick<DashboardOptions, "runs" | "host" | "resume">> {
  const { flags, options } = call;
  if (flags.remote) {
    const cluster = await clusterOf(call);
    const resume: DashboardOptions["resume"] = async (runId, how) =>
      void (await cluster.resume(runId, {
        note: how.note,
        budget: defined(how.budget) as Partial<Limits>,
        background: true,
      }));
    return { runs: cluster.runs, host: clusterHost, resume };
  }
  const runs = Runs.nearest(options);
  return {
    runs,
    host,
    resume: (runId, { note, budget }) =>
      continueDetached(runId, { cwd: runs.root }, { ...options, note, budget: { ...options.budget, ...budget } }),
  };
}

export async function ui(call: Invocation): Promise<number> {
  const { flags } = call;
  const steering = await steeringOf(call);
  const whose = flags.remote ? "the cluster" : safe(steering.runs.root);
  return interruptible(async ({ signal }) => {
    const stopped = once(signal, "abort");
    const { address, close } = await startDashboard({ ...steering, port: flags.port ?? 0, page });
    if (flags.json) resultAsJson({ address });
    else result(address);
    progress(`Showing the runs of ${whose}. Whoever has this address can steer them. Ctrl-C stops the dashboard.`);
    await stopped;
    await close();
    return 0;
  });
}
