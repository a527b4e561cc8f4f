import { stripVTControlCharacters } from "node:util";
import { permit } from "../agent/permission.ts";
import { messageOf } from "../base/errors.ts";
import { paragraphs } from "../base/prompt-text.ts";
import { lastLines } from "../base/text.ts";
import { longestTimerMs } from "../journal/clock.ts";
import type { Effect } from "../journal/scope.ts";
import { supervise } from "../workspace/supervise.ts";
import type { Harness, OutsideAgent } from "./harness.ts";
import { blockedSign, cutOffNote } from "./prompts/worker.ts";
import type { Hand, Shift } from "./roles.ts";
import { look } from "./tree.ts";

/** The intent of an `outside` effect, whose result is a `Shift`. */
export interface OutsideIntent {
  command: string;
  /** An earlier run of it was cut off. */
  again: boolean;
}

/** Another program as the Role Agent. It keeps no conversation, so each request repeats the step's brief. */
export function outsideHand(agent: OutsideAgent, harness: Harness): Hand {
  let brief: string | undefined;
  return async (scope, request) => {
    const prompt = paragraphs(agent.system, brief, request);
    brief ??= request;
    const shift = await scope.effect("run", "outside", (effect) =>
      runOutside(effect, agent, harness, prompt, scope.retries),
    );
    // What changes after this look is not the agent's, and undo leaves it alone.
    await look(scope, "tree", harness);
    return shift;
  };
}

async function runOutside(
  effect: Effect,
  agent: OutsideAgent,
  { context }: Harness,
  prompt: string,
  retries: number,
): Promise<Shift> {
  const { workspace, policy, notices, depth = 0 } = context;
  const command = workspace.redact(agent.command.join(" "));
  // The person chose it for their own runs. It escapes the gate, so a stricter posture or another agent's run asks first.
  if (policy.posture === "ask" || depth > 0) {
    const call = {
      summary: `run the outside agent \`${command}\``,
      access: { kind: "external", name: "outside agent" } as const,
    };
    const permission = await permit(effect, context, { ...call, prepare: () => ({}) }, `outside.${retries}`);
    if ("refusal" in permission)
      return { outcome: "refused", why: `\`${command}\` may not run. ${permission.refusal}` };
  }

  const again = effect.cutOff !== undefined;
  await effect.begin({ command, again } satisfies OutsideIntent);
  const told = notices.filter(({ lasting }) => lasting).map(({ text }) => text);
  const stdin = workspace.redact(paragraphs(prompt, ...told, again && cutOffNote));
  const launch = { argv: [agent.program, ...agent.command.slice(1)] as const, cwd: workspace.root, env: agent.env };
  // It is the run's minutes that bound it.
  const { exitCode, stdout, output } = await supervise(
    { prepare: () => launch },
    { stdin, signal: effect.signal, timeoutMs: longestTimerMs },
    agent.secrets,
  ).catch((error) =>
    effect.signal.aborted ? Promise.reject(error) : { exitCode: 127, stdout: "", output: messageOf(error) },
  );
  if (exitCode !== 0) {
    const why = [`The outside agent \`${command}\` exited with ${exitCode}.`, ...lastLines(output, 6)].join("\n");
    // As with a provider, the cause is more likely a login or a quota than the plan.
    return context.handlesFailures ? { outcome: "failed", why } : effect.fail(why);
  }
  const reply = stripVTControlCharacters(stdout).trim();
  return reply.startsWith(blockedSign)
    ? { outcome: "blocked", why: reply.slice(blockedSign.length).trim() }
    : { outcome: "completed", reply };
}
