import type { Scope } from "../journal/scope.ts";
import { planQuestion } from "./approval.ts";
import { type Failure, failure, type Goal } from "./harness.ts";
import type { ExecutionPlan, Step } from "./plan.ts";
import type { Progress } from "./progress.ts";

/** A Markdown flow needs no Planner. Its steps are the plan, and what the last review finds goes to its last agents. */
export async function planOfFlow(
  scope: Scope,
  goal: Goal,
  steps: readonly Step[],
  { setback }: Progress,
): Promise<ExecutionPlan | Failure> {
  const plan: ExecutionPlan = { assumptions: [], risk: "low", steps: setback ? [mending(steps)] : [...steps] };
  const question = !setback && planQuestion(goal, plan, []);
  if (question && !(await scope.wait("approval", question)).approved)
    return failure("rejected", "A person rejected the flow.");
  return scope.effect("plan", "plan", () => plan);
}

const mending = (steps: readonly Step[]): Step => ({
  id: "last-findings",
  action: "All the steps of the flow are done, and the whole was not accepted. Mend what was found.",
  team: steps.at(-1)?.team,
  dependsOn: [],
  checks: [...new Set(steps.flatMap(({ checks }) => checks))],
  criteria: [{ id: "c1", text: "What kept the whole from being accepted is mended, and nothing else is broken." }],
});
