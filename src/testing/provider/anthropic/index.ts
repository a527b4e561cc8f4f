import { textOf } from "../prompt.ts";
import { bearerOf, type Protocol } from "../protocol.ts";
import { parseBody, refuse } from "../refusal.ts";
import { breakpointPlan } from "./caching.ts";
import { errorBody, faults, overflow } from "./errors.ts";
import { readInput } from "./input.ts";
import { checkMessages } from "./message-rules.ts";
import { claude, isClaude } from "./models.ts";
import { checkParameters, usesCurrentVersion } from "./parameter-rules.ts";
import { render } from "./reply.ts";
import { messagesRequest } from "./request.ts";
import { checkSchemas } from "./schema-rules.ts";

/** Anthropic Messages. */
export const anthropic = (knownModelsOnly: boolean): Protocol => ({
  api: "anthropic",
  keyOf: (headers) => headers["x-api-key"] ?? bearerOf(headers),
  faults,
  overflow,
  errorBody,
  accept(body, headers) {
    const request = parseBody(messagesRequest, body);
    if (knownModelsOnly && !isClaude(request.model)) refuse(`model: ${request.model}`, { status: 404 });
    const model = claude(request.model);
    checkParameters(request, headers, model);
    checkSchemas(request, model);
    checkMessages(request, model, usesCurrentVersion(headers));
    const { end, messages, blocks, dropped } = readInput(request, model);

    const { thinking } = request;
    const showsThinking = thinking?.display ? thinking.display === "summarized" : model.version <= 4.6;
    return {
      conversation: {
        model: request.model,
        system: textOf(request.system),
        messages,
        tools: request.tools.map(({ name, description = "", input_schema }) => ({
          name,
          description,
          inputSchema: input_schema,
        })),
        output: request.output_config.format?.schema,
        toolChoice: request.tool_choice?.type === "none" ? "none" : undefined,
      },
      stream: request.stream,
      reasons: thinking ? thinking.type !== "disabled" : model.version >= 5,
      inputTokens: end.tokens,
      contextTokens: model.contextTokens,
      maxOutputTokens: request.max_tokens,
      cache: breakpointPlan(blocks, request.cache_control, model),
      render: (answer) => render(answer, { model: request.model, origin: end.key, showsThinking, dropped }),
    };
  },
});
