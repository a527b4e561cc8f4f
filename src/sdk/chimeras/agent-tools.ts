import type { RunContext, RunTool } from "../../agent/agent.ts";
import type { ToolIntent } from "../../agent/tool-call.ts";
import { oneLine } from "../../base/text.ts";
import { newRunId } from "../../journal/journal.ts";
import type { Effect } from "../../journal/scope.ts";
import { listWorkflows } from "../../workflow/library.ts";
import type { Casting } from "../casting.ts";
import { Runs } from "../runs.ts";
import { maxDepth } from "../subagent.ts";
import { ChimeraDesk } from "./desk.ts";
import { surroundingsOf } from "./library.ts";
import type { ChimeraOptions } from "./options.ts";
import type { Errand } from "./runner.ts";
import { catalogOf, chimeraTools } from "./tool-specs.ts";
import type { Caller, DeskReply } from "./types.ts";

/** The chimera tools for Vera's own agents. A run that one starts has that agent's permissions, and spends its budget. */

export type HostDesk = Pick<ChimeraDesk, "call">;

/** Reads the workflows once, and gives what makes each agent's tools. There are none where no workflow is visible. */
export async function chimeraToolsOf(casting: Casting): Promise<(denied: readonly string[]) => RunTool[]> {
  const catalog = catalogOf(await listWorkflows(await surroundingsOf(casting)));
  const { workspace, setup } = casting;
  const where = { cwd: workspace.root, env: setup.env, project: setup.project };
  return (denied) =>
    (catalog ? chimeraTools : []).map((spec) => ({
      ...spec,
      access: "run",
      guidance: spec.name === "chimera" ? catalog : undefined,
      async run(effect, context, input) {
        const desk = casting.desk ?? new ChimeraDesk({ ...where, conversation: context.runId });
        const summary = workspace.redact(`${spec.name} ${oneLine(JSON.stringify(input ?? {}), 100)}`);
        if (spec.name !== "chimera") return { ...(await desk.call(spec.name, input)), summary };
        const call = { effect, context, desk, summary, stored: new Runs(where) };
        return { ...(await follow(call, callerFor(casting, denied, call), input)), summary, mayChange: true };
      },
    }));
}

interface Call {
  effect: Effect;
  context: RunContext;
  desk: HostDesk;
  stored: Runs;
  summary: string;
}

function callerFor(casting: Casting, denied: readonly string[], { effect, context }: Call): Caller & Errand {
  const { budget, caps = [], depth = 0, durable, policy, unattended, runId } = context;
  const { options } = casting.setup as { options: ChimeraOptions };
  const inherited = [
    "adapter",
    "modelSource",
    "model",
    "config",
    "configFile",
    "budget",
    "host",
    "clock",
    "onApproval",
  ] as const;
  return {
    ...Object.fromEntries(inherited.map((key) => [key, options[key]])),
    tools: casting.ownTools,
    unattended,
    signal: effect.signal,
    patron: {
      permissions: { ...casting.permissions, posture: policy.posture },
      sponsor: { budget, key: effect.key, caps },
      depth: depth + 1,
      denied,
      parentRunId: durable ? runId : undefined,
    },
  } as Caller & Errand;
}

const refusal = (text: string) => ({ text, isError: true });

/** Starts or resumes a run. One in the foreground is taken to its end, with its questions put to the agent's person. */
async function follow(
  { effect, context, desk, stored, summary }: Call,
  caller: Caller & Errand,
  input: unknown,
): Promise<Pick<DeskReply, "text" | "isError">> {
  const { background, resumeRunId } = (input ?? {}) as { background?: unknown; resumeRunId?: unknown };
  if ((context.depth ?? 0) >= maxDepth)
    return refusal(`Agents and workflows nest at most ${maxDepth} deep. Do this yourself.`);
  if (background && context.durable)
    return refusal("Your work is checked when you finish, so nothing may go on behind it. Leave out background.");

  const earlier = (effect.cutOff?.intent as ToolIntent | undefined)?.runId;
  const runId = earlier ?? (resumeRunId ? String(resumeRunId).trim() : newRunId(Date.now()));
  // Whoever can start a goal, such as a model in another program, gets no hold on a person's runs through it.
  if (resumeRunId && context.durable && (await desk.call("chimera_status", { runId })).isError)
    return refusal(`Run ${JSON.stringify(runId)} was not started as part of this work, so you cannot resume it.`);
  await effect.begin({ summary, repeatable: false, runId } satisfies ToolIntent);
  if (background) return desk.call("chimera", input, { ...caller, runId });

  // A run that a crash cut off is resumed, and never started twice. One that has failed stays so.
  const before = earlier && (await stored.get(earlier).catch(() => undefined));
  if (before && before.status === "failed") return refusal((await desk.call("chimera_status", { runId })).text);
  let pausing: Promise<unknown> | undefined;
  // A stop aborts both signals, one after the other, and needs no pause.
  const pause = () => {
    pausing = Promise.resolve().then(async () => effect.signal.aborted || stored.pause(runId).catch(() => {}));
  };
  effect.pausing.addEventListener("abort", pause);
  try {
    for (let request = before ? { resumeRunId: runId } : input; ; request = { resumeRunId: runId }) {
      const reply = await desk.call("chimera", request, { ...caller, runId, onApproval: undefined });
      const [run] = reply.runs;
      await pausing;
      effect.signal.throwIfAborted();
      if (run?.status === "paused" && effect.pausing.aborted) await effect.sleep(0);
      const wait = run?.waits.find(({ type }) => type === "approval");
      if (!wait || context.unattended) return reply;
      const { id, summary, detail, reason } = wait;
      await stored.answer(runId, await effect.ask({ summary, detail, reason }, `${effect.key}/${id}`), id);
    }
  } finally {
    effect.pausing.removeEventListener("abort", pause);
  }
}
