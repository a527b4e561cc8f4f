import type { RunContext } from "../agent/agent.ts";
import { Budget, isPriced } from "../agent/budget.ts";
import { pursueGoal } from "../harness/orchestrator.ts";
import { type AttemptOptions, advance } from "../journal/attempt.ts";
import type { Journal } from "../journal/journal.ts";
import type { RunEvent } from "./events.ts";
import { recall } from "./pinned.ts";
import type { Prepared } from "./preparation.ts";
import type { RunSummary } from "./run-summary.ts";
import { viewOf } from "./run-view.ts";

type Hooks = Pick<AttemptOptions, "ask" | "signal"> & { emit(event: RunEvent): void };

/** Takes a goal as far as it will go in this process. */
export async function attemptGoal(
  journal: Journal,
  prepared: Prepared,
  { ask, signal, emit }: Hooks,
): Promise<RunSummary> {
  const { workspace, permissions, agents, snapshots, sandbox, warnings, resumption } = prepared;
  const budget = new Budget(journal, prepared.limits);
  const { planner, worker, challenger } = agents;
  emit({
    type: "attempt",
    runId: journal.runId,
    resumed: resumption !== undefined,
    models: { planner: planner.route[0].name, worker: worker.route[0].name, challenger: challenger.route[0].name },
    posture: permissions.posture,
    sandbox,
    limits: budget.limits,
    priced: Object.values(agents).every(({ route }) => route.every(isPriced)),
    warnings,
  });
  const view = viewOf(journal.past);
  journal.observe((record) => view.apply(record).forEach(emit));

  const records = resumption ? [...journal.past, journal.resume(resumption)] : journal.past;
  const { pinned, remembered, era, notices } = recall(records);
  const context: RunContext = {
    workspace,
    policy: permissions,
    budget,
    unattended: remembered.unattended ?? false,
    durable: true,
    notices,
    onDelta: (delta, { agent }) => emit({ ...delta, agent }),
  };
  const harness = { goal: pinned.goal, context, agents, snapshots, era };
  await advance(journal, (scope) => pursueGoal(scope, harness), {
    ask,
    signal,
    timeLimit: budget.timeLimit,
    digest: () => budget.spend.usage,
  });
  return view.summary(false);
}
