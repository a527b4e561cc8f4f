import * as z from "zod";
import { schemaName } from "../openai/schema-rules.ts";
import { ignored, jsonObject, partsOf } from "../refusal.ts";

const part = z.object({
  type: z.enum(["input_text", "input_image", "input_file", "output_text", "refusal"]),
  text: z.string().optional(),
  prompt_cache_breakpoint: z.strictObject({ mode: z.literal("explicit") }).nullish(),
});
const id = z.string().nullish();
const call_id = z.string().min(1).max(64);

export const inputItem = z.discriminatedUnion("type", [
  z.object({
    type: z.literal("message").optional(),
    id,
    role: z.enum(["user", "assistant", "system", "developer"]),
    // A plain string suits either role, so it gets a type that neither is refused.
    content: z.union([z.string().transform((text) => [{ type: "text" as const, text }]), z.array(part)]),
    phase: z.enum(["commentary", "final_answer"]).nullish(),
  }),
  z.object({ type: z.literal("function_call"), id, call_id, name: schemaName, arguments: z.string() }),
  z.object({ type: z.literal("function_call_output"), call_id, output: partsOf(part, "input_text") }),
  z.object({
    type: z.literal("reasoning"),
    id: z.string(),
    summary: z.array(z.object({ type: z.literal("summary_text"), text: z.string() })),
    encrypted_content: z.string().nullish(),
  }),
  z.object({ type: z.literal("item_reference"), id: z.string() }),
]);

const tool = z.strictObject({
  type: z.literal("function"),
  name: schemaName,
  description: z.string().nullish(),
  parameters: jsonObject.nullish(),
  strict: z.boolean().nullish(),
});

const format = z.discriminatedUnion("type", [
  z.object({ type: z.enum(["text", "json_object"]) }),
  z.object({ type: z.literal("json_schema"), name: schemaName, schema: jsonObject, strict: z.boolean().nullish() }),
]);

export const responsesRequest = z.strictObject({
  model: z.string(),
  instructions: z.string().nullish(),
  input: z.preprocess(
    (input) => (typeof input === "string" ? [{ role: "user", content: input }] : input),
    z.array(inputItem).min(1),
  ),
  tools: z.array(tool).default([]),
  tool_choice: z.union([z.enum(["auto", "none", "required"]), z.looseObject({ type: z.string() })]).optional(),
  text: z.object({ format: format.optional() }).optional(),
  reasoning: z.object({ effort: z.string().nullish(), summary: z.string().nullish() }).nullish(),
  max_output_tokens: z.int().min(16).nullish(),
  temperature: z.number().nullish(),
  top_p: z.number().nullish(),
  store: z.boolean().nullish(),
  stream: z.boolean().nullish(),
  previous_response_id: z.null("this provider keeps no responses; send the whole input").optional(),
  prompt_cache_key: z.string().max(64).nullish(),
  prompt_cache_options: z
    .object({ mode: z.enum(["implicit", "explicit"]).optional(), ttl: z.enum(["30m", "12h"]).optional() })
    .optional(),
  ...ignored(`include metadata parallel_tool_calls prompt_cache_retention safety_identifier service_tier
    stream_options truncation user max_tool_calls top_logprobs`),
});

export type ResponsesRequest = z.output<typeof responsesRequest>;
export type Item = Exclude<z.output<typeof inputItem>, { type: "item_reference" }>;
