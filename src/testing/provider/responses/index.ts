import { errorBody, faults, overflow, unknownModel } from "../openai/errors.ts";
import { gpt, gptLimits, isGpt } from "../openai/models.ts";
import { bearerOf, type Protocol } from "../protocol.ts";
import { parseBody, Refusal } from "../refusal.ts";
import { readInput, resolveItems } from "./input.ts";
import { outputItems } from "./output-items.ts";
import { render } from "./reply.ts";
import { type Item, inputItem, responsesRequest } from "./request.ts";
import { checkItems, checkParameters } from "./rules.ts";

/** OpenAI Responses. */
export function responses(knownModelsOnly: boolean): Protocol {
  const stored = new Map<string, Item>();

  const accept: Protocol["accept"] = (body) => {
    const request = parseBody(responsesRequest, body);
    if (knownModelsOnly && !isGpt(request.model)) throw new Refusal(unknownModel(request.model, 400));
    const model = gpt(request.model);
    const stores = request.store !== false;
    checkParameters(request, model);
    const items = resolveItems(request, stores ? stored : new Map());
    checkItems(items);
    const { end, system, messages, cache, dropped } = readInput(request, items, model);

    const format = request.text?.format;
    return {
      conversation: {
        model: request.model,
        system,
        messages,
        tools: request.tools.map(({ name, description, parameters }) => ({
          name,
          description: description ?? "",
          inputSchema: parameters ?? {},
        })),
        output: format?.type === "json_schema" ? format.schema : undefined,
        toolChoice: request.tool_choice === "none" ? "none" : undefined,
      },
      stream: request.stream === true,
      reasons: request.reasoning?.effort !== "none",
      inputTokens: end.tokens,
      contextTokens: gptLimits.contextTokens,
      maxOutputTokens: Math.min(request.max_output_tokens ?? Infinity, gptLimits.maxOutputTokens),
      cache,
      render(answer) {
        const output = outputItems(answer, end.key, Boolean(request.reasoning?.summary));
        if (stores) for (const { whole } of output) stored.set(whole.id, inputItem.parse(whole) as Item);
        return render(answer, output, request.model, dropped);
      },
    };
  };
  return { api: "openai-responses", keyOf: bearerOf, accept, faults, overflow, errorBody };
}
