import type { OutputConfig, ThinkingConfigParam } from "@anthropic-ai/sdk/resources/messages";
import { familyOf, nearestEffort } from "../families.ts";
import { type Effort, efforts } from "../types.ts";
import type { Settings } from "../wire/protocol.ts";

/** For models that take a thinking budget in place of an effort. */
const budgets = { none: 0, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 32_768 };
const smallestBudget = 1024;

interface Reasoning {
  thinking?: ThinkingConfigParam;
  effort?: OutputConfig["effort"];
  /** What the other two amount to, in Vera's terms. */
  level?: Effort | undefined;
}

/** How a Claude model is asked for an effort. */
export function reasoningFor(settings: Settings): Reasoning {
  const family = familyOf(settings.model);
  if (family?.efforts.length === 0) {
    const budget = Math.min(budgets[settings.effort ?? "none"], Math.floor(settings.maxOutputTokens * 0.75));
    if (budget < smallestBudget) return { level: "none" };
    const level = efforts.find((effort) => budgets[effort] >= budget);
    return { thinking: { type: "enabled", budget_tokens: budget }, level };
  }
  const level = nearestEffort(settings.effort, family?.efforts ?? efforts);
  if (!family && !level) return {};
  // Thinking cannot be switched off at the highest efforts, and a model's default might be one of them.
  if (level === "none") return { thinking: { type: "disabled" }, ...(family && { effort: "low" }), level };
  return { thinking: { type: "adaptive", display: "summarized" }, effort: level, level };
}
