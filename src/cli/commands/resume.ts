import { UsageError } from "../../base/errors.ts";
import type { Answer } from "../../journal/records.ts";
import { ChimeraRuntime } from "../../sdk/chimeras/runtime.ts";
import { HarnessRuntime } from "../../sdk/harness-runtime.ts";
import { whereAsked } from "../../sdk/relay.ts";
import type { RunSummary } from "../../sdk/run-summary.ts";
import { Runs } from "../../sdk/runs.ts";
import { detach, mustDetach } from "../background.ts";
import { conclude, drive } from "../drive.ts";
import { driveRemotely } from "../drive-remotely.ts";
import { host, type Invocation } from "../invocation.ts";
import { idIn } from "../remote.ts";
import { brief } from "../story.ts";
import { progress, safe } from "../terminal.ts";

/** The commands that go on with a stored run in this process. */

export async function resume(call: Invocation, id: string): Promise<number> {
  const { remote, note } = call.flags;
  if (remote)
    return driveRemotely(call, async (cluster, control) =>
      cluster.resume(await idIn(cluster.runs, id), { ...control, note }),
    );
  const { runs, runId } = await Runs.find(id, call.options);
  const run = await runs.get(runId);
  if (run.host !== host) {
    throw new UsageError("other_host", `Run ${runId} was started by ${run.host}. Only that can go on with it.`);
  }
  return goOn(call, runs, run);
}

export const approve = (call: Invocation, id: string, waitId?: string): Promise<number> =>
  answer(call, id, waitId, { approved: true });

export const reject = (call: Invocation, id: string, waitId?: string): Promise<number> =>
  answer(call, id, waitId, { approved: false, reason: call.flags.reason?.trim() || undefined });

async function answer(call: Invocation, id: string, waitId: string | undefined, given: Answer): Promise<number> {
  if (call.flags.remote) return answerRemotely(call, id, waitId, given);
  if (mustDetach(call)) return detach(call);
  const { runs, runId: named } = await Runs.find(id, call.options);
  const { runId, waitId: asked } = await whereAsked(runs, named, waitId);
  const { wait, parked } = await runs.answer(runId, given, asked);
  const summary = await runs.get(runId);
  progress(`${given.approved ? "Approved" : "Rejected"}: ${brief(wait.summary)}`);
  if (parked && summary.host === host) return goOn(call, runs, summary);
  progress(
    parked
      ? `The answer is stored. Only ${safe(summary.host)} can resume this run.`
      : "The run goes on in its own process.",
  );
  if (call.flags.json) conclude(call, summary);
  return 0;
}

function answerRemotely(call: Invocation, id: string, waitId: string | undefined, given: Answer): Promise<number> {
  const { model, posture, unattended, budget } = call.options;
  if ([model, posture, unattended, ...Object.values(budget ?? {})].some((value) => value !== undefined))
    throw new UsageError("bad_option", "With --remote, an answer changes no setting. Give those to resume first.");
  return driveRemotely(call, async (cluster, control) =>
    cluster.answer(await idIn(cluster.runs, id), given, { ...control, waitId }),
  );
}

async function goOn(call: Invocation, runs: Runs, { runId, kind, parentRunId }: RunSummary<unknown>): Promise<number> {
  if (parentRunId && (await runs.isUnfinished(parentRunId))) return goOn(call, runs, await runs.get(parentRunId));
  const { flags, options } = call;
  const Runtime = kind === "workflow" ? ChimeraRuntime : HarnessRuntime;
  return drive({ ...call, options: { ...options, cwd: runs.root } }, (options, control) =>
    new Runtime(options).resume(runId, { ...control, note: flags.note, budget: options.budget }),
  );
}
