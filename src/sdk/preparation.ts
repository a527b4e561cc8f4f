import { isDeepStrictEqual } from "node:util";
import { StorageError, UsageError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import { defaultAllowances, type Goal, type Harness } from "../harness/harness.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import { Casting } from "./casting.ts";
import { driftSince, snapshotsOf } from "./drift.ts";
import { castGoal, checksOf, fromCatalog } from "./goal-cast.ts";
import { chosen, configuredPermissions } from "./permissions.ts";
import { type PinnedGoal, type Remembered, type Resumption, recall } from "./pinned.ts";
import { choicesIn, type RunChoices, setUpAgain } from "./resumption.ts";
import { snapshotsIn } from "./run-folders.ts";
import { setUp } from "./setup.ts";

/**
 * Everything that can be wrong with a goal's settings comes out here, before a run is created or its journal touched.
 * The work is a callback, because any MCP servers run only for as long as it does.
 */

export interface Prepared extends Omit<Harness, "context" | "era"> {
  casting: Casting;
}

/** Far above any real goal, and far below any context window that could hold the work on it. */
const longestGoal = 200_000;

export async function withNewGoal<T>(
  {
    runId,
    text,
    checks,
    reviewPlan = false,
  }: { runId: string; text: string; checks?: readonly string[] | undefined; reviewPlan?: boolean | undefined },
  options: RunChoices,
  work: (prepared: Prepared, pinned: PinnedGoal) => Promise<T>,
): Promise<T> {
  if (!isText(text)) throw new UsageError("bad_goal", "The goal is empty. Say what is to be done.");
  if (text.length > longestGoal) {
    throw new UsageError(
      "bad_goal",
      `A goal can have ${longestGoal} characters. Put the rest in a file, and name that in the goal.`,
    );
  }
  const setup = await setUp(options, checks);
  const configured = configuredPermissions(setup, "auto");
  const casting = new Casting(setup, chosen(configured, options));
  const { workspace, permissions } = casting;
  const goal: Goal = {
    text: workspace.redact(text),
    checks: checksOf(setup),
    reviewPlan,
    limits: defaultAllowances,
    ...(await fromCatalog(casting, text)),
  };
  if (goal.checks.some(({ command }) => workspace.redact(command) !== command)) {
    throw new UsageError(
      "bad_check",
      "A check holds a provider's API key, which would be stored with the run. Take it out.",
    );
  }
  await casting.noteProblems();
  const remembered = choicesIn({ ...options, posture: undefined });
  const pinned = { ...remembered, goal, permissions, configured, checksFromConfig: !checks?.length };
  return casting.toolbox.using(async () => work(await prepare(runId, casting, goal, remembered), pinned));
}

export async function withStoredGoal<T>(
  { past, note }: { past: readonly JournalRecord[]; note: string | undefined },
  options: RunChoices,
  work: (prepared: Prepared, resumption: Resumption) => Promise<T>,
): Promise<T> {
  const { runId, kind, title } = past[0] as RecordOf<"start">;
  if (kind !== "goal") throw new UsageError("other_run", `Run ${runId} is the ${kind} "${title}", not a goal.`);
  const { pinned, tree } = recall<PinnedGoal>(past);
  const { goal } = pinned;
  const { setup, permissions, choices, current } = await setUpAgain(past, options);
  const casting = new Casting(setup, permissions);

  const commands = (checks: Goal["checks"]) => checks.map(({ command }) => command);
  if (pinned.checksFromConfig && !isDeepStrictEqual(commands(goal.checks), commands(checksOf(setup)))) {
    setup.warnings.push("The config's checks have changed. This run keeps those that it began with.");
  }
  if (
    JSON.stringify({ agents: goal.agents, guidance: goal.guidance }) !==
    JSON.stringify(await fromCatalog(casting, goal.text))
  ) {
    setup.warnings.push("The agents, skills or AGENTS.md have changed. This run keeps those that it began with.");
  }
  await casting.noteProblems();
  return casting.toolbox.using(async () => {
    const prepared = await prepare(runId, casting, goal, current);
    const drift = await driftSince(tree, prepared.snapshots);
    if (tree && drift && !(await prepared.snapshots.has(tree))) {
      const message = `This run's snapshots are not in ${snapshotsIn(casting.workspace.root)}. Copy that folder along with the run's.`;
      throw new StorageError("snapshots_missing", message);
    }
    return work(prepared, { ...choices, note: note && casting.workspace.redact(note), drift });
  });
}

async function prepare(runId: string, casting: Casting, goal: Goal, { logs, model }: Remembered): Promise<Prepared> {
  const snapshots = snapshotsOf(casting.workspace.root, runId, logs);
  return { casting, goal, snapshots, ...(await castGoal(casting, goal, model, [])) };
}
