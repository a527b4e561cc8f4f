import { unknownModel } from "../openai/errors.ts";
import { gptLimits } from "../openai/models.ts";
import type { Protocol } from "../protocol.ts";
import { parseBody, Refusal } from "../refusal.ts";
import { type DialectName, dialects } from "./dialects.ts";
import { readInput } from "./input.ts";
import { render } from "./reply.ts";
import { chatRequest } from "./request.ts";
import { checkMessages } from "./rules.ts";

/** Chat Completions, as one of the services speaks it. */
export function chat(name: DialectName, knownModelsOnly: boolean): Protocol {
  const dialect = dialects[name];
  if (!dialect) throw new TypeError(`"${name}" is not a dialect. Use one of: ${Object.keys(dialects).join(", ")}.`);

  const accept: Protocol["accept"] = (body) => {
    const request = parseBody(chatRequest, body);
    const { model, response_format: format } = request;
    if (knownModelsOnly && dialect.hasModel?.(model) === false) throw new Refusal(unknownModel(model, 404));
    checkMessages(request);
    dialect.check?.(request);
    const { tokens, system, messages, cache } = readInput(request, dialect);
    return {
      conversation: {
        model,
        system,
        messages,
        tools: (request.tools ?? []).map(({ function: { name, description = "", parameters = {} } }) => ({
          name,
          description,
          inputSchema: parameters,
        })),
        output: format?.type === "json_schema" ? format.json_schema.schema : undefined,
        toolChoice: request.tool_choice === "none" ? "none" : undefined,
      },
      stream: request.stream === true,
      reasons: dialect.reasons(request),
      inputTokens: tokens,
      contextTokens: gptLimits.contextTokens,
      maxOutputTokens: dialect.outputLimit(request) ?? gptLimits.maxOutputTokens,
      cache,
      render: (answer) => render(answer, request, dialect),
    };
  };
  const { keyOf, faults, overflow, errorBody } = dialect;
  return { api: "openai-chat", keyOf, accept, faults, overflow, errorBody };
}
