import { AsyncLocalStorage } from "node:async_hooks";
import type { RunContext } from "../agent/agent.ts";
import { messageOf, UsageError } from "../base/errors.ts";
import type { Ending } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import { turnOptions } from "./agent-turn.ts";
import type { Casting } from "./casting.ts";
import { type Flow, StepError, type Workflow } from "./define-workflow.ts";
import type { StepOutcome } from "./recorded.ts";
import { requireKnown } from "./setup.ts";
import { agentStep, approvalStep, checkStep, codeStep, type StepContext, type StepResult } from "./workflow-steps.ts";

export interface WorkflowRun {
  runId: string;
  casting: Casting;
  context: RunContext;
  /** The step that ended each failed attempt which a person has since resumed. */
  retried: readonly string[];
}

/** The `result` of a workflow's stop record. */
export interface WorkflowResult {
  output?: unknown;
  failedStep?: string | undefined;
}

/** The scope that a call of `flow` belongs to. It follows `flow.scope`, whichever `flow` object the callback uses. */
const surroundings = new AsyncLocalStorage<{ root: Scope; scope: Scope; inStep?: string }>();

/** Runs a workflow's function as a program on the journal. */
export async function runWorkflow<Input>(
  root: Scope,
  workflow: Workflow<Input, unknown>,
  input: Input,
  run: WorkflowRun,
): Promise<Ending> {
  const inFlight = new Set<Promise<unknown>>();
  const names = new Set<string>();
  let over = false;
  const steps: StepContext = {
    ...run,
    track(work) {
      inFlight.add(work);
      return work.finally(() => inFlight.delete(work));
    },
  };
  /** A mistake in the workflow ends the attempt, where no `catch` can take it for a failed step. */
  const misuse = (error: unknown) => root.load(() => Promise.reject(error));

  function enter(name: string): Scope {
    const here = surroundings.getStore();
    const { scope, inStep } = here?.root === root ? here : { scope: root, inStep: undefined };
    if (inStep)
      throw new UsageError(
        "bad_step",
        `"${name}" is called inside the step "${inStep}", and a replay would skip it. Use flow.scope().`,
      );
    if (typeof name !== "string" || name === "")
      throw new UsageError("bad_step", "A step needs a name that is not empty.");
    const child = scope.child(name.replace(/[%/]/g, encodeURIComponent));
    if (names.has(child.path))
      throw new UsageError(
        "duplicate_key",
        `Two steps are named "${child.path}". In a loop, add the index or use flow.scope().`,
      );
    names.add(child.path);
    return child;
  }

  async function step<T>(name: string, attempt: (scope: Scope, path: string) => Promise<StepResult<T>>): Promise<T> {
    if (over) return new Promise(() => {});
    const { path, result } = await (async () => {
      const scope = enter(name);
      const allowed = 1 + run.retried.filter((path) => path === scope.path).length;
      for (let tries = 1; ; tries++) {
        const at = scope.child(`try.${tries}`);
        const result = await attempt(at, scope.path);
        const error = "failure" in result ? result.failure.message : undefined;
        await steps.track(at.effect<StepOutcome>("outcome", "outcome", () => ({ step: scope.path, error })));
        if (error === undefined || tries >= allowed) return { path: scope.path, result };
      }
    })().catch(misuse);
    if ("failure" in result) throw new StepError(path, result.failure);
    return result.value;
  }

  const flow: Flow = {
    runId: run.runId,
    agent: (name, role, prompt, options = {}) =>
      step(name, (scope) => {
        requireKnown(options, [...turnOptions, "model", "effort"]);
        return agentStep(scope, steps, role, prompt, options);
      }),
    check: (name, command, options = {}) =>
      step(name, (scope) => {
        requireKnown(options, ["repeatable", "env", "stdin", "timeoutSeconds", "network"]);
        return checkStep(scope, steps, command, options);
      }),
    approval: (name, message, { detail } = {}) => step(name, (scope) => approvalStep(scope, message, detail)),
    step: (name, code, options = {}) =>
      step(name, (scope, path) => {
        requireKnown(options, ["repeatable"]);
        return codeStep(
          scope,
          steps,
          path,
          (context) => surroundings.run({ root, scope, inStep: path }, code, context),
          options,
        );
      }),
    async scope(name, body) {
      const scope = await (async () => enter(name))().catch(misuse);
      return surroundings.run({ root, scope }, body, flow);
    },
  };

  const ending = await (async () => workflow.run(flow, input))()
    .then(
      (output): Ending => ({
        status: "completed",
        result: { output: JSON.parse(JSON.stringify(output) ?? "null") } satisfies WorkflowResult,
      }),
    )
    .catch((error) => failedBy(error, run));
  // Ending now would cut a sibling's step off, and leave its outcome unknown.
  over = true;
  while (inFlight.size > 0) await Promise.all(inFlight);
  return ending;
}

function failedBy(error: unknown, { context }: WorkflowRun): Ending {
  let cause = error;
  for (let depth = 0; depth < 10 && cause instanceof Error && !(cause instanceof StepError); depth++)
    cause = cause.cause;
  const step = cause instanceof StepError ? cause : undefined;
  const message = context.workspace.redact(
    error instanceof StepError ? `${error.step}: ${error.message}` : messageOf(error),
  );
  return {
    status: "failed",
    reason: step?.code === "rejected" ? "rejected" : undefined,
    message,
    result: { failedStep: step?.step } satisfies WorkflowResult,
  };
}
