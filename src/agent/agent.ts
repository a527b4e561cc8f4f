import type { Delta, Route } from "../models/types.ts";
import type { Tool } from "../tools/tool.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Budget } from "./budget.ts";
import type { Policy, Posture } from "./policy.ts";

/** An agent that is ready to run. */
export interface Agent {
  name: string;
  system: string;
  tools: readonly Tool[];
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
  workspace: Workspace;
  policy: Policy;
  budget: Budget;
  /** Nobody can be asked, so what would need approval is refused. */
  unattended: boolean;
  /** The run can be resumed, so it waits out outages, and stops rather than lose a turn to a failing provider. */
  durable: boolean;
  /** All of the run's notices, oldest first. Each conversation is told each one once. */
  notices: readonly Notice[];
  onDelta?: ((delta: Delta, source: { key: string; agent: string }) => void) | undefined;
}
