import { mkdirSync } from "node:fs";
import { relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { StorageError, UsageError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import type { MarkdownFlow } from "../harness/flow-definition.ts";
import type { Goal } from "../harness/harness.ts";
import type { Orchestra } from "../harness/orchestrator.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import type { Worktree } from "../workspace/worktree/worktree.ts";
import { Casting } from "./casting.ts";
import { driftSince, snapshotsOf } from "./drift.ts";
import { castGoal, checksOf, fromCatalog, type GoalCast, newGoal } from "./goal-cast.ts";
import { withFlow, writeHandOver } from "./goal-flow.ts";
import { type GoalOptions, requireGlobs } from "./goal-options.ts";
import { keylessJson } from "./keyless.ts";
import { chosen, configuredPermissions } from "./permissions.ts";
import { type PinnedGoal, type Remembered, type Resumption, recall } from "./pinned.ts";
import { choicesIn, type RunChoices, type Settings } from "./resumption.ts";
import { snapshotsIn } from "./run-folders.ts";
import { type Place, type Setup, setUp } from "./setup.ts";

/**
 * Everything that can be wrong with a goal's settings comes out here, before a run is created or its journal touched.
 * The work is a callback, because any MCP servers run only for as long as it does.
 */

export interface Prepared extends Omit<Orchestra, "context" | "era">, GoalCast {
  casting: Casting;
  worktree: Worktree | undefined;
}

export interface NewGoal extends Pick<GoalOptions, "checks" | "reviewPlan" | "unprotect" | "worktree"> {
  runId: string;
  text: string;
  /** Checks from a model. They are added to the others, and go through the gate. */
  proposedChecks?: readonly string[] | undefined;
  flow?: { definition: MarkdownFlow; warnings: readonly string[] } | undefined;
}

/** `proposed` are those of the goal's checks that only a model gave. */
type StoredGoal = PinnedGoal & { proposed?: string[] };

/** Far above any real goal, and far below any context window that could hold the work on it. */
const longestGoal = 200_000;

const worktrees = () => import("./worktree-run.ts");
const commands = (checks: Goal["checks"]) => checks.map(({ command }) => command);

/** What a new goal pins. It takes no model and no key. */
export async function pinGoal(request: NewGoal, options: RunChoices, place?: Place) {
  const { runId, text, checks, reviewPlan = false, unprotect = [] } = request;
  const flow = request.flow?.definition;
  if (!isText(text)) throw new UsageError("bad_goal", "The goal is empty. Say what is to be done.");
  if (text.length > longestGoal) {
    throw new UsageError(
      "bad_goal",
      `A goal can have ${longestGoal} characters. Put the rest in a file, and name that in the goal.`,
    );
  }
  requireGlobs(unprotect);
  const setup = await setUp(options, { checks });
  setup.warnings.push(...(request.flow?.warnings ?? []));
  const configured = configuredPermissions(setup, "auto");
  const permissions = chosen(configured, options);
  const atHome = new Casting(setup, permissions, [], place);
  const plain = { ...(await newGoal(atHome, text, unprotect)), reviewPlan };
  const proposed = [...new Set(request.proposedChecks)].filter((line) => !commands(plain.checks).includes(line));
  plain.checks = [...plain.checks, ...proposed.map((command) => ({ command, trusted: false }))];
  const goal = flow ? withFlow(plain, flow, setup.dir) : plain;
  keylessJson(atHome.workspace, [goal.checks, flow], "bad_check", flow ? "A check or a brief" : "A check");
  await atHome.noteProblems();

  const worktree = request.worktree ? await (await worktrees()).planWorktree(setup, runId) : undefined;
  const root = worktree?.root ?? (flow && relative(setup.dir, flow.workspace));
  const remembered = choicesIn({ ...options, posture: undefined });
  const pinned: StoredGoal = {
    ...remembered,
    goal,
    permissions,
    configured,
    checksFromConfig: !checks?.length,
    root,
    worktree,
    ...(proposed.length > 0 && { proposed }),
  };
  return { pinned, atHome };
}

export async function withNewGoal<T>(
  request: NewGoal,
  options: RunChoices,
  work: (prepared: Prepared, pinned: PinnedGoal) => Promise<T>,
): Promise<T> {
  const { pinned, atHome } = await pinGoal(request, options);
  const { setup, permissions } = atHome;
  const { root, worktree } = pinned;
  const casting = root === undefined ? atHome : new Casting(setup, permissions, [], await placeOf(setup, pinned));
  return casting.toolbox.using(async () => {
    const prepared = await prepare(request.runId, casting, pinned, pinned).catch(async (error) => {
      if (worktree) await (await worktrees()).discardWorktree(setup, worktree);
      throw error;
    });
    return work(prepared, pinned);
  });
}

export async function withStoredGoal<T>(
  { past, note }: { past: readonly JournalRecord[]; note: string | undefined },
  { setup, permissions, choices, current }: Settings,
  work: (prepared: Prepared, resumption: Resumption) => Promise<T>,
): Promise<T> {
  const { runId } = past[0] as RecordOf<"start">;
  const { pinned, tree } = recall<StoredGoal>(past);
  const casting = new Casting(setup, permissions, setup.station?.tools, await placeOf(setup, pinned));
  // A worker's config and catalog were never the run's.
  if (!setup.station) await noteChanges(casting, pinned);
  await casting.noteProblems();
  return casting.toolbox.using(async () => {
    const prepared = await prepare(runId, casting, pinned, current);
    const drift = await driftSince(tree, prepared.snapshots);
    if (tree && drift && !(await prepared.snapshots.has(tree))) {
      const message = `This run's snapshots are not in ${snapshotsIn(setup.dir)}. Copy that folder along with the run's.`;
      throw new StorageError("snapshots_missing", message);
    }
    return work(prepared, { ...choices, note: note && casting.workspace.redact(note), drift });
  });
}

async function noteChanges(casting: Casting, { goal, proposed, checksFromConfig }: StoredGoal): Promise<void> {
  const { setup } = casting;
  const given = commands(goal.checks).filter((line) => !proposed?.includes(line));
  if (checksFromConfig && !isDeepStrictEqual(given, commands(checksOf(setup)))) {
    setup.warnings.push("The config's checks have changed. This run keeps those that it began with.");
  }
  const { agents, guidance } = await fromCatalog(casting, goal.text);
  if (JSON.stringify([goal.guidance, !goal.flow && goal.agents]) !== JSON.stringify([guidance, !goal.flow && agents])) {
    setup.warnings.push("The agents, skills or AGENTS.md have changed. This run keeps those that it began with.");
  }
}

async function placeOf(setup: Setup, { goal: { flow }, root = ".", worktree }: PinnedGoal): Promise<Place> {
  if (worktree) return { ...(await (await worktrees()).enterWorktree(setup, worktree)), ownLessons: true };
  const place = { root: resolve(setup.dir, root), readable: flow && [resolve(setup.dir, flow.folder)] };
  mkdirSync(place.root, { recursive: true });
  return place;
}

async function prepare(
  runId: string,
  casting: Casting,
  { goal, worktree }: PinnedGoal,
  { logs, model }: Remembered,
): Promise<Prepared> {
  const { setup, workspace } = casting;
  // What Vera writes itself is no part of the work.
  const own = [...logs, ...Object.values(goal.flow?.summaries ?? {})].map((path) =>
    relative(workspace.root, resolve(setup.dir, path)),
  );
  const snapshots = snapshotsOf(
    casting,
    runId,
    own.filter((path) => !path.startsWith("../")),
  );
  const afterStep: Orchestra["afterStep"] = async (step, from) =>
    worktree ? (await worktrees()).commitStep(setup, worktree, step, from) : writeHandOver(goal, setup.dir, step);
  return {
    casting,
    goal,
    worktree,
    snapshots,
    afterStep: worktree || goal.flow ? afterStep : undefined,
    ...(await castGoal(casting, goal, model)),
  };
}
