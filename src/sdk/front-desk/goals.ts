import { stricter } from "../../agent/policy.ts";
import type { RunEvent } from "../events.ts";
import type { Anchored, HarnessOptions } from "../goal-options.ts";
import { recall } from "../pinned.ts";
import { storeIn } from "../run-folders.ts";
import type { RunSummary } from "../run-summary.ts";

export type Settings = Anchored<Omit<HarnessOptions, "checks" | "onApproval" | "onEvent" | "store">>;

export type GoalRequest = { goal: string; checks?: string[] | undefined } | { resumeRunId: string };

/** The settings under which a model resumes a run. They undo no narrowing, and no budget, that a person gave it since. */
export async function settingsToResume(settings: Settings, runId: string): Promise<Settings> {
  const { remembered } = recall(await storeIn(settings.cwd, settings.env).read(runId));
  const posture = settings.posture && stricter(settings.posture, remembered.posture ?? "full_access");
  return { ...settings, posture, budget: undefined };
}

/** Works on a model's goal as a background run, until it ends or parks. */
export async function attemptGoal(
  settings: Settings,
  request: GoalRequest,
  { signal, onEvent }: { signal: AbortSignal; onEvent(event: RunEvent): void },
): Promise<RunSummary> {
  const { startGoal, resumeGoal } = await import("../goal-runner.ts");
  const control = { signal, background: true };
  if ("goal" in request)
    return startGoal({ ...settings, onEvent }, request.goal, { ...control, proposedChecks: request.checks });
  const { resumeRunId } = request;
  return resumeGoal({ ...(await settingsToResume(settings, resumeRunId)), onEvent }, resumeRunId, control);
}
