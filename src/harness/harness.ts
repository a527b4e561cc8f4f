import type { Agent, RunContext } from "../agent/agent.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Ending } from "../journal/records.ts";
import type { Snapshots } from "../workspace/types.ts";
import type { Lessons } from "./lessons/lessons.ts";
import type { Step } from "./plan.ts";
import type { ProtectionRules } from "./protection/types.ts";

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
  protection: ProtectionRules;
  /** For a step of a workflow: the tree that the workflow began on, whose tests count too. */
  origin?: string | undefined;
  /** The command of the outside agent that it began with, if that is its Role Agent. */
  outside?: readonly string[] | undefined;
  /** For a Markdown flow, whose steps are the plan. Its paths are relative to the project. */
  flow?: { name: string; folder: string; steps: Step[]; summaries: Record<string, string> } | undefined;
  /** Replay depends on these, so a later Vera with other numbers must not change them for this run. */
  limits: Record<keyof typeof defaultAllowances, number>;
}

/** Another program that plays the Role Agent, with the prompt on its standard input. */
export interface OutsideAgent {
  name: string;
  command: readonly string[];
  /** The path that the command's first word leads to. */
  program: string;
  system: string;
  /** The person's own environment, keys included. */
  env: Record<string, string>;
  /** To be masked in what it prints. */
  secrets: readonly string[];
}

/** What the harness works with in one attempt. */
export interface Harness {
  goal: Goal;
  context: RunContext;
  agents: Record<Exclude<Role, "worker">, Agent>;
  /** Makes the Role Agent: the general one, or one of `goal.agents`. */
  castWorker(name: string | undefined): Promise<Agent | OutsideAgent>;
  lessons?: Lessons | undefined;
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
