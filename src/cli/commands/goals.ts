import { UsageError } from "../../base/errors.ts";
import type { Answer } from "../../journal/records.ts";
import { Runs } from "../../sdk/runs.ts";
import { conclude, drive } from "../drive.ts";
import { exitCodes } from "../exit-codes.ts";
import { host, type Invocation } from "../invocation.ts";
import { brief } from "../story.ts";
import { canAsk, progress, safe } from "../terminal.ts";

/** The commands that work on a goal in this process. */

export async function run(call: Invocation, goal: string): Promise<number> {
  if (canAsk && !call.flags.unattended && !(await (await import("./trust.ts")).offerTrust(call)))
    return exitCodes.interrupted;
  const { check: checks, reviewPlan } = call.flags;
  return drive(call, (runtime, signal) => runtime.run(goal, { checks, reviewPlan, signal }));
}

export async function resume(call: Invocation, id: string): Promise<number> {
  const { runs, runId } = await Runs.find(id, call.options);
  const { host: itsHost } = await runs.get(runId);
  if (itsHost !== host) {
    throw new UsageError("other_host", `Run ${runId} was started by ${itsHost}. Only that can go on with it.`);
  }
  return goOn(call, runs, runId);
}

export const approve = (call: Invocation, id: string, waitId?: string): Promise<number> =>
  answer(call, id, waitId, { approved: true });

export const reject = (call: Invocation, id: string, waitId?: string): Promise<number> =>
  answer(call, id, waitId, { approved: false, reason: call.flags.reason?.trim() || undefined });

async function answer(call: Invocation, id: string, waitId: string | undefined, given: Answer): Promise<number> {
  const { runs, runId } = await Runs.find(id, call.options);
  const { wait, parked } = await runs.answer(runId, given, waitId);
  const summary = await runs.get(runId);
  progress(`${given.approved ? "Approved" : "Rejected"}: ${brief(wait.summary)}`);
  if (parked && summary.host === host) return goOn(call, runs, runId);
  progress(
    parked
      ? `The answer is stored. Only ${safe(summary.host)} can resume this run.`
      : "The run goes on in its own process.",
  );
  if (call.flags.json) conclude(call, summary);
  return 0;
}

function goOn({ flags, options }: Invocation, runs: Runs, runId: string): Promise<number> {
  return drive({ flags, options: { ...options, cwd: runs.root } }, (runtime, signal) =>
    runtime.resume(runId, { note: flags.note, signal }),
  );
}
