import type { AgentDefinition } from "../catalog/agent-definition.ts";

/** The results of the effects that this layer adds, which both their programs and the events read. */

/** A `subagent` effect. It pins the definition, so that replay does not depend on the files. */
export type Delegation = { definition: AgentDefinition; prompt: string } | { refusal: string };

/** How a try at a workflow's step went: an `outcome` effect, or part of the one `step` effect that runs the caller's code. */
export interface StepOutcome {
  step: string;
  error?: string | undefined;
}
