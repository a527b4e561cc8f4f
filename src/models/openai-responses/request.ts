import type { ResponseCreateParamsStreaming, ResponseInputItem } from "openai/resources/responses/responses";
import { familyOf, nearestEffort } from "../families.ts";
import { openaiSchemas } from "../schema/dialects.ts";
import { toolSchema } from "../schema/tool-schema.ts";
import { typedOutput } from "../schema/typed-output.ts";
import { efforts, type Message } from "../types.ts";
import { isBlank, labelledText } from "../wire/portable.ts";
import type { Layout, Settings } from "../wire/protocol.ts";
import { itemsOf } from "./native.ts";

const cacheMark = { prompt_cache_breakpoint: { mode: "explicit" } } as const;
const smallestOutputLimit = 16;

function encode(message: Message): ResponseInputItem[] {
  switch (message.role) {
    case "user":
      return [{ role: "user", content: [{ type: "input_text", text: message.text }] }];
    case "assistant":
      return itemsOf(message);
    case "tool":
      return message.results.map((result) => ({
        type: "function_call_output",
        call_id: result.callId,
        output: labelledText(result),
      }));
  }
}

export function layout(settings: Settings): Layout {
  const family = familyOf(settings.model);
  const { system, schema, restore } = typedOutput(settings, openaiSchemas);
  const offered = family?.efforts ?? efforts;
  const effort = nearestEffort(settings.effort, offered);
  const takesMarks = family?.maker === "openai" && family.version >= 5.6;
  const tools = settings.tools.map(({ name, description, inputSchema }) => ({
    type: "function" as const,
    name,
    description,
    parameters: toolSchema(inputSchema),
    // Left unsaid, the server makes the tool strict, and the model then fills in every optional argument.
    strict: false,
  }));
  const fields: Omit<ResponseCreateParamsStreaming, "input"> = {
    model: settings.model,
    stream: true,
    store: false,
    max_output_tokens: Math.max(settings.maxOutputTokens, smallestOutputLimit),
    ...(offered.length > 0 && { include: ["reasoning.encrypted_content"] }),
    ...(effort && { reasoning: { effort } }),
    ...(schema && { text: { format: { type: "json_schema", name: "reply", schema, strict: true } } }),
    ...(tools.length > 0 && { tools, tool_choice: settings.toolChoice }),
    ...(!takesMarks && !isBlank(system) && { instructions: system }),
  };
  // `instructions` cannot carry a breakpoint, so where those exist the prompt is a message.
  const prompt: ResponseInputItem = {
    role: "developer",
    content: [{ type: "input_text", text: system, ...cacheMark }],
  };
  return {
    fields,
    list: "input",
    effort,
    lead: takesMarks && !isBlank(system) ? [prompt] : [],
    encode,
    breakpoints: takesMarks ? { mark: cacheMark, moving: false } : undefined,
    restore,
  };
}
