import type { Agent, RunContext } from "../agent/agent.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Ending } from "../journal/records.ts";
import type { Snapshots } from "../workspace/types.ts";

export type Role = "planner" | "worker" | "challenger";

/** What a run pins when it starts. */
export interface Goal {
  text: string;
  /** They must pass on the final tree. One that no person vouches for goes through the gate. */
  checks: { command: string; trusted: boolean }[];
  reviewPlan: boolean;
  /** The catalog's agents, to which the Planner can assign steps. */
  agents: AgentDefinition[];
  /** The project's instructions, and the skills that the goal activates. */
  guidance: { instructions?: string | undefined; skills?: string | undefined };
  /** Replay depends on these, so a later Vera with other numbers must not change them for this run. */
  limits: Record<keyof typeof defaultAllowances, number>;
}

/** What the harness works with in one attempt. */
export interface Harness {
  goal: Goal;
  context: RunContext;
  agents: Record<Role, Agent>;
  /** Makes the Role Agent for a step that is assigned to one of `goal.agents`. */
  castWorker(name: string): Promise<Agent>;
  snapshots: Snapshots;
  /** Changes whenever the run is resumed on an altered workspace, or is trusted after coming from another home. */
  era: string;
}

export const defaultAllowances = {
  /** Times that a step goes back to its agent before the plan is blamed. */
  reworks: 3,
  replans: 3,
  /** Times that a plan goes back to the Planner before any work is done on it. */
  planRevisions: 2,
  /** Times that a plan or verdict which cannot be used is asked for again. */
  outputRetries: 2,
  /** Times that checks and review start over because the workspace changed under them. */
  lapses: 3,
  workerCalls: 200,
  readerCalls: 60,
  checkMinutes: 30,
} as const;

export interface Failure extends Ending {
  status: "failed";
  reason: "blocked" | "stalled" | "limit" | "rejected";
  message: string;
}

export const failure = (reason: Failure["reason"], message: string): Failure => ({ status: "failed", reason, message });
