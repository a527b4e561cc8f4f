import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { StorageError, UsageError } from "../base/errors.ts";
import { isText } from "../base/text.ts";
import { defaultAllowances, type Goal, type Harness } from "../harness/harness.ts";
import { namePaths } from "../harness/tree.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import { existing, linkTarget, within } from "../workspace/paths.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import { Casting } from "./casting.ts";
import { castGoal, fromCatalog } from "./goal-cast.ts";
import { chosen, configuredPermissions, onResume } from "./permissions.ts";
import { type PinnedGoal, type Remembered, type Resumption, recall, remember } from "./pinned.ts";
import { snapshotsIn } from "./run-folders.ts";
import { defined, type RuntimeOptions, type Setup, setUp } from "./setup.ts";

/**
 * Everything that can be wrong with a goal's settings comes out here, before a run is created or its journal touched.
 * The work is a callback, because any MCP servers run only for as long as it does.
 */

type Options = RuntimeOptions & { unattended?: boolean | undefined };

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
  options: Options,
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
  const remembered = choicesIn({ ...options, posture: undefined });
  const pinned = { ...remembered, goal, permissions, configured, checksFromConfig: !checks?.length };
  return casting.toolbox.using(async () => work(await prepare(runId, casting, goal, remembered), pinned));
}

export async function withStoredGoal<T>(
  { past, note }: { past: readonly JournalRecord[]; note: string | undefined },
  options: Options,
  work: (prepared: Prepared, resumption: Resumption) => Promise<T>,
): Promise<T> {
  const { runId, kind, title } = past[0] as RecordOf<"start">;
  if (kind !== "goal") throw new UsageError("other_run", `Run ${runId} is the ${kind} "${title}", not a goal.`);
  const { pinned, remembered, adopted, tree } = recall<PinnedGoal>(past);
  const { goal } = pinned;
  const choices = choicesIn(options);
  const current = remember(remembered, choices);
  const setup = await setUp({ ...options, ...current });
  const { permissions, withheld } = onResume(
    pinned.permissions,
    adopted ? undefined : pinned.configured,
    configuredPermissions(setup, "auto"),
    {
      ...options,
      posture: current.posture,
    },
  );
  const casting = new Casting(setup, permissions);

  if (withheld.length > 0) {
    setup.warnings.push(
      `A run never gets wider permissions than it began with, so this one ignores the change to ${withheld.join(" and ")}. Start a new run to use it.`,
    );
  }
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
  return casting.toolbox.using(async () => {
    const prepared = await prepare(runId, casting, goal, current);
    const drift = tree === undefined ? undefined : await driftSince(tree, prepared);
    return work(prepared, { ...choices, note: note && casting.workspace.redact(note), drift });
  });
}

async function prepare(runId: string, casting: Casting, goal: Goal, { logs, model }: Remembered): Promise<Prepared> {
  const { root } = casting.workspace;
  await casting.noteProblems();
  const snapshots = openSnapshots(root, snapshotsIn(root), { series: runId, leftOut: logs });
  return { casting, goal, snapshots, ...(await castGoal(casting, goal, model)) };
}

const choicesIn = ({ model, configFile, unattended, posture, budget, cwd = "." }: Options): Remembered => ({
  model,
  configFile,
  unattended,
  posture,
  budget: defined(budget),
  logs: ownLogs(existing(cwd) ?? cwd),
});

/** A log that grows inside the workspace, as under `nohup`, would make every verdict lapse. Only Linux tells its name. */
function ownLogs(root: string): string[] {
  const targets = [1, 2].map((fd) => linkTarget(`/proc/self/fd/${fd}`));
  return targets.flatMap((path) => (path && within(root, path) ? [relative(root, path)] : []));
}

function checksOf({ config, untrusted }: Setup): Goal["checks"] {
  const commands = new Set([...config.checks, ...(untrusted?.checks ?? [])]);
  return [...commands].map((command) => ({ command, trusted: config.checks.includes(command) }));
}

async function driftSince(tree: string, { snapshots, casting }: Prepared): Promise<Resumption["drift"]> {
  const now = await snapshots.take();
  if (now === tree) return undefined;
  if (!(await snapshots.has(tree))) {
    const message = `This run's snapshots are not in ${snapshotsIn(casting.workspace.root)}. Copy that folder along with the run's.`;
    throw new StorageError("snapshots_missing", message);
  }
  return { era: randomUUID(), paths: namePaths(await snapshots.changes(tree, now), 30) };
}
