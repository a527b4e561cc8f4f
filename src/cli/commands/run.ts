import { HarnessRuntime } from "../../sdk/harness-runtime.ts";
import { start } from "../drive.ts";
import type { Invocation } from "../invocation.ts";

export function run(call: Invocation, goal: string): Promise<number> {
  const { check: checks, reviewPlan, unprotect, worktree } = call.flags;
  return start(call, (options, control) =>
    new HarnessRuntime(options).run(goal, { ...control, checks, reviewPlan, unprotect, worktree }),
  );
}
