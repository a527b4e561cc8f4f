import type { RunContext, ScopedTool } from "../../agent/agent.ts";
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
import type { Patron } from "./runner.ts";
import { catalogOf, chimeraTools } from "./tool-specs.ts";
import type { DeskReply } from "./types.ts";

/** The chimera tools for Vera's own agents. A run that one starts has that agent's permissions, and spends its budget. */

/** Reads the workflows once, and gives what makes each agent's tools. There are none where no workflow is visible. */
export async function chimeraToolsOf(casting: Casting): Promise<(denied: readonly string[]) => ScopedTool[]> {
  const catalog = catalogOf(await listWorkflows(await surroundingsOf(casting)));
  return (denied) => (catalog ? toolsFor(casting, catalog, denied) : []);
}

function toolsFor(casting: Casting, catalog: string, denied: readonly string[]): ScopedTool[] {
  const { workspace, setup } = casting;
  return chimeraTools.map((spec) => ({
    ...spec,
    access: "scope",
    guidance: spec.name === "chimera" ? catalog : undefined,
    run: (scope, context, input) =>
      scope.effect("call", "chimera", async (effect) => {
        const desk = new ChimeraDesk({
          cwd: workspace.root,
          env: setup.env,
          project: setup.project,
          conversation: context.runId,
        });
        const runs = spec.name === "chimera";
        const { text, isError } = await (runs
          ? runFor(effect, context, desk, { casting, denied }, input)
          : desk.call(spec.name, input));
        const summary = `${spec.name} ${oneLine(JSON.stringify(input ?? {}), 100)}`;
        return { summary, text: workspace.redact(text), isError, mayChange: runs };
      }),
  }));
}

async function runFor(
  effect: Effect,
  context: RunContext,
  desk: ChimeraDesk,
  { casting, denied }: { casting: Casting; denied: readonly string[] },
  input: unknown,
): Promise<Pick<DeskReply, "text" | "isError">> {
  const { budget, caps = [], depth = 0, durable, policy, unattended } = context;
  const { background, resumeRunId } = (input ?? {}) as { background?: unknown; resumeRunId?: unknown };
  if (depth >= maxDepth)
    return { text: `Agents and workflows nest at most ${maxDepth} deep. Do this yourself.`, isError: true };
  if (background && durable)
    return {
      text: "Your work is checked when you finish, so nothing may go on behind it. Leave out background.",
      isError: true,
    };

  const { setup, permissions, workspace, ownTools: tools } = casting;
  const stored = new Runs({ cwd: workspace.root, env: setup.env });
  const earlier = (effect.cutOff?.intent as { runId: string } | undefined)?.runId;
  const runId = earlier ?? newRunId(Date.now());
  await effect.begin({ runId });
  const patron: Patron = {
    permissions: { ...permissions, posture: policy.posture },
    sponsor: { budget, key: effect.key, caps },
    depth: depth + 1,
    denied,
  };
  const {
    adapter,
    modelSource,
    model,
    config,
    configFile,
    budget: limits,
    host,
    clock,
    onApproval,
  } = setup.options as ChimeraOptions;
  const caller = {
    ...{
      adapter,
      modelSource,
      model,
      config,
      configFile,
      budget: limits,
      host,
      clock,
      tools,
      unattended,
      patron,
      runId,
    },
    signal: effect.signal,
    onApproval: background ? onApproval : undefined,
  };

  // A run that a crash cut off is resumed, and never started twice. One that had failed by then stays so.
  const before = earlier && !resumeRunId ? await stored.get(earlier).catch(() => undefined) : undefined;
  if (before?.status === "failed") return { ...(await desk.call("chimera_status", { runId })), isError: true };
  for (let request = before ? { resumeRunId: runId } : input; ; ) {
    const reply = await desk.call("chimera", request, caller);
    effect.signal.throwIfAborted();
    const [run] = reply.runs;
    const wait = run?.waits.find(({ type }) => type === "approval");
    if (!run || !wait || background || unattended) return reply;
    const { id, summary, detail, reason } = wait;
    await stored.answer(run.runId, await effect.ask({ summary, detail, reason }, `${effect.key}/${id}`), id);
    request = { resumeRunId: run.runId };
  }
}
