import { UsageError } from "../../base/errors.ts";
import { hasEnded, type RunSummary } from "../../sdk/run-summary.ts";
import { Runs } from "../../sdk/runs.ts";
import { nextSteps } from "../closing.ts";
import type { Invocation } from "../invocation.ts";
import { warning } from "../story.ts";
import { progress, result, resultAsJson } from "../terminal.ts";

export async function pause({ flags, options }: Invocation, id: string): Promise<number> {
  const { runs, runId } = await Runs.find(id, options);
  const before = await runs.get(runId);
  if (hasEnded(before.status))
    throw new UsageError("run_ended", `Run ${runId} has ended already: it is ${before.status}.`);
  if (before.status === "running") progress("Waiting for the current action to end…");
  const run = await runs.pause(runId);
  if (flags.json) resultAsJson(run);
  else if (run.status === "running") result(`Run ${runId} will pause when its current action ends.`);
  else result([`Run ${runId} is ${run.status}.`, ...nextSteps(run)].join("\n"));
  return 0;
}

export async function cancel({ flags, options }: Invocation, id: string): Promise<number> {
  let cancelled: RunSummary<unknown>[];
  if (id === "all") {
    const runs = Runs.nearest(options);
    const unfinished = (await runs.list((error) => progress(warning(error.message)))).filter(
      (run) => !hasEnded(run.status),
    );
    cancelled = await Promise.all(unfinished.map(({ runId }) => runs.cancel(runId)));
  } else {
    const { runs, runId } = await Runs.find(id, options);
    cancelled = [await runs.cancel(runId)];
  }
  const line = (run: RunSummary<unknown>) =>
    hasEnded(run.status)
      ? `Run ${run.runId} is ${run.status}.`
      : `Run ${run.runId} does not respond. It ends as soon as its process does.`;
  if (flags.json) resultAsJson(id === "all" ? cancelled : cancelled[0]);
  else result(cancelled.map(line).join("\n") || "No run here is unfinished.");
  return cancelled.every(({ status }) => hasEnded(status)) ? 0 : 1;
}
