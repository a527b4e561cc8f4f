import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";
import { INSTRUCTIONS, KEY, MODEL, MOST_TURNS, PROMPT, TOOL } from "../task.mjs";

export function prepare({ baseUrl, lookup, onText }) {
  const { name: id, description } = TOOL;
  const inputSchema = z.object({ key: z.string() });
  const agent = new Agent({
    id: "bench",
    name: "bench",
    instructions: INSTRUCTIONS,
    model: { id: `mock/${MODEL}`, url: baseUrl, apiKey: KEY },
    tools: { [id]: createTool({ id, description, inputSchema, execute: async (input) => lookup(input) }) },
  });
  return async () => {
    for await (const text of (await agent.stream(PROMPT, { maxSteps: MOST_TURNS })).textStream) onText(text);
  };
}
