import * as z from "zod";
import { ignored, jsonObject, partsOf } from "../refusal.ts";
import { cacheControl } from "./caching.ts";

const cache_control = cacheControl.nullish();
const callId = z.string().regex(/^[a-zA-Z0-9_-]+$/);

const text = z.strictObject({
  type: z.literal("text"),
  text: z.string(),
  citations: z.array(z.unknown()).nullish(),
  cache_control,
  // The official client's `parse` leaves this on the blocks that it returns.
  ...ignored("parsed_output"),
});
const media = z.looseObject({ type: z.enum(["image", "document"]), cache_control });

const block = z.discriminatedUnion("type", [
  text,
  media,
  z.strictObject({
    type: z.literal("tool_use"),
    id: callId,
    name: z.string(),
    input: jsonObject,
    cache_control,
    ...ignored("caller"),
  }),
  z.strictObject({
    type: z.literal("tool_result"),
    tool_use_id: callId,
    content: partsOf(z.discriminatedUnion("type", [text, media])).optional(),
    is_error: z.boolean().optional(),
    cache_control,
  }),
  z.strictObject({ type: z.literal("thinking"), thinking: z.string(), signature: z.string() }),
  z.strictObject({ type: z.literal("redacted_thinking"), data: z.string() }),
]);

const tool = z.strictObject({
  name: z.string().regex(/^[a-zA-Z0-9_-]{1,128}$/),
  description: z.string().optional(),
  input_schema: jsonObject,
  strict: z.boolean().optional(),
  cache_control,
  ...ignored("type eager_input_streaming input_examples defer_loading allowed_callers"),
});

export const messagesRequest = z.strictObject({
  model: z.string(),
  max_tokens: z.int().min(1),
  system: partsOf(text).default([]),
  messages: z.array(z.strictObject({ role: z.enum(["user", "assistant", "system"]), content: partsOf(block) })).min(1),
  tools: z.array(tool).default([]),
  tool_choice: z.looseObject({ type: z.enum(["auto", "any", "tool", "none"]), name: z.string().optional() }).optional(),
  thinking: z
    .strictObject({
      type: z.enum(["adaptive", "enabled", "disabled"]),
      budget_tokens: z.int().min(1024).optional(),
      display: z.enum(["summarized", "omitted"]).nullish(),
      block_binding: z.strictObject({ prefix_mismatch_behavior: z.enum(["error", "drop_block"]).nullish() }).nullish(),
    })
    .optional(),
  output_config: z
    .strictObject({
      effort: z.enum(["low", "medium", "high", "xhigh", "max"]).nullish(),
      format: z.strictObject({ type: z.literal("json_schema"), schema: jsonObject }).nullish(),
    })
    .default({}),
  temperature: z.number().optional(),
  top_p: z.number().optional(),
  top_k: z.number().optional(),
  stream: z.boolean().default(false),
  cache_control,
  ...ignored("metadata stop_sequences service_tier inference_geo speed container diagnostics"),
});

export type MessagesRequest = z.output<typeof messagesRequest>;
export type Block = z.output<typeof block>;
