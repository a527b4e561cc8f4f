import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { startDashboard } from "../../dashboard/server.ts";
import { Runs } from "../../sdk/runs.ts";
import { continueDetached } from "../background.ts";
import { host, type Invocation } from "../invocation.ts";
import { interruptible, progress, result, resultAsJson, safe } from "../terminal.ts";

/** The build puts the page beside the chunk that holds this module. */
const page = fileURLToPath(new URL("dashboard", import.meta.url));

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
      resume: (runId, { note, budget }) =>
        continueDetached(runId, { cwd }, { ...options, note, budget: { ...options.budget, ...budget } }),
    });
    if (flags.json) resultAsJson({ address });
    else result(address);
    progress(`Showing the runs of ${safe(cwd)}. Whoever has this address can steer them. Ctrl-C stops the dashboard.`);
    await stopped;
    await close();
    return 0;
  });
}
