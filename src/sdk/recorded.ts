import type { AgentDefinition } from "../catalog/agent-definition.ts";

/** The results of the effects that this layer adds, which both their programs and the events read. */

/** A `subagent` effect. It pins the definition, so that replay does not depend on the files. */
export type Delegation = { definition: AgentDefinition; prompt: string } | { refusal: string };

/** An `outcome` effect: how a try at a workflow's step went. */
export interface StepOutcome {
  step: string;
  error?: string | undefined;
}
