import { type Attributes, SpanKind } from "@opentelemetry/api";
import type { Charge } from "../../agent/spend.ts";
import type { ModelReply } from "../../models/types.ts";
import type { Label } from "./span-tree.ts";

/**
 * Vera's facts in the words of OpenTelemetry's GenAI conventions. Two attributes were renamed in their version 0.1.0,
 * and carry the earlier name too, which is still the one in `@opentelemetry/semantic-conventions`.
 */

const operation = (name: string, subject: string, attributes: Attributes): Label => ({
  name: `${name} ${subject}`,
  attributes: { "gen_ai.operation.name": name, ...attributes },
});

export const workflowLabel = (name: string): Label =>
  operation("invoke_workflow", name, { "gen_ai.agent.name": name, "gen_ai.workflow.name": name });

export const agentLabel = (name: string): Label => operation("invoke_agent", name, { "gen_ai.agent.name": name });

export const toolLabel = (name: string, callId: string | undefined): Label =>
  operation("execute_tool", name, {
    "gen_ai.tool.name": name,
    "gen_ai.tool.type": "function",
    "gen_ai.tool.call.id": callId,
  });

/** Where the conventions have another name for a provider than Vera or the AI SDK has. */
const providerNames = new Map([
  ["gemini", "gcp.gemini"],
  ["google", "gcp.gemini"],
  ["amazon-bedrock", "aws.bedrock"],
  ["azure", "azure.ai.openai"],
  ["mistral", "mistral_ai"],
  ["xai", "x_ai"],
]);

/** `model` is `provider/id`. */
export function chatLabel(model: string, agent: string): Label {
  const slash = model.indexOf("/");
  const [provider, id] = [model.slice(0, slash), model.slice(slash + 1)];
  const attributes = {
    "gen_ai.provider.name": providerNames.get(provider) ?? provider,
    "gen_ai.request.model": id,
    "gen_ai.agent.name": agent,
  };
  return { ...operation("chat", id, attributes), kind: SpanKind.CLIENT };
}

export const finishReasons: Record<ModelReply["stop"], string> = {
  end: "stop",
  tool_calls: "tool_call",
  max_tokens: "length",
  refusal: "content_filter",
  continue: "continue",
};

export const chargeAttributes = ({ usage, usd }: Charge): Attributes => ({
  "gen_ai.usage.input_tokens": usage.inputTokens,
  "gen_ai.usage.output_tokens": usage.outputTokens,
  "gen_ai.usage.cache_read.input_tokens": usage.cacheReadTokens,
  "gen_ai.usage.cache_write.input_tokens": usage.cacheWriteTokens,
  "gen_ai.usage.cache_creation.input_tokens": usage.cacheWriteTokens,
  "gen_ai.usage.reasoning.output_tokens": usage.reasoningTokens,
  "vera.cost_usd": usd ?? undefined,
});
