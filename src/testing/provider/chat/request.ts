import * as z from "zod";
import { cacheControl } from "../anthropic/caching.ts";
import { schemaName } from "../openai/schema-rules.ts";
import { jsonObject, partsOf } from "../refusal.ts";

const cache_control = cacheControl.nullish();
const content = partsOf(z.object({ type: z.string(), text: z.string().optional(), cache_control }));

const toolCall = z.object({
  id: z.string().min(1),
  type: z.literal("function"),
  function: z.object({ name: z.string(), arguments: z.string() }),
  extra_content: z.object({ google: z.object({ thought_signature: z.string() }) }).optional(),
});

const assistant = z.object({
  role: z.literal("assistant"),
  content: content.nullish(),
  tool_calls: z.array(toolCall).min(1).nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(z.object({ text: z.string().nullish(), signature: z.string().nullish() })).nullish(),
});

const message = z.discriminatedUnion("role", [
  z.object({ role: z.enum(["system", "developer", "user"]), content }),
  z.object({ role: z.literal("tool"), tool_call_id: z.string(), content }),
  assistant,
]);

const tool = z.object({
  type: z.literal("function"),
  function: z.object({
    name: schemaName,
    description: z.string().optional(),
    parameters: jsonObject.optional(),
    strict: z.boolean().nullish(),
  }),
  cache_control,
});

const responseFormat = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({
    type: z.literal("json_schema"),
    json_schema: z.object({ name: schemaName, schema: jsonObject, strict: z.boolean().nullish() }),
  }),
]);

/** Most of these servers pass over parameters that they do not know. */
export const chatRequest = z.looseObject({
  model: z.string(),
  messages: z.array(message).min(1),
  tools: z.array(tool).optional(),
  tool_choice: z.union([z.enum(["auto", "none", "required"]), z.looseObject({ type: z.string() })]).optional(),
  response_format: responseFormat.optional(),
  max_tokens: z.int().min(1).nullish(),
  max_completion_tokens: z.int().min(1).nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  reasoning_effort: z.string().nullish(),
  reasoning: z.object({ effort: z.string().nullish() }).nullish(),
  thinking: z.object({ type: z.enum(["enabled", "disabled"]) }).nullish(),
  stream: z.boolean().nullish(),
  stream_options: z.object({ include_usage: z.boolean().optional() }).nullish(),
  cache_control,
});

export type ChatRequest = z.output<typeof chatRequest>;
