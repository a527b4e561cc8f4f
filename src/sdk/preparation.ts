import { randomUUID } from "node:crypto";
import { relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { requirePrices } from "../agent/budget.ts";
import { StorageError, UsageError } from "../base/errors.ts";
import { defaultAllowances, type Goal, type Role } from "../harness/harness.ts";
import { castRoles } from "../harness/roles.ts";
import { namePaths } from "../harness/tree.ts";
import type { JournalRecord, RecordOf } from "../journal/records.ts";
import type { Route } from "../models/types.ts";
import { confines } from "../workspace/confinement.ts";
import { existing, linkTarget, within } from "../workspace/paths.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import { chosen, configuredPermissions, onResume, type Permissions } from "./permissions.ts";
import { type Pinned, type Remembered, type Resumption, recall, remember } from "./pinned.ts";
import { snapshotsIn } from "./run-folders.ts";
import { defined, type RuntimeOptions, type Setup, setUp } from "./setup.ts";

/** Everything that can be wrong with the settings comes out here, before a run is created or its journal touched. */

type Options = RuntimeOptions & { unattended?: boolean | undefined };
export type Prepared = Awaited<ReturnType<typeof prepare>> & { resumption?: Resumption };

/** Far above any real goal, and far below any context window that could hold the work on it. */
const longestGoal = 200_000;

export async function prepareStart(
  runId: string,
  options: Options,
  text: string,
  { checks, reviewPlan = false }: { checks?: readonly string[] | undefined; reviewPlan?: boolean | undefined },
): Promise<{ input: Pinned; prepared: Prepared }> {
  if (typeof text !== "string" || text.trim() === "")
    throw new UsageError("bad_goal", "The goal is empty. Say what is to be done.");
  if (text.length > longestGoal) {
    throw new UsageError(
      "bad_goal",
      `A goal can have ${longestGoal} characters. Put the rest in a file, and name that in the goal.`,
    );
  }
  const setup = await setUp(options, checks);
  const configured = configuredPermissions(setup, "auto");
  const remembered = choicesIn({ ...options, posture: undefined });
  const prepared = await prepare(runId, setup, chosen(configured, options), remembered);
  const { workspace, permissions } = prepared;
  const goal: Goal = { text: workspace.redact(text), checks: checksOf(setup), reviewPlan, limits: defaultAllowances };
  if (goal.checks.some(({ command }) => workspace.redact(command) !== command)) {
    throw new UsageError(
      "bad_check",
      "A check holds a provider's API key, which would be stored with the run. Take it out.",
    );
  }
  return { input: { ...remembered, goal, permissions, configured, checksFromConfig: !checks?.length }, prepared };
}

export async function prepareResumption(
  options: Options,
  past: readonly JournalRecord[],
  note?: string,
): Promise<Prepared> {
  const { pinned, remembered, adopted, tree } = recall(past);
  const choices = choicesIn(options);
  const current = remember(remembered, choices);
  const setup = await setUp({ ...options, ...current });
  const { permissions, withheld } = onResume(
    pinned.permissions,
    adopted ? undefined : pinned.configured,
    configuredPermissions(setup, "auto"),
    { ...options, posture: current.posture },
  );
  if (withheld.length > 0) {
    setup.warnings.push(
      `A run never gets wider permissions than it began with, so this one ignores the change to ${withheld.join(" and ")}. Start a new run to use it.`,
    );
  }
  const commands = (checks: Goal["checks"]) => checks.map(({ command }) => command);
  if (pinned.checksFromConfig && !isDeepStrictEqual(commands(pinned.goal.checks), commands(checksOf(setup)))) {
    setup.warnings.push("The config's checks have changed. This run keeps those that it began with.");
  }
  const prepared = await prepare((past[0] as RecordOf<"start">).runId, setup, permissions, current);
  const drift = tree === undefined ? undefined : await driftSince(tree, prepared);
  return { ...prepared, resumption: { ...choices, note: note && prepared.workspace.redact(note), drift } };
}

export async function routeOf({ config, pool }: Setup, role: Role): Promise<Route> {
  const name = config.roles[role];
  if (typeof name !== "object") return pool.route(name);
  throw new UsageError("bad_config", `roles.${role} must name a model: this version cannot run an outside agent.`);
}

async function prepare(runId: string, setup: Setup, permissions: Permissions, { logs }: Remembered) {
  const { config, warnings } = setup;
  const workspace = setup.openWorkspace(permissions);
  const [planner, worker, challenger, sandbox] = await Promise.all([
    routeOf(setup, "planner"),
    routeOf(setup, "worker"),
    routeOf(setup, "challenger"),
    workspace.shell.sandbox(),
  ]);
  requirePrices(config.budget, [...planner, ...worker, ...challenger]);
  const { root } = workspace;
  const network = permissions.sandbox === "off" || permissions.sandbox.network;
  const setting = { root, posture: permissions.posture, sandboxed: confines(sandbox), network };
  const agents = castRoles(workspace, setting, { planner, worker, challenger });
  const snapshots = openSnapshots(root, snapshotsIn(root), { series: runId, leftOut: logs });
  return { workspace, sandbox, permissions, agents, snapshots, limits: config.budget, warnings };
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

async function driftSince(tree: string, { snapshots, workspace }: Prepared): Promise<Resumption["drift"]> {
  const now = await snapshots.take();
  if (now === tree) return undefined;
  if (!(await snapshots.has(tree))) {
    const message = `This run's snapshots are not in ${snapshotsIn(workspace.root)}. Copy that folder along with the run's.`;
    throw new StorageError("snapshots_missing", message);
  }
  return { era: randomUUID(), paths: namePaths(await snapshots.changes(tree, now), 30) };
}
