import type { Agent, RunContext } from "../agent/agent.ts";
import { Budget, isPriced, type Limits } from "../agent/budget.ts";
import { type AttemptOptions, advance } from "../journal/attempt.ts";
import type { Journal } from "../journal/journal.ts";
import type { Ending } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import type { Casting } from "./casting.ts";
import type { RunEvent } from "./events.ts";
import { type Resumption, recall } from "./pinned.ts";
import { untrustedRun } from "./run-origin.ts";
import type { RunSummary } from "./run-summary.ts";
import { viewOf } from "./run-view.ts";

/** What goals and workflows have in common: a stored run, taken as far as it will go in this process. */

export interface Attempt extends Pick<AttemptOptions, "ask" | "signal" | "superseded"> {
  casting: Casting;
  limits: Partial<Limits>;
  /** Those that are known at the start. */
  agents: readonly Agent[];
  resumption: Resumption | undefined;
  emit(event: RunEvent): void;
}

export async function attemptRun<Output>(
  journal: Journal,
  { casting, limits, agents, resumption, emit, ...hooks }: Attempt,
  program: (scope: Scope, context: RunContext, era: string) => Promise<Ending>,
): Promise<RunSummary<Output>> {
  const { workspace, permissions, setup } = casting;
  const budget = new Budget(journal, limits);
  emit({
    type: "attempt",
    runId: journal.runId,
    resumed: resumption !== undefined,
    models: Object.fromEntries(agents.map(({ name, route }) => [name, route[0].name])),
    posture: permissions.posture,
    sandbox: await workspace.shell.sandbox(),
    limits: budget.limits,
    priced: agents.every(({ route }) => route.every(isPriced)),
    warnings: setup.warnings,
  });
  const view = viewOf(journal.past);
  journal.observe((record) => view.apply(record).forEach(emit));

  const { remembered, era, notices } = recall(
    resumption ? [...journal.past, journal.resume(resumption)] : journal.past,
  );
  const context: RunContext = {
    workspace,
    policy: permissions,
    budget,
    unattended: remembered.unattended ?? false,
    durable: true,
    notices,
    onDelta: (delta, { agent }) => emit({ ...delta, agent }),
  };
  const options = { ...hooks, timeLimit: budget.timeLimit, digest: () => budget.spend.usage };
  await advance(journal, (scope) => program(scope, context, era), options);
  return view.summary(false);
}

/** The summary of a run that is over, and so is not resumed. It throws for a run that is not trusted. */
export function standsAsItIs<Output>({ history, past, runId }: Journal): RunSummary<Output> | undefined {
  if (!history.trusted) throw untrustedRun(runId);
  const status = history.stop?.status;
  // Another home's word that the checks passed does not count.
  const over = status === "cancelled" || (status === "completed" && past.at(-1)?.type !== "adopt");
  return over ? viewOf(past).summary(false) : undefined;
}
