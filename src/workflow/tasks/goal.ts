import type { GoalReport } from "../../harness/goal-report.ts";
import type { Ending } from "../../journal/records.ts";
import type { Scope } from "../../journal/scope.ts";
import type { GoalTask } from "../definition.ts";
import type { GoalResult } from "../results.ts";
import { failedResult, type Setting, succeeded, type Work } from "../work.ts";
import { requiredText } from "./required-text.ts";

/** The harness as a step. A later try keeps the plan's accepted steps. */
export function goalWork(task: GoalTask, setting: Setting): Work {
  const { host, context } = setting;
  const text = requiredText("goal", task.goal, setting);
  let pursue: ((scope: Scope, era: string) => Promise<Ending>) | undefined;

  async function begin(scope: Scope) {
    const goal = await scope.effect("goal", "goal", async () => {
      const { origin } = setting.alterations;
      return {
        ...(await host.pinGoal(text, task.checks)),
        origin: (await host.snapshots.has(origin)) ? origin : undefined,
      };
    });
    const [harness, { pursuitOf }] = await scope.load(() =>
      Promise.all([host.castGoal(goal), import("../../harness/orchestrator.ts")]),
    );
    return pursuitOf({ ...harness, context });
  }

  return {
    files: { "prompt.md": text },
    timeoutMs: task.timeoutMs,
    async run(scope) {
      pursue ??= await begin(scope);
      const {
        status,
        reason,
        message = "",
        result: ended,
      } = await pursue(host.artifacts.logging(scope), host.eraOf(scope.path));
      if (status === "failed")
        return { result: failedResult(task, message), reason, noRetry: reason === "rejected" || reason === "blocked" };
      const { output, ...report } = await scope.effect("report", "report", () => ended as GoalReport);
      const changes = report.changes.map(({ path }) => path);
      const result: GoalResult = { ...succeeded, text: output, verifiedBy: report.verifiedBy, changes };
      return { result, files: { "output.md": output } };
    },
  };
}
