import type { RunContext } from "../agent/agent.ts";
import { paragraphs } from "../base/prompt-text.ts";
import { look } from "../harness/tree.ts";
import type { Ending } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import { Alterations } from "./alterations.ts";
import type { Task } from "./definition.ts";
import { agentWork } from "./tasks/agent.ts";
import { approvalWork } from "./tasks/approval.ts";
import { callWork } from "./tasks/call.ts";
import { checkWork } from "./tasks/check.ts";
import { goalWork } from "./tasks/goal.ts";
import { parallelWork } from "./tasks/parallel.ts";
import { Walk } from "./walk.ts";
import { failedResult, type Host, type Setting, type Work } from "./work.ts";

/** A workflow as a program on the journal. Each retry of a failed run goes on from the step that failed. */
export async function interpret(
  scope: Scope,
  host: Host,
  context: RunContext,
  inputs: Record<string, unknown>,
): Promise<Ending> {
  // With the trees on record, a resumed run can tell what others changed while it was stopped.
  const afterChanges = (scope: Scope, key: string) => look(scope, key, { ...host, era: host.eraOf("") });
  const { tree: from } = await afterChanges(scope, "tree");
  const { snapshots, protection: rules } = host;
  const alterations = new Alterations({ workspace: context.workspace, snapshots, rules, from });
  const around = { host, alterations, context: { ...context, handlesFailures: true, afterChanges }, open };
  const walk = new Walk(host.definitions[0], inputs, around);
  for (let tries = 1; ; tries++) {
    const { result, reason, detail, final } = await walk.go(scope);
    const rejection = result.ok && (await alterations.settle(scope, `alterations.${tries}`));
    if (result.ok && !rejection) {
      const { output } = result;
      await scope.effect("output", "files", () => host.artifacts.writeOutput(output));
      return { status: "completed", result: { output } };
    }
    if (tries <= scope.retries) continue;
    if (rejection) return { status: "failed", reason: "rejected", message: rejection };
    return { status: "failed", reason, message: paragraphs(result.error, detail), result: { final } };
  }
}

/** Altered tests are asked about at the end, or sooner where a step acts beyond the workspace or asks for a person's word. */
function open(task: Task, setting: Setting): Work {
  const work = workOf(task, setting);
  if (task.type !== "approval" && !(task.type === "check" && task.network && !task.protect)) return work;
  return {
    ...work,
    async run(scope, how) {
      const rejection = await setting.alterations.settle(scope, "alterations");
      return rejection
        ? { result: failedResult(task, rejection), reason: "rejected", fatal: true }
        : work.run(scope, how);
    },
  };
}

function workOf(task: Task, setting: Setting): Work {
  switch (task.type) {
    case "agent":
      return agentWork(task, setting);
    case "check":
      return checkWork(task, setting);
    case "approval":
      return approvalWork(task, setting);
    case "goal":
      return goalWork(task, setting);
    case "workflow":
      return callWork(task, setting);
    case "parallel":
      return parallelWork(task, setting);
  }
}
