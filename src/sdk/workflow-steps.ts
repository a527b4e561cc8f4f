import type { RunContext } from "../agent/agent.ts";
import { Conversation } from "../agent/conversation.ts";
import { runTurn } from "../agent/turn.ts";
import { messageOf, StorageError } from "../base/errors.ts";
import { clip, oneLine } from "../base/text.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import { requireTools } from "./agent-run.ts";
import { setUpTurn, type TurnOptions } from "./agent-turn.ts";
import { bind } from "./binding.ts";
import type { Casting } from "./casting.ts";
import type { CheckOptions, CheckOutput, StepOptions } from "./define-workflow.ts";
import type { ModelChoice } from "./model-choice.ts";

/** One try at each kind of step of a TypeScript workflow. A failure is a value here, so that it is recorded. */

export type StepResult<T> = { value: T } | { failure: { code: string; message: string; output?: CheckOutput } };

export interface StepContext {
  casting: Casting;
  context: RunContext;
  /** Keeps the run from ending while `work` is in flight. */
  track<T>(work: Promise<T>): Promise<T>;
}

const failure = (code: string, message: string, output?: CheckOutput) => ({ failure: { code, message, output } });
const rejection = (what: string, reason: string | undefined) =>
  failure("rejected", `A person rejected ${what}${reason ? `: ${reason}` : "."}`);

export async function agentStep<T>(
  scope: Scope,
  { casting, context }: StepContext,
  role: AgentDefinition | string,
  prompt: string,
  { model, effort, outputRetries = 2, ...options }: TurnOptions<T> & ModelChoice,
): Promise<StepResult<T>> {
  const input = JSON.stringify([prompt, options.shared]);
  const binding = await scope.effect("role", "role", () => bind(casting, role), input);
  const { agent, turn } = await scope.load(async () => {
    const ready = await setUpTurn(casting, { ...binding, model, effort }, prompt, { ...options, outputRetries });
    if (binding.exact) requireTools(binding.definition, casting.toolbox.lacking(binding.definition, ready.agent.tools));
    return ready;
  });
  const result = await runTurn(scope, context, new Conversation(agent), turn);
  if (result.outcome === "completed") return { value: options.output ? result.output : (result.reply as T) };
  return failure("agent_failed", result.outcome === "failed" ? result.error.message : "The agent stopped.");
}

export async function approvalStep(
  scope: Scope,
  summary: string,
  detail: string | undefined,
): Promise<StepResult<void>> {
  const { approved, reason } = await scope.effect(
    "answer",
    "answer",
    (effect) => effect.ask({ summary, detail }),
    JSON.stringify([summary, detail]),
  );
  return approved ? { value: undefined } : rejection(`"${summary}"`, reason);
}

/** Records the intent and runs `action`. If a crash cut an earlier run of it off, only a person can say that it may run again. */
async function atMostOnce<T>(
  effect: Effect,
  what: string,
  { repeatable }: StepOptions,
  action: () => Promise<StepResult<T>>,
): Promise<StepResult<T>> {
  const begun = (effect.cutOff?.intent as { begun: number } | undefined)?.begun ?? 0;
  if (begun > 0 && !repeatable) {
    const { approved, reason } = await effect.ask({
      summary: `run ${what} again`,
      reason: `it was cut off on try ${begun}, and may have done all, part or none of its work`,
    });
    if (!approved) return rejection(`running ${what} again`, reason);
  }
  await effect.begin({ begun: begun + 1, what });
  return action();
}

export function codeStep<T>(
  scope: Scope,
  { track, context }: StepContext,
  name: string,
  run: (context: { signal: AbortSignal }) => T | Promise<T>,
  options: StepOptions,
): Promise<StepResult<T>> {
  const action = async ({ signal }: Effect): Promise<StepResult<T>> => {
    try {
      const value = await run({ signal });
      JSON.stringify(value);
      return { value };
    } catch (error) {
      if (signal.aborted || error instanceof StorageError) throw error;
      return failure("step_failed", context.workspace.redact(messageOf(error)));
    }
  };
  return track(
    scope.effect("run", "step", (effect) => atMostOnce(effect, `the step "${name}"`, options, () => action(effect))),
  );
}

/** The workflow's author gave this command, so it runs without asking. */
export function checkStep(
  scope: Scope,
  { track, context }: StepContext,
  line: string,
  options: CheckOptions,
): Promise<StepResult<CheckOutput>> {
  const { env, stdin, network, timeoutSeconds = 1800 } = options;
  const { workspace, policy } = context;
  const shown = `\`${oneLine(workspace.redact(line), 100)}\``;
  const action = async ({ signal }: Effect): Promise<StepResult<CheckOutput>> => {
    const placement = policy.posture === "full_access" ? "direct" : "sandbox";
    const ran = await workspace.shell.run({
      line,
      placement,
      env,
      stdin,
      network,
      timeoutMs: timeoutSeconds * 1000,
      signal,
    });
    const output = { exitCode: ran.exitCode, stdout: ran.stdout, stderr: ran.stderr };
    if (ran.exitCode === 0 && !ran.timedOut) return { value: output };
    const how = ran.timedOut ? `did not end within ${timeoutSeconds} seconds` : `exited with ${ran.exitCode}`;
    return failure(
      "check_failed",
      [`${shown} ${how}.`, clip(ran.output.trim(), 2000), ran.denial].filter(Boolean).join("\n"),
      output,
    );
  };
  const input = JSON.stringify([line, env, stdin]);
  return track(
    scope.effect("run", "command", (effect) => atMostOnce(effect, shown, options, () => action(effect)), input),
  );
}
