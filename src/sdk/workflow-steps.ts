import type { RunContext } from "../agent/agent.ts";
import { failingEarly } from "../agent/check-permission.ts";
import { Conversation } from "../agent/conversation.ts";
import type { Hooks } from "../agent/hooks.ts";
import { runTurn } from "../agent/turn.ts";
import { messageOf, StorageError } from "../base/errors.ts";
import { clip, oneLine } from "../base/text.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import { beginOnce, rejectionOf } from "../journal/at-most-once.ts";
import type { Effect, Scope } from "../journal/scope.ts";
import type { TurnOptions } from "./agent-turn.ts";
import { bind, setUpBound } from "./binding.ts";
import type { Casting } from "./casting.ts";
import type { CheckOptions, CheckOutput, StepOptions, StepSurroundings, Stored } from "./define-workflow.ts";
import { keylessJson } from "./keyless.ts";
import type { ModelChoice } from "./model-choice.ts";
import type { StepOutcome } from "./recorded.ts";

/** One try at each kind of step of a TypeScript workflow. A failure is a value here, so that it is recorded. */

export type StepResult<T> =
  { value: T } | { failure: { code: string; message: string; output?: CheckOutput; doubted?: boolean } };

export interface StepContext {
  scope: Scope;
  path: string;
  /** A hash of what the workflow gave the step. */
  input: string;
  casting: Casting;
  context: RunContext;
  /** Keeps the run from ending while `work` is in flight. */
  track<T>(work: Promise<T>): Promise<T>;
  /** Runs the application's code as part of this step, where it can begin no other. */
  inside<T>(code: () => T): T;
}

export const outcomeOf = (step: string, result: StepResult<unknown>): StepOutcome => ({
  step,
  error: "failure" in result ? result.failure.message : undefined,
});

const failure = (code: string, message: string, output?: CheckOutput) => ({ failure: { code, message, output } });
const rejection = (what: string, reason: string | undefined) => failure("rejected", rejectionOf(what, reason));

export async function agentStep<T>(
  { scope, input, casting, context, inside }: StepContext,
  role: AgentDefinition | string,
  prompt: string,
  { model, effort, outputRetries = 2, prepareTurn, beforeTurnEnds, ...options }: TurnOptions<T> & ModelChoice,
): Promise<StepResult<T>> {
  const hooks: Hooks = {
    prepareTurn: prepareTurn && ((turn) => inside(() => prepareTurn(turn))),
    beforeTurnEnds: beforeTurnEnds && ((turn) => inside(() => beforeTurnEnds(turn))),
  };
  const binding = await scope.effect("role", "role", () => bind(casting, role), input);
  const { agent, turn } = await scope.load(() =>
    setUpBound(casting, { ...binding, model, effort }, prompt, { ...options, ...hooks, outputRetries }),
  );
  const result = await runTurn(scope, context, new Conversation(agent), turn);
  if (result.outcome === "completed") return { value: options.output ? result.output : (result.reply as T) };
  return failure("agent_failed", result.outcome === "failed" ? result.error.message : "The agent stopped.");
}

export async function approvalStep(
  { scope, input, context }: StepContext,
  message: string,
  detail: string | undefined,
): Promise<StepResult<void>> {
  const { redact } = context.workspace;
  const question = { summary: redact(message), detail: detail && redact(detail) };
  const { approved, reason } = await scope.effect("answer", "answer", (effect) => effect.ask(question), input);
  return approved ? { value: undefined } : rejection(`"${question.summary}"`, reason);
}

/** Asks before a failed step is tried again, as when a `catch` may have undone what it relies on. Undefined lets it go on. */
export async function retryStep(
  { scope, path }: StepContext,
  concern: { reason: string; detail?: string },
): Promise<StepResult<never> | undefined> {
  const { approved, reason } = await scope.wait("retry", { summary: `try "${path}" again`, ...concern });
  return approved ? undefined : rejection(`trying "${path}" again`, reason);
}

async function atMostOnce<T>(
  effect: Effect,
  what: string,
  { repeatable }: StepOptions,
  action: () => Promise<StepResult<T>>,
): Promise<StepResult<T>> {
  const refusal = await beginOnce(effect, what, { repeatable });
  if (!refusal) return action();
  return { failure: { ...rejection(`running ${what} again`, refusal.reason).failure, doubted: true } };
}

export function codeStep<T>(
  { scope, path, track, inside, context }: StepContext,
  run: (context: StepSurroundings) => T | Promise<T>,
  options: StepOptions,
): Promise<StepResult<Stored<T>>> {
  const action = async ({ signal }: Effect): Promise<StepResult<Stored<T>>> => {
    try {
      const value = await inside(() => run({ signal, workspace: context.workspace.root }));
      // What cannot be stored fails the step here, and not the journal later.
      keylessJson(context.workspace, value, "bad_step", "Its result");
      return { value: value as Stored<T> };
    } catch (error) {
      if (signal.aborted || error instanceof StorageError) throw error;
      return failure("step_failed", context.workspace.redact(messageOf(error)));
    }
  };
  return track(
    scope.effect("run", "step", async (effect) => {
      const result = await atMostOnce(effect, `the step "${path}"`, options, () => action(effect));
      return { ...outcomeOf(path, result), ...result };
    }),
  );
}

/** The workflow's author gave this command, so it runs without asking. */
export function checkStep(
  { scope, input, track, context }: StepContext,
  line: string,
  options: CheckOptions,
): Promise<StepResult<CheckOutput>> {
  const { env, stdin, network, timeoutSeconds = 1800 } = options;
  const { workspace, policy } = context;
  const shown = `\`${oneLine(workspace.redact(line), 100)}\``;
  const action = async ({ signal }: Effect): Promise<StepResult<CheckOutput>> => {
    const placement = policy.posture === "full_access" ? "direct" : "sandbox";
    const ran = await workspace.shell.run({
      line: failingEarly(line),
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
  return track(
    scope.effect("run", "command", (effect) => atMostOnce(effect, shown, options, () => action(effect)), input),
  );
}
