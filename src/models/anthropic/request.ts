import type {
  MessageCreateParamsStreaming,
  MessageParam,
  OutputConfig,
  ThinkingConfigParam,
  Tool,
} from "@anthropic-ai/sdk/resources/messages";
import { familyOf, nearestEffort } from "../families.ts";
import { anthropicSchemas } from "../schema/dialects.ts";
import { toolSchema } from "../schema/tool-schema.ts";
import { typedOutput } from "../schema/typed-output.ts";
import { efforts, type Message } from "../types.ts";
import { isBlank } from "../wire/portable.ts";
import type { Layout, Settings } from "../wire/protocol.ts";
import { contentOf } from "./native.ts";

const CACHE_MARK = { cache_control: { type: "ephemeral" } } as const;
/** For models that take a thinking budget in place of an effort. */
const BUDGETS = { none: 0, low: 2048, medium: 8192, high: 16_384, xhigh: 24_576, max: 32_768 };
const SMALLEST_BUDGET = 1024;

function reasoning(settings: Settings): { thinking?: ThinkingConfigParam; effort?: OutputConfig["effort"] } {
  const family = familyOf(settings.model);
  if (family?.efforts.length === 0) {
    const budget = Math.min(BUDGETS[settings.effort ?? "none"], Math.floor(settings.maxOutputTokens * 0.75));
    return budget < SMALLEST_BUDGET ? {} : { thinking: { type: "enabled", budget_tokens: budget } };
  }
  const effort = nearestEffort(settings.effort, family?.efforts ?? efforts);
  if (!family && !effort) return {};
  // Thinking cannot be switched off at the highest efforts, and a model's default might be one of them.
  if (effort === "none") return { thinking: { type: "disabled" }, ...(family && { effort: "low" }) };
  return { thinking: { type: "adaptive", display: "summarized" }, effort };
}

function encode(message: Message): MessageParam[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: [{ type: "text", text: message.text }] }];
    case "assistant": {
      const content = contentOf(message);
      return content.length > 0 ? [{ role: "assistant", content }] : [];
    }
    case "tool": {
      const content = message.results.map(({ callId, text, isError }) => ({
        type: "tool_result" as const,
        tool_use_id: callId,
        content: text,
        ...(isError && { is_error: true }),
      }));
      return content.length > 0 ? [{ role: "user", content }] : [];
    }
  }
}

export function layout(settings: Settings): Layout {
  const { system, schema } = typedOutput(settings, anthropicSchemas);
  const { thinking, effort } = reasoning(settings);
  const tools = settings.tools.map(
    ({ name, description, inputSchema }, index): Tool => ({
      name,
      description,
      input_schema: toolSchema(inputSchema),
      // Tools come before the system prompt in the cache, so the prompt's mark covers them where there is one.
      ...(isBlank(system) && index === settings.tools.length - 1 && CACHE_MARK),
    }),
  );
  const fields: Omit<MessageCreateParamsStreaming, "messages"> = {
    model: settings.model,
    stream: true,
    max_tokens: settings.maxOutputTokens,
    thinking,
    ...((effort || schema) && { output_config: { effort, format: schema && { type: "json_schema", schema } } }),
    ...(tools.length > 0 && { tools, tool_choice: settings.toolChoice && { type: settings.toolChoice } }),
    ...(!isBlank(system) && { system: [{ type: "text", text: system, ...CACHE_MARK }] }),
  };
  return { fields, list: "messages", lead: [], encode, breakpoints: { mark: CACHE_MARK, moving: true } };
}
