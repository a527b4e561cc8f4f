import { checkReasoning, type Gpt } from "../openai/models.ts";
import { checkStrict } from "../openai/schema-rules.ts";
import { refuse } from "../refusal.ts";
import { reasoningIdOf } from "./item-ids.ts";
import type { Item, ResponsesRequest } from "./request.ts";

export function checkParameters(request: ResponsesRequest, model: Gpt): void {
  checkReasoning(model, request.reasoning?.effort, request);
  if (request.prompt_cache_options && model.version < 5.6)
    refuse("prompt_cache_options is not supported on this model");
  const format = request.text?.format;
  if (format?.type === "json_schema" && format.strict) checkStrict(format.schema, "text.format.schema");
  for (const [index, { strict, parameters }] of request.tools.entries()) {
    if (strict && parameters) checkStrict(parameters, `tools[${index}].parameters`);
  }
}

const isOutput = (item: Item | undefined) =>
  item !== undefined && (item.type === "function_call" || ("role" in item && item.role === "assistant"));

export function checkItems(items: readonly Item[]): void {
  const fail = (message: string) => refuse(message, { param: "input" });
  const open = new Set<string>();
  const ids = new Set<string>();
  for (const [index, item] of items.entries()) {
    if (item.type === "function_call_output") {
      if (!open.delete(item.call_id)) fail(`No tool call found for function call output with call_id ${item.call_id}.`);
      continue;
    }
    if (item.type === "function_call") open.add(item.call_id);
    if (item.type === "reasoning" && !isOutput(items[index + 1])) {
      fail(`Item '${item.id}' of type 'reasoning' was provided without its required following item.`);
    }
    if ("role" in item) {
      const wrong = item.role === "assistant" ? /^input_/ : /^(output_text|refusal)$/;
      const part = item.content.find(({ type }) => wrong.test(type));
      if (part) fail(`Invalid value: '${part.type}' in input[${index}], whose role is '${item.role}'.`);
    }
    if (!item.id) continue;
    if (ids.has(item.id)) fail(`Duplicate item found with id ${item.id}.`);
    ids.add(item.id);
    const reasoning = reasoningIdOf(item.id);
    if (reasoning && !ids.has(reasoning)) {
      fail(`Item '${item.id}' was provided without its required 'reasoning' item: '${reasoning}'.`);
    }
  }
  for (const id of open) fail(`No tool output found for function call ${id}.`);
}
