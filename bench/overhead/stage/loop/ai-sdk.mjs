import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, stepCountIs, streamText, tool } from "ai";
import { INSTRUCTIONS, KEY, MODEL, MOST_TURNS, PROMPT, SCHEMA, TOOL } from "../task.mjs";

export function prepare({ baseUrl, lookup, onText }) {
  const model = createOpenAICompatible({ name: "mock", baseURL: baseUrl, apiKey: KEY, includeUsage: true })(MODEL);
  const tools = {
    [TOOL.name]: tool({ description: TOOL.description, inputSchema: jsonSchema(SCHEMA), execute: lookup }),
  };
  const settings = { model, tools, instructions: INSTRUCTIONS, prompt: PROMPT, stopWhen: stepCountIs(MOST_TURNS) };
  return async () => {
    for await (const text of streamText(settings).textStream) onText(text);
  };
}
