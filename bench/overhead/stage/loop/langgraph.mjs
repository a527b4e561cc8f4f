import { tool } from "@langchain/core/tools";
import { createReactAgent } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { INSTRUCTIONS, KEY, MODEL, MOST_TURNS, PROMPT, SCHEMA, TOOL } from "../task.mjs";

export function prepare({ baseUrl, lookup, onText }) {
  const llm = new ChatOpenAI({ model: MODEL, apiKey: KEY, configuration: { baseURL: baseUrl } });
  const agent = createReactAgent({ llm, tools: [tool(lookup, { ...TOOL, schema: SCHEMA })], prompt: INSTRUCTIONS });
  const settings = { streamMode: "messages", recursionLimit: 2 * MOST_TURNS };
  return async () => {
    for await (const [message] of await agent.stream({ messages: [{ role: "user", content: PROMPT }] }, settings))
      if (message.type === "ai") onText(message.text);
  };
}
