import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { nearestEffort } from "../families.ts";
import { toolSchema } from "../schema/tool-schema.ts";
import { typedOutput } from "../schema/typed-output.ts";
import type { AssistantMessage, JsonSchema, Message } from "../types.ts";
import type { Endpoint } from "../wire/endpoint.ts";
import { argumentsOf, isBlank, labelledText } from "../wire/portable.ts";
import type { Layout, Settings } from "../wire/protocol.ts";
import { type ChatDialect, chatDialects } from "./dialects.ts";
import type { Native } from "./native.ts";

type Fields = Omit<ChatCompletionCreateParamsStreaming, "messages">;

const cacheMark = { cache_control: { type: "ephemeral" } };

/** Plain strings are what every server takes, but only a block can carry a cache mark. */
const contentOf = (text: string, dialect: ChatDialect, mark?: object) =>
  dialect.cacheMarks ? [{ type: "text" as const, text, ...mark }] : text;

function assistant({ text, calls, native }: AssistantMessage, dialect: ChatDialect): ChatCompletionMessageParam[] {
  if (!text && calls.length === 0) return [];
  const kept = native?.data as Native | undefined;
  const toolCalls = calls.map((call, index) => ({
    id: call.id,
    type: "function" as const,
    function: { name: call.name, arguments: argumentsOf(call) },
    ...(kept?.calls ? kept.calls[index] : dialect.foreignCall),
  }));
  const said = { content: text || null, ...(calls.length > 0 && { tool_calls: toolCalls }) };
  return [{ role: "assistant", ...said, ...dialect.assistantDefaults, ...kept?.message }];
}

function encode(message: Message, dialect: ChatDialect): ChatCompletionMessageParam[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: contentOf(message.text, dialect) }];
    case "assistant":
      return assistant(message, dialect);
    case "tool":
      return message.results.map((result) => ({
        role: "tool",
        tool_call_id: result.callId,
        content: contentOf(labelledText(result), dialect),
      }));
  }
}

function responseFormat(settings: Settings, dialect: ChatDialect, schema?: JsonSchema): Fields["response_format"] {
  const mayCall = settings.tools.length > 0 && settings.toolChoice !== "none";
  if (mayCall && !dialect.formatWithTools) return undefined;
  if (!dialect.schemas) return settings.output?.type === "object" ? { type: "json_object" } : undefined;
  return schema && { type: "json_schema", json_schema: { name: "reply", schema, strict: dialect.schemas.requiresAll } };
}

export function layout(settings: Settings, endpoint: Endpoint): Layout {
  const dialect = chatDialects[endpoint.dialect](settings.model);
  // Where the format comes and goes with the tools, the prompt always states the schema, and so never changes.
  const { system, schema, restore } = typedOutput(settings, dialect.schemas, !dialect.formatWithTools);
  const tools = settings.tools.map(({ name, description, inputSchema }) => ({
    type: "function" as const,
    function: { name, description, parameters: toolSchema(inputSchema) },
  }));
  const wanted = dialect.toolsNeedNoEffort && tools.length > 0 ? "none" : settings.effort;
  const effort = nearestEffort(wanted, dialect.efforts);
  const fields: Fields = {
    model: settings.model,
    stream: true,
    stream_options: { include_usage: true },
    [dialect.limitField]: settings.maxOutputTokens,
    ...(effort && dialect.effortFields(effort)),
    response_format: responseFormat(settings, dialect, schema),
    ...(tools.length > 0 && { tools, tool_choice: settings.toolChoice }),
  };
  return {
    fields,
    list: "messages",
    effort,
    lead: isBlank(system) ? [] : [{ role: "system", content: contentOf(system, dialect, cacheMark) }],
    encode: (message) => encode(message, dialect),
    breakpoints: dialect.cacheMarks ? { mark: cacheMark, moving: true } : undefined,
    joinUserMessages: dialect.joinUserMessages,
    restore,
  };
}
