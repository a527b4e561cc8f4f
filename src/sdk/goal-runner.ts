import { pursueGoal } from "../harness/orchestrator.ts";
import { Journal, newRunId } from "../journal/journal.ts";
import { askerOf } from "./approvals.ts";
import { attemptRun, standsAsItIs } from "./durable-attempt.ts";
import { shielded } from "./events.ts";
import type { Anchored, GoalOptions, HarnessOptions, ResumeOptions } from "./goal-options.ts";
import type { Resumption } from "./pinned.ts";
import { type Prepared, withNewGoal, withStoredGoal } from "./preparation.ts";
import { postSign, storeIn } from "./run-folders.ts";
import { applicationHost } from "./run-origin.ts";
import type { RunSummary } from "./run-summary.ts";
import { Runs } from "./runs.ts";

/** Starts and resumes goals. It is apart from `HarnessRuntime`, so that importing Vera does not load the harness. */

type Options = Anchored<HarnessOptions>;

const storeOf = ({ store, cwd, env }: Options) => store ?? storeIn(cwd, env);

export function startGoal(
  options: Options,
  text: string,
  { checks = options.checks, reviewPlan, ...control }: GoalOptions,
): Promise<RunSummary> {
  const { clock, host = applicationHost() } = options;
  const runId = newRunId(clock?.now() ?? Date.now());
  return withNewGoal({ runId, text, checks, reviewPlan }, options, async (prepared, input) => {
    const journal = await Journal.create(
      storeOf(options),
      { runId, kind: "goal", title: input.goal.text, host, input },
      clock,
    );
    return journal.closingAfter(() => attempt(options, journal, prepared, undefined, control));
  });
}

export async function resumeGoal(
  options: Options,
  runId: string,
  { note, ...control }: ResumeOptions,
): Promise<RunSummary> {
  const journal = await Journal.open(storeOf(options), runId, options.clock);
  const goOn = (prepared: Prepared, resumption: Resumption) => attempt(options, journal, prepared, resumption, control);
  return journal.closingAfter(
    async () => standsAsItIs<string>(journal) ?? withStoredGoal({ past: journal.past, note }, options, goOn),
  );
}

async function attempt(
  { cwd, env, store, onApproval, onEvent }: Options,
  journal: Journal,
  { casting, ...harness }: Prepared,
  resumption: Resumption | undefined,
  { signal, background }: ResumeOptions,
): Promise<RunSummary> {
  const { runId } = journal;
  const { warnings, config } = casting.setup;
  if (!store) postSign(runId, cwd, env);
  const others = (await new Runs({ cwd, env, store }).live()).filter((other) => other !== runId);
  if (others.length > 0)
    warnings.push(
      `Run ${others.join(" and ")} is at work in this folder too. Each will take the other's changes for its own.`,
    );
  const hooks = { ask: askerOf(onApproval, runId), signal, background, emit: shielded(onEvent) };
  return attemptRun(
    journal,
    {
      casting,
      limits: config.budget,
      agents: Object.values(harness.agents),
      resumption,
      snapshots: harness.snapshots,
      ...hooks,
    },
    (scope, context, era) => pursueGoal(scope, { ...harness, context, era }),
  );
}
