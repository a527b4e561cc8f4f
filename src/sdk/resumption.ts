import { relative } from "node:path";
import { stricter } from "../agent/policy.ts";
import { defined } from "../base/defined.ts";
import type { JournalRecord } from "../journal/records.ts";
import { existing, linkTarget, within } from "../workspace/paths.ts";
import { configuredPermissions, onResume, type Permissions } from "./permissions.ts";
import { type Pinned, type Remembered, type Resumption, recall, remember } from "./pinned.ts";
import { type RuntimeOptions, type Setup, setUp } from "./setup.ts";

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

/** A model that resumes a run. Its `permissions`, if it has any of its own, take the place of the config's. */
export interface Resumer {
  permissions?: Permissions | undefined;
}

export interface Settings {
  setup: Setup;
  permissions: Permissions;
  /** The ones made now that last. */
  choices: Resumption;
  /** All that hold. */
  current: Remembered;
}

/** A model's resume undoes no narrowing and gives no budget, and none of its other settings is remembered. */
export async function setUpAgain(
  past: readonly JournalRecord[],
  options: RunChoices,
  model?: Resumer,
): Promise<Settings> {
  const { pinned, remembered, adopted } = recall<Pinned & { configured: Permissions }>(past);
  const given = choicesIn(options);
  const posture = given.posture && stricter(given.posture, remembered.posture ?? "full_access");
  const choices: Remembered = model ? { posture, budget: {}, logs: given.logs } : given;
  const current = remember(remembered, { ...given, ...choices });
  const setup = await setUp({ ...options, ...current });
  const ceiling = model?.permissions;
  const { permissions, withheld } = ceiling
    ? onResume(pinned.permissions, undefined, ceiling, {
        posture: stricter(ceiling.posture, current.posture ?? "full_access"),
      })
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
