import {
  condition,
  continueAsNew,
  defineSignal,
  proxyActivities,
  setHandler,
  workflowInfo,
} from "@temporalio/workflow";
import type { Activities } from "./temporal-worker.ts";

/**
 * The one Temporal workflow of a run. It holds the run's id and nothing else, so its history grows with the times that
 * the run parks, and never with its work. Open histories are replayed on this code: change it only behind `patched`.
 */

const patience = {
  startToCloseTimeout: "365 days",
  // Longer than a lease, so that the next worker finds the run free.
  heartbeatTimeout: "7 seconds",
} as const;

// A retry joins the back of its queue. So only a run's first try waits in line, and all later ones go ahead of new runs.
const inLine = proxyActivities<Activities>({ ...patience, retry: { maximumAttempts: 1 } });
const ahead = proxyActivities<Activities>({
  ...patience,
  retry: { initialInterval: "200 ms", backoffCoefficient: 1 },
  priority: { priorityKey: 1 },
});

export async function veraRun(runId: string, begun = false): Promise<void> {
  let woken = false;
  setHandler(defineSignal("wake"), () => {
    woken = true;
  });
  do {
    woken = false;
    const standing = (!begun && (await inLine.advance(runId).catch(() => false))) || (await ahead.advance(runId));
    begun = true;
    if (standing === "parked") await condition(() => woken, "1 day");
    else if (!woken) return;
  } while (!workflowInfo().continueAsNewSuggested);
  await continueAsNew(runId, begun);
}
