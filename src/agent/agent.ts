import type { Effect, Scope } from "../journal/scope.ts";
import type { Delta, Route, ToolSpec } from "../models/types.ts";
import type { Tool, ToolResult } from "../tools/tool.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Budget, Cap } from "./budget.ts";
import type { Policy, Posture } from "./policy.ts";

/** A tool whose call is a program of its own, with effects and waits, such as a subagent. */
export interface ScopedTool extends ToolSpec {
  access: "scope";
  run(scope: Scope, context: RunContext, input: unknown): Promise<ToolResult & { summary: string }>;
}

/** A tool that works on other runs. Their actions pass the gate, so it has none of its own to be judged. */
export interface RunTool extends ToolSpec {
  access: "run";
  /** For the system prompt of an agent that has this tool. */
  guidance?: string | undefined;
  run(
    effect: Effect,
    context: RunContext,
    input: unknown,
  ): Promise<ToolResult & { summary: string; mayChange?: boolean }>;
}

export type AgentTool = Tool | ScopedTool | RunTool;

/** An agent that is ready to run. */
export interface Agent {
  name: string;
  system: string;
  tools: readonly AgentTool[];
  route: Route;
  /** Can only narrow the run's posture. */
  posture?: Posture | undefined;
}

/** Something that happened outside the run. A `lasting` notice also reaches conversations that begin later. */
export interface Notice {
  text: string;
  lasting: boolean;
}

/** What all the agents of one attempt share. */
export interface RunContext {
  runId: string;
  workspace: Workspace;
  policy: Policy;
  budget: Budget;
  /** Limits within the budget, on the scopes that this work is under. */
  caps?: readonly Cap[] | undefined;
  /** Nobody can be asked, so what would need approval is refused. */
  unattended: boolean;
  /** The run can be resumed, so it waits out outages, and stops rather than lose a turn to a failing provider. */
  durable: boolean;
  /** A provider's lasting failure ends only the turn, even in a durable run, because the program can deal with it. */
  handlesFailures?: boolean | undefined;
  /** All of the run's notices, oldest first. Each conversation is told each one once. */
  notices: readonly Notice[];
  /** How many subagents, and workflows that agents started, this is inside. */
  depth?: number | undefined;
  /** Runs after each reply whose calls could have changed the workspace. It may await only the scope. */
  afterChanges?: ((scope: Scope, key: string, results: readonly ToolResult[]) => Promise<unknown>) | undefined;
  onDelta?: ((delta: Delta, source: { key: string; agent: string }) => void) | undefined;
}
