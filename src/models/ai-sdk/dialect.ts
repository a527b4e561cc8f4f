import { reasoningFor } from "../anthropic/reasoning.ts";
import { familyOf, nearestEffort } from "../families.ts";
import { anthropicSchemas, grammarSchemas, openaiSchemas, type SchemaDialect } from "../schema/dialects.ts";
import type { Effort, ModelRequest } from "../types.ts";
import type { AiSdkModel } from "./detect.ts";
import { hostOf } from "./hosts.ts";
import type { ByProvider } from "./options.ts";

/** What the AI SDK leaves to each provider, worked out for one request. */
interface Dialect {
  /** The effort that the model is sent, through `reasoning` or `providerOptions`. */
  effort?: Effort | undefined;
  reasoning?: Effort | undefined;
  providerOptions?: ByProvider | undefined;
  /** Tokens that the provider adds to the output limit that it is given. */
  thinkingBudget?: number | undefined;
  /** Left out where a schema cannot be enforced without harm. */
  schemas?: SchemaDialect | undefined;
  toolFields?: object;
  /** Nothing is cached without marks. */
  needsMarks?: boolean;
}

const commonEfforts: Effort[] = ["none", "low", "medium", "high"];

/** Bedrock also has a provider that speaks Anthropic's own protocol. */
const speaksConverse = ({ provider }: AiSdkModel) =>
  hostOf(provider).name === "bedrock" && !provider.includes("anthropic");

export const cacheMark = (model: AiSdkModel): ByProvider =>
  speaksConverse(model)
    ? { bedrock: { cachePoint: { type: "default" } } }
    : { anthropic: { cacheControl: { type: "ephemeral" } } };

function claude(model: AiSdkModel, request: ModelRequest): Dialect {
  const { thinking, effort, level } = request.effort ? reasoningFor(request) : {};
  const thinkingBudget = thinking?.type === "enabled" ? thinking.budget_tokens : undefined;
  const common = { effort: level, thinkingBudget, needsMarks: true };
  if (speaksConverse(model)) {
    const reasoningConfig = {
      type: thinking?.type,
      budgetTokens: thinkingBudget,
      maxReasoningEffort: thinking?.type === "adaptive" ? effort : undefined,
    };
    return { ...common, providerOptions: thinking && { bedrock: { reasoningConfig } } };
  }
  // Elsewhere the package may get JSON by forcing a tool call, which rules out thinking.
  const enforces =
    hostOf(model.provider).name === "anthropic" &&
    model.specificationVersion !== "v2" &&
    (familyOf(model.modelId)?.version ?? 0) >= 4.5;
  const anthropic = {
    ...(thinking && { thinking: thinkingBudget ? { type: "enabled", budgetTokens: thinkingBudget } : thinking }),
    ...(effort && { effort }),
    ...(enforces && { structuredOutputMode: "outputFormat" }),
  };
  return { ...common, providerOptions: { anthropic }, schemas: enforces ? anthropicSchemas : undefined };
}

function openai(model: AiSdkModel, effort: Effort | undefined): Dialect {
  const reasons = Boolean(familyOf(model.modelId)?.efforts.length);
  // With nothing stored at the provider, reasoning has to travel with the conversation.
  const stateless = { store: false, ...(reasons && { include: ["reasoning.encrypted_content"] }) };
  const fields = {
    ...(model.provider.endsWith(".responses") && stateless),
    ...(effort && { reasoningEffort: effort }),
  };
  return { effort, providerOptions: { openai: fields }, schemas: openaiSchemas, toolFields: { strict: false } };
}

export function dialectFor(model: AiSdkModel, request: ModelRequest): Dialect {
  const family = familyOf(model.modelId);
  const isClaude = family?.maker === "anthropic";
  if (/(^|\.)anthropic(\.|$)/.test(model.provider) || (isClaude && speaksConverse(model)))
    return claude(model, request);
  const effort = nearestEffort(request.effort, family?.efforts ?? commonEfforts);
  if (/^(openai|azure)\./.test(model.provider)) return openai(model, effort);
  return {
    // Before v4, the specification has no setting for effort.
    ...(model.specificationVersion === "v4" && { effort, reasoning: effort }),
    // On some servers a response format suppresses calls.
    schemas: request.tools.length > 0 || isClaude ? undefined : family ? openaiSchemas : grammarSchemas,
    needsMarks: isClaude,
  };
}
