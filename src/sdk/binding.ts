import { stricter } from "../agent/policy.ts";
import { UsageError } from "../base/errors.ts";
import { type AgentDefinition, defineAgent } from "../catalog/agent-definition.ts";
import { type ReadyTurn, setUpTurn, type TurnOptions } from "./agent-turn.ts";
import type { Casting } from "./casting.ts";
import type { ModelChoice } from "./model-choice.ts";

/** Checks a role against the runtime that is to run it. */

/** A definition, with the model that it was bound to. `exact` refuses one that names a tool which does not exist. */
export type Binding = { definition: AgentDefinition; exact?: boolean } & ModelChoice;

function requireTools({ name }: AgentDefinition, lacking: readonly string[]): void {
  if (lacking.length === 0) return;
  throw new UsageError(
    "unknown_tool",
    `Agent "${name}" names tools that do not exist: ${lacking.join(", ")}. Pass your own to Vera.create({ tools }).`,
  );
}

function withinCeiling({ permissions: { posture: ceiling } }: Casting, definition: AgentDefinition): AgentDefinition {
  const { name, posture = ceiling } = definition;
  if (stricter(posture, ceiling) === posture) return definition;
  throw new UsageError(
    "posture_too_wide",
    `Agent "${name}" asks for the posture ${posture}, and this runtime allows at most ${ceiling}.`,
  );
}

/** A definition from code must name only tools that exist. */
export function bindNow(casting: Casting, role: AgentDefinition): Binding {
  const definition = withinCeiling(casting, defineAgent(role));
  requireTools(definition, casting.toolbox.lacking(definition));
  return { definition, exact: true };
}

/** A file may have been written for another program, so the tools that it names and Vera lacks are left out. */
export async function bind(casting: Casting, role: AgentDefinition | string): Promise<Binding> {
  if (typeof role !== "string") return bindNow(casting, role);
  return { definition: withinCeiling(casting, await casting.definitionOf(role)) };
}

/** Only now are the MCP servers' tools known. */
export async function setUpBound<T>(
  casting: Casting,
  binding: Binding,
  prompt: string,
  options: TurnOptions<T>,
): Promise<ReadyTurn<T>> {
  const ready = await setUpTurn(casting, binding, prompt, options);
  if (binding.exact) requireTools(binding.definition, casting.toolbox.lacking(binding.definition, ready.agent.tools));
  return ready;
}
