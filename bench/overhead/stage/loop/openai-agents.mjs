import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { INSTRUCTIONS, KEY, MODEL, MOST_TURNS, PROMPT, SCHEMA, TOOL } from "../task.mjs";

export function prepare({ baseUrl, lookup, onText }) {
  const modelProvider = new OpenAIProvider({ baseURL: baseUrl, apiKey: KEY, useResponses: false });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const tools = [tool({ ...TOOL, parameters: { ...SCHEMA, additionalProperties: false }, execute: lookup })];
  const agent = new Agent({ name: "bench", instructions: INSTRUCTIONS, model: MODEL, tools });
  return async () => {
    const stream = await runner.run(agent, PROMPT, { stream: true, maxTurns: MOST_TURNS });
    for await (const { data } of stream) if (data?.type === "output_text_delta") onText(data.delta);
    await stream.completed;
  };
}
