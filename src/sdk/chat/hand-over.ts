import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Limits } from "../../agent/budget.ts";
import { amountOf } from "../../agent/spend.ts";
import type { ChimeraDesk } from "../chimeras/desk.ts";
import type { PinnedChimera } from "../chimeras/runner.ts";
import type { ChimeraRun } from "../chimeras/types.ts";
import { recall } from "../pinned.ts";
import { storeIn } from "../run-folders.ts";
import { isPausing } from "../run-summary.ts";
import { Runs } from "../runs.ts";

export interface HandOver {
  run: ChimeraRun;
  /** What it may have spent in all, for each limit that the person set. Undefined for a run that is to stay stopped. */
  budget: Partial<Limits> | undefined;
}

/** How long the actions in flight get to finish. One that is cut off may have to ask before it is repeated. */
const graceMs = 10_000;

/**
 * Stops a desk's runs so that they can be resumed, and shares out what is `left` of the budget. A run that a person has
 * paused gets no share. Nor does one that began elsewhere: alone, it would have its own permissions, and not the agent's.
 */
export async function handOver(
  desk: ChimeraDesk,
  where: { cwd: string; env: NodeJS.ProcessEnv },
  left: (unit: keyof Limits) => number | undefined,
  hurry: AbortSignal,
): Promise<HandOver[]> {
  const going = desk.going();
  if (going.length === 0) return [];
  const runs = new Runs(where);
  const before = await Promise.all(going.map((runId) => runs.get(runId)));
  const own = before.filter((run) => desk.began(run.runId) && !isPausing(run)).map(({ runId }) => runId);
  const pausing = Promise.allSettled(going.map((runId) => runs.pause(runId)));
  // The signal that is ending the conversation does not count as hurry.
  await Promise.race([desk.idle(), once(hurry, "abort"), sleep(graceMs, undefined, { ref: false })]);
  await desk.interrupt();
  await pausing;

  const stopped = (await desk.call("chimera_status", {})).runs.filter(
    ({ runId, status, reason }) =>
      going.includes(runId) && (status === "interrupted" || (status === "paused" && !reason)),
  );
  const share = async (run: ChimeraRun): Promise<HandOver> => {
    if (!own.includes(run.runId)) return { run, budget: undefined };
    const { pinned, remembered } = recall<PinnedChimera>(await storeIn(where.cwd, where.env).read(run.runId));
    const caps = [pinned.definitions[0].limits, remembered.budget];
    const spent = amountOf({ usage: run.usage, usd: run.usage.usd });
    const budget: Partial<Limits> = {};
    for (const [unit, used] of Object.entries({ ...spent, minutes: run.runningMs / 60_000 }) as [
      keyof Limits,
      number,
    ][]) {
      const rest = left(unit);
      // Minutes pass for all runs at once. A budget that is given on resume would raise the run's own limits.
      const parts = unit === "minutes" ? 1 : stopped.filter(({ runId }) => own.includes(runId)).length;
      if (rest !== undefined) budget[unit] = Math.min(used + rest / parts, ...caps.flatMap((cap) => cap[unit] ?? []));
    }
    return { run, budget };
  };
  return Promise.all(stopped.map(share));
}
