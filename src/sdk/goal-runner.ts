import { UsageError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { loadCatalog } from "../catalog/catalog.ts";
import { pursueGoal } from "../harness/orchestrator.ts";
import { Journal, newRunId } from "../journal/journal.ts";
import { askerOf } from "./approvals.ts";
import { type Attempt, attemptRun, standsAsItIs } from "./durable-attempt.ts";
import { shielded } from "./events.ts";
import type { Anchored, FlowOptions, GoalOptions, HarnessOptions, ResumeOptions } from "./goal-options.ts";
import type { PinnedGoal, Resumption } from "./pinned.ts";
import { type NewGoal, type Prepared, withNewGoal, withStoredGoal } from "./preparation.ts";
import { type Resumer, type Settings, setUpAgain } from "./resumption.ts";
import { postSign, storeIn, storeOf } from "./run-folders.ts";
import { applicationHost } from "./run-origin.ts";
import type { RunSummary } from "./run-summary.ts";
import { Runs, unlessPruned } from "./runs.ts";

/** Starts and resumes goals. It is apart from `HarnessRuntime`, so that importing Vera does not load the harness. */

type Options = Anchored<HarnessOptions>;

type Sponsored = Pick<Attempt, "sponsor" | "forPerson">;

/** A Markdown flow, and the folder of its project. */
export async function flowNamed({ cwd: dir, env, project }: Options, name: string | undefined) {
  const { readFlow } = await import("../harness/flows/read-flow.ts");
  const agents = (await loadCatalog({ dir, env, project })).agents.map(({ definition }) => definition);
  const { flow: definition, project: cwd, warnings } = await readFlow({ dir, env, name, agents });
  return { cwd, flow: { definition, warnings } };
}

export async function startFlow(options: Options, name: string | undefined, request: FlowOptions): Promise<RunSummary> {
  const { cwd, flow } = await flowNamed(options, name);
  return startGoal({ ...options, cwd }, flow.definition.goal, { ...request, flow });
}

export const titleOf = ({ goal }: PinnedGoal): string => goal.flow?.name ?? goal.text;

export function startGoal(
  options: Options,
  text: string,
  request: GoalOptions & Pick<NewGoal, "flow" | "proposedChecks"> & Sponsored,
): Promise<RunSummary> {
  const { clock, host = applicationHost() } = options;
  const runId = newRunId(clock?.now() ?? Date.now());
  return withNewGoal(
    { ...request, runId, text, checks: request.checks ?? options.checks },
    options,
    async (prepared, input) => {
      const title = titleOf(input);
      const journal = await Journal.create(storeOf(options), { runId, kind: "goal", title, host, input }, clock);
      return journal.closingAfter(() => attempt(options, journal, prepared, undefined, request));
    },
  );
}

export async function resumeGoal(
  options: Options,
  runId: string,
  { model, ...request }: ResumeOptions & { model?: Resumer },
): Promise<RunSummary> {
  const journal = await Journal.open(storeOf(options), runId, options.clock);
  return journal.closingAfter(async () => {
    const over = standsAsItIs<string>(journal);
    if (over) return over;
    const { kind, title } = journal.history.start;
    if (kind !== "goal") throw new UsageError("other_run", `Run ${runId} is the ${kind} "${title}", not a goal.`);
    return continueGoal(options, journal, await setUpAgain(journal.past, options, model), request);
  });
}

export const continueGoal = (
  options: Options,
  journal: Journal,
  settings: Settings,
  { note, ...control }: ResumeOptions,
): Promise<RunSummary> =>
  withStoredGoal({ past: journal.past, note }, settings, (prepared, resumption) =>
    attempt(options, journal, prepared, resumption, control),
  );

async function attempt(
  options: Options,
  journal: Journal,
  { casting, known: agents, worktree, ...harness }: Prepared,
  resumption: Resumption | undefined,
  { signal, background, sponsor, forPerson }: ResumeOptions & Sponsored,
): Promise<RunSummary> {
  const { cwd, env, store, onApproval, onEvent, onRecord } = options;
  const { runId } = journal;
  const { setup, workspace } = casting;
  if (!store) postSign(runId, cwd, env);
  if (!worktree && !setup.station) await warnOfNeighbours(options, runId, setup.warnings);
  const isolated = worktree && { worktree, ...(await import("./worktree-run.ts")) };
  const hooks = {
    ask: askerOf(onApproval, runId),
    signal,
    background,
    sponsor,
    forPerson,
    onRecord,
    emit: shielded(onEvent),
  };
  const folder = store ? undefined : storeIn(cwd, env).folderOf(runId);
  const run = await attemptRun<string>(
    journal,
    { casting, limits: setup.config.budget, agents, resumption, snapshots: harness.snapshots, folder, ...hooks },
    (scope, context, era) => {
      const pursue = () => pursueGoal(scope, { ...harness, context, era });
      return isolated
        ? isolated.inWorktree(scope, { setup, workspace, worktree: isolated.worktree }, pursue)
        : pursue();
    },
  );
  const kept = (await isolated?.leaveWorktree(setup, isolated.worktree, run)) ?? [];
  if (kept.length > 0)
    casting.warn(`The worktree stays in ${workspace.root}, since no commit holds ${oneLine(kept.join(", "), 300)}.`);
  return run;
}

async function warnOfNeighbours(options: Options, runId: string, warnings: string[]): Promise<void> {
  const runs = new Runs(options);
  const live = (await runs.live()).filter((id) => id !== runId);
  const others = await Promise.all(live.map((id) => runs.get(id).catch(unlessPruned)));
  const ids = others.flatMap((other) => (other && !other.branch && other.status !== "queued" ? other.runId : []));
  if (ids.length === 0) return;
  warnings.push(
    `Run ${ids.join(" and ")} is at work in this folder too. Each will take the other's changes for its own, unless it has --worktree.`,
  );
}
