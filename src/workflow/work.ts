import type { Agent, RunContext } from "../agent/agent.ts";
import type { Turn } from "../agent/turn.ts";
import type { Goal, Harness } from "../harness/harness.ts";
import type { ProtectionRules } from "../harness/protection/types.ts";
import type { Scope } from "../journal/scope.ts";
import type { Snapshots } from "../workspace/types.ts";
import type { Alterations } from "./alterations.ts";
import type { Artifacts, Files } from "./artifacts.ts";
import type { AgentTask, Compiled, Definition, Task } from "./definition.ts";
import type { Facts } from "./expressions/facts.ts";
import type { Result } from "./results.ts";

/** What the interpreter needs from the layers that read config and catalogs. */
export interface Host {
  definitions: Compiled;
  artifacts: Artifacts;
  /** A person started the run, and so vouches for its checks. */
  trusted: boolean;
  castAgent(task: AgentTask, prompt: string): Promise<{ agent: Agent; turn: Turn<unknown> }>;
  /** What a goal pins when it begins. */
  pinGoal(text: string, checks: readonly string[]): Promise<Goal>;
  castGoal(goal: Goal): Promise<Omit<Harness, "context" | "era">>;
  /** The era in which a try ended, or the present one. A finished goal is replayed, and never reviewed again. */
  eraOf(path: string): string;
  snapshots: Snapshots;
  protection: ProtectionRules;
}

/** Where a task stands. */
export interface Setting {
  host: Host;
  context: RunContext;
  alterations: Alterations;
  definition: Definition;
  facts: Facts;
  /** In a branch of an `each`, what to call its item. */
  item?: string | undefined;
  /** Evaluates a task's expressions. Tasks that hold other tasks come back through here. */
  open(task: Task, setting: Setting): Work;
}

export interface Outcome<R extends Result = Result> {
  result: R;
  /** A stable code, for the run if this failure ends it. */
  reason?: string | undefined;
  /** More on a failure, for a person. */
  detail?: string | undefined;
  /** Trying again by itself would overrule a person, or an agent's word that it cannot be done. */
  noRetry?: boolean | undefined;
  /** The workflow cannot do what it says. That is no result, so `on.failure` does not route it. */
  fatal?: boolean | undefined;
  /** Not even resuming the run would try anything again. */
  final?: boolean | undefined;
  files?: Files;
}

export interface How {
  /** A person has resumed the failed run, as opposed to the workflow trying again by itself. */
  resumed: boolean;
}

/** One visit of a task. */
export interface Work {
  /** What it was given. */
  files: Files;
  timeoutMs?: number | undefined;
  /** Makes one try, in a scope of its own. A later try keeps what can be kept of the earlier ones. */
  run(scope: Scope, how: How): Promise<Outcome>;
  /** The result of a try that was stopped. */
  stopped?(error: string): Result;
}

export const succeeded = { ok: true, error: "" } as const;

const blanks = {
  agent: { text: "" },
  check: { exitCode: -1, stdout: "", stderr: "", log: "", timedOut: false },
  approval: { reason: "" },
  goal: { text: "", verifiedBy: "", changes: [] },
  workflow: {},
} as const;

/** The result of a task that got nowhere. It has every field that expressions can rely on. */
export function failedResult(task: Task, error: string): Result {
  if (task.type !== "parallel") return { ...blanks[task.type], ok: false, error };
  const parts =
    "each" in task
      ? { results: [] }
      : { branches: Object.fromEntries(task.branches.map((branch) => [branch.id, failedResult(branch, error)])) };
  return { ...parts, ok: false, error };
}
