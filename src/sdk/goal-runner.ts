import { oneLine } from "../base/text.ts";
import { loadCatalog } from "../catalog/catalog.ts";
import { pursueGoal } from "../harness/orchestrator.ts";
import { Journal, newRunId } from "../journal/journal.ts";
import { askerOf } from "./approvals.ts";
import { type Attempt, attemptRun, standsAsItIs } from "./durable-attempt.ts";
import { shielded } from "./events.ts";
import type { Anchored, FlowOptions, GoalOptions, HarnessOptions, ResumeOptions } from "./goal-options.ts";
import type { Resumption } from "./pinned.ts";
import { type NewGoal, type Prepared, withNewGoal, withStoredGoal } from "./preparation.ts";
import type { Resumer } from "./resumption.ts";
import { postSign, storeIn, storeOf } from "./run-folders.ts";
import { applicationHost } from "./run-origin.ts";
import type { RunSummary } from "./run-summary.ts";
import { Runs, unlessPruned } from "./runs.ts";

/** Starts and resumes goals. It is apart from `HarnessRuntime`, so that importing Vera does not load the harness. */

type Options = Anchored<HarnessOptions>;

type Sponsored = Pick<Attempt, "sponsor" | "forPerson">;

export async function startFlow(options: Options, name: string | undefined, request: FlowOptions): Promise<RunSummary> {
  const { readFlow } = await import("../harness/flows/read-flow.ts");
  const { cwd: dir, env } = options;
  const agents = (await loadCatalog({ dir, env, project: options.project })).agents.map(({ definition }) => definition);
  const { flow: definition, project, warnings } = await readFlow({ dir, env, name, agents });
  return startGoal({ ...options, cwd: project }, definition.goal, { ...request, flow: { definition, warnings } });
}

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
      const title = input.goal.flow?.name ?? input.goal.text;
      const journal = await Journal.create(storeOf(options), { runId, kind: "goal", title, host, input }, clock);
      return journal.closingAfter(() => attempt(options, journal, prepared, undefined, request));
    },
  );
}

export async function resumeGoal(
  options: Options,
  runId: string,
  { note, model, ...control }: ResumeOptions & { model?: Resumer },
): Promise<RunSummary> {
  const journal = await Journal.open(storeOf(options), runId, options.clock);
  const goOn = (prepared: Prepared, resumption: Resumption) => attempt(options, journal, prepared, resumption, control);
  return journal.closingAfter(
    async () => standsAsItIs<string>(journal) ?? withStoredGoal({ past: journal.past, note, model }, options, goOn),
  );
}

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
  if (!worktree) await warnOfNeighbours(options, runId, setup.warnings);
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
