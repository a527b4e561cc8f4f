import { requirePrices } from "../agent/budget.ts";
import type { Substitution } from "../agent/model-call.ts";
import { UsageError } from "../base/errors.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Effort, Route } from "../models/types.ts";
import type { Setup } from "./setup.ts";

/** A pool name or `provider/id`, and how hard it should think. */
export interface ModelChoice {
  model?: string | undefined;
  effort?: Effort | undefined;
}

/** What other programs' agent files call Anthropic's models. */
const claudeAliases = new Map([
  ["haiku", "claude-haiku-5-5"],
  ["sonnet", "claude-sonnet-5-5"],
  ["opus", "claude-opus-5-5"],
]);

/** A route that the run's budget can bind. */
export async function routeFor({ pool, config }: Setup, { model, effort }: ModelChoice): Promise<Route> {
  const route = await pool.route(model, effort);
  requirePrices(config.budget, route);
  return route;
}

/** In order: the caller's override, the definition's pair, the definition's wish, and the runtime's own model. */
export async function chooseModel(
  setup: Setup,
  { defaultPair, model: wish }: Pick<AgentDefinition, "defaultPair" | "model">,
  override: ModelChoice,
  byDefault?: string,
): Promise<{ choice: ModelChoice; substitutions: Substitution[] }> {
  const { effort } = override;
  if (override.model !== undefined) return { choice: override, substitutions: [] };
  if (defaultPair)
    return { choice: { model: defaultPair.name, effort: effort ?? defaultPair.effort }, substitutions: [] };
  if (wish === undefined) return { choice: { model: byDefault, effort }, substitutions: [] };

  const granted = await setup.pool
    .route(wish)
    .catch((error) => (error instanceof UsageError ? undefined : Promise.reject(error)));
  // A caller's own adapter takes any name, though it serves only one provider.
  if (granted && (granted[0].name === wish || !wish.includes("/")))
    return { choice: { model: wish, effort }, substitutions: [] };
  // A word in a file never moves the work to another provider than the one that the user chose.
  const [usual] = await setup.pool.route(byDefault);
  const claude = claudeAliases.get(wish) ?? (wish.startsWith("claude-") ? wish : undefined);
  if (claude && usual.adapter.provider === "anthropic" && usual.adapter.defaultIsPreset)
    return { choice: { model: `anthropic/${claude}`, effort }, substitutions: [] };
  const reason = `The agent asks for "${wish}", which is not set up here.`;
  return {
    choice: { model: byDefault, effort },
    substitutions: [{ kind: "model", from: wish, to: usual.name, reason }],
  };
}
