import { HarnessRuntime } from "../../sdk/harness-runtime.ts";
import { start } from "../drive.ts";
import { startRemotely } from "../drive-remotely.ts";
import type { Invocation } from "../invocation.ts";

export async function run(call: Invocation, goal: string): Promise<number> {
  const { check: checks, reviewPlan, unprotect, worktree, remote } = call.flags;
  const given = { checks, reviewPlan, unprotect };
  if (remote) return startRemotely(call, (cluster, control) => cluster.run(goal, { ...control, ...given }));
  return start(call, (options, control) => new HarnessRuntime(options).run(goal, { ...control, ...given, worktree }));
}
