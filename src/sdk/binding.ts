import { stricter } from "../agent/policy.ts";
import { UsageError } from "../base/errors.ts";
import { type AgentDefinition, defineAgent } from "../catalog/agent-definition.ts";
import { type Binding, requireTools } from "./agent-run.ts";
import type { Casting } from "./casting.ts";

/** Checks a role against the runtime that is to run it. */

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
