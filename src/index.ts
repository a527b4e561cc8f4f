export type { Limits } from "./agent/budget.ts";
export type { Posture } from "./agent/policy.ts";
export type { TotalUsage } from "./agent/spend.ts";
export { StorageError, UsageError, VeraError } from "./base/errors.ts";
export type { ConfigFile } from "./catalog/config-schema.ts";
export type { CheckResult } from "./harness/checks.ts";
export { type FlowState, transition, transitions } from "./harness/flow-state.ts";
export type { GoalReport } from "./harness/last-review.ts";
export type { Criterion, ExecutionPlan, Step } from "./harness/plan.ts";
export type { Ruling } from "./harness/verdict.ts";
export type { RunEvent } from "./sdk/events.ts";
export {
  type ApprovalRequest,
  type GoalOptions,
  type HarnessOptions,
  HarnessRuntime,
  type ResumeOptions,
} from "./sdk/harness-runtime.ts";
export { critiquePlan, critiqueStep, planFromPrompt, type RoleOptions, type StepCritique } from "./sdk/lone-roles.ts";
export type { RunStatus, RunSummary } from "./sdk/run-summary.ts";
export { Runs } from "./sdk/runs.ts";
export type { RuntimeOptions } from "./sdk/setup.ts";
