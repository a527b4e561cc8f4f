import { relative } from "node:path";
import type { JournalRecord } from "../journal/records.ts";
import { existing, linkTarget, within } from "../workspace/paths.ts";
import { configuredPermissions, onResume, type Permissions } from "./permissions.ts";
import { type Pinned, type Remembered, recall, remember } from "./pinned.ts";
import { defined, type RuntimeOptions, setUp } from "./setup.ts";

/** The settings of a stored goal or YAML workflow, for its next attempt. */

export type RunChoices = RuntimeOptions & { unattended?: boolean | undefined };

export const choicesIn = ({ model, configFile, unattended, posture, budget, cwd = "." }: RunChoices): Remembered => ({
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

/** `choices` are the ones made now, and `current` all that hold. A `ceiling` takes the place of the config's permissions. */
export async function setUpAgain(past: readonly JournalRecord[], options: RunChoices, ceiling?: Permissions) {
  const { pinned, remembered, adopted } = recall<Pinned & { configured: Permissions }>(past);
  const choices = choicesIn(options);
  const current = remember(remembered, choices);
  const setup = await setUp({ ...options, ...current });
  const { permissions, withheld } = ceiling
    ? onResume(pinned.permissions, undefined, ceiling, {})
    : onResume(pinned.permissions, adopted ? undefined : pinned.configured, configuredPermissions(setup, "auto"), {
        ...options,
        posture: current.posture,
      });
  if (withheld.length > 0) {
    setup.warnings.push(
      `A run never gets wider permissions than it began with, so this one ignores the change to ${withheld.join(" and ")}. Start a new run to use it.`,
    );
  }
  return { setup, permissions, choices, current };
}
