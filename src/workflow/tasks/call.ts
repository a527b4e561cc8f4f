import type { Cap } from "../../agent/budget.ts";
import { asJson } from "../artifacts.ts";
import type { Definition, WorkflowTask } from "../definition.ts";
import { resolveInputs } from "../inputs.ts";
import { Walk } from "../walk.ts";
import type { Setting, Work } from "../work.ts";

/** Another workflow as a step. A retry starts it afresh, and a resume goes on from its failed step. */
export function callWork(task: WorkflowTask, setting: Setting): Work {
  const { host, facts, context } = setting;
  const callee = host.definitions.find(({ name }) => name === task.workflow) as Definition;
  const inputs = resolveInputs(callee, facts.value(task.inputs) as Record<string, unknown>);
  const { usd, tokens, minutes } = callee.limits;
  const timeouts = [task.timeoutMs, minutes && minutes * 60_000].filter((ms) => ms !== undefined);
  const cap: Cap = { path: "", owner: `the workflow "${callee.name}"`, limits: { usd, tokens } };
  const inner = { ...context, caps: [...(context.caps ?? []), cap] };
  let walk: Walk | undefined;
  return {
    files: { "inputs.json": asJson(inputs) },
    timeoutMs: timeouts.length > 0 ? Math.min(...timeouts) : undefined,
    async run(scope, { resumed }) {
      // Each try has the callee's limits afresh.
      cap.path = scope.path;
      if (!walk || !resumed) walk = new Walk(callee, inputs, { ...setting, context: inner });
      const ended = await walk.go(scope);
      return { ...ended, files: { "output.json": ended.result.ok ? asJson(ended.result.output) : undefined } };
    },
  };
}
