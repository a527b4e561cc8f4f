import { UsageError } from "../../base/errors.ts";
import { readOverrides } from "../../catalog/config.ts";
import type { ConfigFile } from "../../catalog/config-schema.ts";
import { inside } from "../../cluster/checkout.ts";
import type { JournalRecord } from "../../journal/records.ts";
import type { Anchored } from "../goal-options.ts";
import { chosen, configuredPermissions } from "../permissions.ts";
import { type PinnedGoal, type Resumption, recall, remember } from "../pinned.ts";
import type { Settings } from "../resumption.ts";
import { setUp } from "../setup.ts";
import { cappedBudget, cappedPermissions } from "./caps.ts";
import type { WorkerOptions } from "./options.ts";

/**
 * The settings of one attempt on a worker. The config is the worker's own, read afresh: the one in the run's files is
 * never read, and nothing in the journal can name another.
 */
export async function settingsOn(
  worker: Anchored<WorkerOptions>,
  past: readonly JournalRecord[],
  project: string,
  wishes: Resumption,
): Promise<Settings> {
  const { pinned, remembered } = recall<PinnedGoal>(past);
  requireInside(project, pinned);
  const { note, model, posture, budget: raised, unattended } = wishes;
  const lasting = { model, posture, budget: raised, logs: [], unattended: worker.unattended || unattended };
  const current = { ...remember(remembered, lasting), logs: [] };
  // Whoever can write to the database can have written these, and a limit that is no number would never be reached.
  await readOverrides({ ...pinned.permissions, budget: current.budget } as ConfigFile);
  const own = await setUp({ ...worker, cwd: project, model: current.model ?? worker.model }, { configDir: worker.cwd });

  const ceiling = chosen(configuredPermissions(own, "auto"), worker);
  const { permissions, cut } = cappedPermissions(pinned.permissions, current, ceiling);
  const { budget, cut: lowered } = cappedBudget(current.budget, own.config.budget);
  const capped = [...cut, ...lowered];
  const warnings = capped.length > 0 ? [`This worker allows ${capped.join("; ")}.`] : [];
  const setup = { ...own, config: { ...own.config, budget }, warnings };
  const restored = { to: project, first: !past.some(({ type }) => type === "resume") };
  return { setup, permissions, current, choices: { ...lasting, note, restored } };
}

function requireInside(project: string, { root, goal, worktree }: Partial<PinnedGoal>): void {
  if (worktree) throw new UsageError("bad_run", "A cluster's run cannot have a worktree.");
  const { folder, summaries = {} } = goal?.flow ?? {};
  for (const path of [root, folder, ...Object.values(summaries)]) if (path) inside(project, path);
}
