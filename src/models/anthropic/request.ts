import type { MessageCreateParamsStreaming, MessageParam, Tool } from "@anthropic-ai/sdk/resources/messages";
import { anthropicSchemas } from "../schema/dialects.ts";
import { toolSchema } from "../schema/tool-schema.ts";
import { typedOutput } from "../schema/typed-output.ts";
import type { Message } from "../types.ts";
import { isBlank } from "../wire/portable.ts";
import type { Layout, Settings } from "../wire/protocol.ts";
import { contentOf } from "./native.ts";
import { reasoningFor } from "./reasoning.ts";

const cacheMark = { cache_control: { type: "ephemeral" } } as const;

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
  const { thinking, effort, level } = reasoningFor(settings);
  const tools = settings.tools.map(
    ({ name, description, inputSchema }, index): Tool => ({
      name,
      description,
      input_schema: toolSchema(inputSchema),
      // Tools come before the system prompt in the cache, so the prompt's mark covers them where there is one.
      ...(isBlank(system) && index === settings.tools.length - 1 && cacheMark),
    }),
  );
  const fields: Omit<MessageCreateParamsStreaming, "messages"> = {
    model: settings.model,
    stream: true,
    max_tokens: settings.maxOutputTokens,
    thinking,
    ...((effort || schema) && { output_config: { effort, format: schema && { type: "json_schema", schema } } }),
    ...(tools.length > 0 && { tools, tool_choice: settings.toolChoice && { type: settings.toolChoice } }),
    ...(!isBlank(system) && { system: [{ type: "text", text: system, ...cacheMark }] }),
  };
  return { fields, list: "messages", effort: level, lead: [], encode, breakpoints: { mark: cacheMark, moving: true } };
}
