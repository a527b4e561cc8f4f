import type { Limits } from "../agent/budget.ts";
import type { Posture } from "../agent/policy.ts";
import type { Effort, JsonSchema } from "../models/types.ts";

/**
 * A compiled workflow: plain JSON with every default filled in. A run pins this form, so it is part of the journal's
 * format, and a later compiler cannot strand the run.
 */
export interface Definition {
  name: string;
  description?: string | undefined;
  /** Whether models are told of it and may start it. */
  visible: boolean;
  file: string;
  /** The file's text. */
  source: string;
  /** An input with no `default` is required. */
  inputs: Record<string, JsonSchema>;
  /** `steps` counts visits. */
  limits: { steps: number } & Partial<Limits>;
  start: string;
  steps: Step[];
}

/** A workflow, and then every workflow that it can reach. Their names differ. */
export type Compiled = [Definition, ...Definition[]];

/** Text that may hold `${{ }}`. */
export type Template = string;
/** Any JSON whose strings are templates. A string that is one whole `${{ }}` keeps the expression's type. */
export type Value = unknown;
/** CEL, without `${{ }}` around it. */
export type Expression = string;

export interface Placed {
  id: string;
  /** Where it begins in the file. */
  line: number;
}

interface Tried extends Placed {
  /** Further tries after a failure. */
  retries: number;
  /** The pause before the first of them. It doubles each time. */
  backoffMs: number;
  /** For each try. */
  timeoutMs?: number | undefined;
}

export interface AgentTask extends Tried {
  type: "agent";
  prompt: Template;
  /** A catalog agent. The settings below override its own. */
  agent?: string | undefined;
  instructions?: string | undefined;
  model?: string | undefined;
  effort?: Effort | undefined;
  tools?: string[] | undefined;
  posture?: Posture | undefined;
  maxModelCalls?: number | undefined;
  output?: JsonSchema | undefined;
}

export interface CheckTask extends Tried {
  type: "check";
  run: string;
  env: Record<string, Template>;
  stdin?: Template | undefined;
  timeoutMs: number;
  network: boolean;
  repeatable: boolean;
  /** It must also pass with the protected files as they were when the run began. */
  protect: boolean;
}

export interface ApprovalTask extends Placed {
  type: "approval";
  message: Template;
  detail?: Template | undefined;
}

export interface GoalTask extends Tried {
  type: "goal";
  goal: Template;
  checks: string[];
}

export interface WorkflowTask extends Tried {
  type: "workflow";
  /** The `name` of one of the run's definitions. */
  workflow: string;
  inputs: Record<string, Value>;
}

export type Branch = AgentTask | CheckTask | ApprovalTask | WorkflowTask;

export type ParallelTask = Tried & {
  type: "parallel";
  concurrency: number;
  require: "all" | "any";
  /** Stops the other branches as soon as the outcome is certain. */
  failFast: boolean;
} & ({ branches: Branch[] } | { each: Expression; branch: Branch });

/** Work that succeeds or fails. */
export type Task = Branch | GoalTask | ParallelTask;

export type TaskStep = Task & { maxVisits: number; success: string; failure?: string | undefined };

export interface DecisionStep extends Placed {
  type: "decision";
  maxVisits: number;
  /** The last rule, and only that, has no `when`. */
  decide: { when?: Expression | undefined; next: string }[];
}

export interface DoneStep extends Placed {
  type: "done";
  output?: Value;
}

export interface FailStep extends Placed {
  type: "fail";
  message?: Template | undefined;
}

export type Step = TaskStep | DecisionStep | DoneStep | FailStep;

/** The tasks that do a workflow's work: its steps, with branches in place of parallel ones. */
export const tasksIn = ({ steps }: Definition): Task[] =>
  steps.flatMap((step) => {
    if (step.type === "parallel") return "each" in step ? step.branch : step.branches;
    return "success" in step ? step : [];
  });
