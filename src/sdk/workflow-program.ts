import { AsyncLocalStorage } from "node:async_hooks";
import { setImmediate } from "node:timers/promises";
import type { RunContext } from "../agent/agent.ts";
import { messageOf, UsageError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import type { Ending } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import { turnOptions } from "./agent-turn.ts";
import type { Casting } from "./casting.ts";
import { type Flow, StepError, type Workflow } from "./define-workflow.ts";
import { keylessJson } from "./keyless.ts";
import { requireKnown } from "./setup.ts";
import { type Begun, type Retries, Trail } from "./workflow-retries.ts";
import {
  agentStep,
  approvalStep,
  checkStep,
  codeStep,
  outcomeOf,
  retryStep,
  type StepContext,
  type StepResult,
} from "./workflow-steps.ts";

export interface WorkflowRun {
  runId: string;
  casting: Casting;
  context: RunContext;
  retries: Retries;
}

type Attempt<T> = (step: StepContext) => Promise<StepResult<T>>;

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
  const endings = new Map<string, Promise<unknown>>();
  const trail = new Trail();
  let over = false;

  function track<T>(work: Promise<T>): Promise<T> {
    inFlight.add(work);
    return work.finally(() => inFlight.delete(work));
  }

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

  /** Lets the workflow's own code run as far as it can first. */
  const yieldTurn = () => root.load(() => setImmediate());

  async function perform<T>(outer: Scope, begun: Begun, attempt: Attempt<T>): Promise<StepResult<T>> {
    const { path } = begun;
    const scope = outer.child(run.retries.tryOf(begun));
    const inside: StepContext["inside"] = (code) => surroundings.run({ root, scope, inStep: path }, code);
    const step = { ...run, ...begun, scope, track, inside };
    const concern = run.retries.concernAbout(path);
    const refusal = concern && (await retryStep(step, concern));
    const result = refusal ?? (await inside(() => attempt(step)));
    if (!("step" in result)) await track(scope.effect("outcome", "outcome", () => outcomeOf(path, result)));
    const leader = endings.get(run.retries.leaderOf(path) ?? "");
    if (leader) await leader.then(yieldTurn);
    return result;
  }

  async function step<T>(name: string, given: unknown[], attempt: Attempt<T>): Promise<T> {
    if (over) return new Promise(() => {});
    const { path, ended, performing } = await (async () => {
      const scope = enter(name);
      const begun = { path: scope.path, input: given.length > 0 ? sha256(JSON.stringify(given)).slice(0, 12) : "" };
      const ended = trail.begin(begun);
      const performing = perform(scope, begun, attempt).catch(misuse);
      endings.set(begun.path, performing);
      return { ...begun, ended, performing };
    })().catch(misuse);
    const result = await performing;
    if (!("failure" in result)) {
      ended();
      return result.value;
    }
    const error = new StepError(path, result.failure);
    ended(error, result.failure.doubted);
    throw error;
  }

  const flow: Flow = {
    runId: run.runId,
    agent: (name, role, prompt, options = {}) =>
      step(name, [prompt, options.shared], (step) => {
        requireKnown(options, [...turnOptions, "model", "effort"]);
        return agentStep(step, role, prompt, options);
      }),
    check: (name, command, options = {}) =>
      step(name, [command, options.env, options.stdin], (step) => {
        requireKnown(options, ["repeatable", "env", "stdin", "timeoutSeconds", "network"]);
        return checkStep(step, command, options);
      }),
    approval: (name, message, { detail } = {}) =>
      step(name, [message, detail], (step) => approvalStep(step, message, detail)),
    step: (name, code, options = {}) =>
      step(name, [], (step) => {
        requireKnown(options, ["repeatable"]);
        return codeStep(step, code, options);
      }),
    async scope(name, body) {
      const scope = await (async () => enter(name))().catch(misuse);
      return surroundings.run({ root, scope }, body, flow);
    },
  };

  /** Ending at once would cut a sibling's step off, and leave its outcome unknown. */
  async function windDown(): Promise<void> {
    over = true;
    while (inFlight.size > 0) await Promise.all(inFlight).then(yieldTurn);
  }

  try {
    const returned = await workflow.run(flow, input);
    const output = JSON.parse(keylessJson(run.context.workspace, returned, "bad_output", "The workflow's output"));
    await windDown();
    return { status: "completed", result: { output } };
  } catch (error) {
    const blamed = trail.blame(error);
    await windDown();
    const message = run.context.workspace.redact(
      error instanceof StepError ? `${error.step}: ${error.message}` : messageOf(error),
    );
    const reason = blamed[0]?.code === "rejected" ? "rejected" : undefined;
    return { status: "failed", reason, message, result: { failure: trail.failure(blamed) } };
  }
}
