import type { RunEvent } from "../events.ts";
import type { Anchored, HarnessOptions } from "../goal-options.ts";
import type { RunSummary } from "../run-summary.ts";

export type Settings = Anchored<Omit<HarnessOptions, "checks" | "onApproval" | "onEvent" | "store">>;

export type GoalRequest = { goal: string; checks?: string[] | undefined } | { resumeRunId: string };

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
  return resumeGoal({ ...settings, onEvent }, request.resumeRunId, { ...control, model: {} });
}
