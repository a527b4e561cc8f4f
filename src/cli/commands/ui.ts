import { once } from "node:events";
import { fileURLToPath } from "node:url";
import type { Resumption } from "../../dashboard/protocol.ts";
import { startDashboard } from "../../dashboard/server.ts";
import { Runs } from "../../sdk/runs.ts";
import { continueDetached } from "../background.ts";
import { host, type Invocation } from "../invocation.ts";
import { interruptible, progress, result, resultAsJson, safe } from "../terminal.ts";

/** The build puts the page beside the chunk that holds this module. */
const page = fileURLToPath(new URL("dashboard", import.meta.url));

function flagsOf({ note, budget = {} }: Resumption): string[] {
  const limits = Object.entries(budget).map(([name, amount]) => [`budget-${name}`, amount]);
  return [["note", note], ...limits].flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
}

export function ui({ flags, options }: Invocation): Promise<number> {
  const cwd = Runs.nearest(options).root;
  return interruptible(async ({ signal }) => {
    const stopped = once(signal, "abort");
    const { address, close } = await startDashboard({
      cwd,
      env: options.env,
      port: flags.port ?? 0,
      page,
      host,
      resume: (runId, how) => continueDetached(runId, { cwd }, flagsOf(how)),
    });
    if (flags.json) resultAsJson({ address });
    else result(address);
    progress(`Showing the runs of ${safe(cwd)}. Whoever has this address can steer them. Ctrl-C stops the dashboard.`);
    await stopped;
    await close();
    return 0;
  });
}
