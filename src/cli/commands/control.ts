import { UsageError } from "../../base/errors.ts";
import { hasEnded, type RunSummary } from "../../sdk/run-summary.ts";
import { nextSteps } from "../closing.ts";
import type { Invocation } from "../invocation.ts";
import { findRun, runsOf } from "../remote.ts";
import { warning } from "../story.ts";
import { progress, result, resultAsJson } from "../terminal.ts";

export async function pause(call: Invocation, id: string): Promise<number> {
  const { flags } = call;
  const { runs, runId } = await findRun(call, id);
  const before = await runs.get(runId);
  if (hasEnded(before.status))
    throw new UsageError("run_ended", `Run ${runId} has ended already: it is ${before.status}.`);
  if (before.status === "running") progress("Waiting for the current action to end…");
  const run = await runs.pause(runId);
  if (flags.json) resultAsJson(run);
  else if (run.status === "running") result(`Run ${runId} will pause when its current action ends.`);
  else if (flags.remote && run.status === "queued") result(`Run ${runId} will pause when a worker takes it on.`);
  else result([`Run ${runId} is ${run.status}.`, ...nextSteps(run)].join("\n"));
  return 0;
}

export async function cancel(call: Invocation, id: string): Promise<number> {
  const { flags } = call;
  let cancelled: RunSummary<unknown>[];
  if (id === "all") {
    // A cluster's runs are a whole team's.
    if (flags.remote) throw new UsageError("bad_option", "With --remote, cancel takes one run's id.");
    const runs = await runsOf(call);
    const unfinished = (await runs.list((error) => progress(warning(error.message)))).filter(
      (run) => !hasEnded(run.status),
    );
    cancelled = await Promise.all(unfinished.map(({ runId }) => runs.cancel(runId)));
  } else {
    const { runs, runId } = await findRun(call, id);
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
