import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Criterion } from "./plan.ts";

/** A Markdown flow, whichever layout it was read from. It is plain JSON, and its paths are absolute. */
export interface MarkdownFlow {
  name: string;
  file: string;
  /** The flow's own folder, which its agents may read. */
  folder: string;
  /** Where they work. It need not exist yet. */
  workspace: string;
  /** With the text of any file that it points to. */
  goal: string;
  /** How many times a step may go back to its agents. */
  maxRetries?: number | undefined;
  /** In an order that respects `dependsOn`. */
  steps: FlowStep[];
  /** Those that the steps name. */
  agents: AgentDefinition[];
}

export interface FlowStep {
  id: string;
  /** All that its agents are told of it: the title, the input and the brief. */
  brief: string;
  /** They work in this order. With none, the general agent does. */
  agents: string[];
  /** At least one. */
  criteria: Criterion[];
  checks: string[];
  dependsOn: string[];
  /** The least confidence that accepts it, where that is above the usual. */
  minimumScore?: number | undefined;
  /** Where its hand-over goes. */
  summaryFile: string;
}
