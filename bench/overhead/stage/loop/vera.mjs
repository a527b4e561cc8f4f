import { defineAgent, defineTool, Vera } from "vera";
import { OpenAIChatAdapter } from "vera/adapters";
import { INSTRUCTIONS, KEY, MODEL, PROMPT, SCHEMA, TOOL } from "../task.mjs";

export async function prepare({ baseUrl, lookup, onText }) {
  // Named as a hosted provider's, the model has a price, and so every call is held to the dollar budget.
  const adapter = new OpenAIChatAdapter({ provider: "openai", baseUrl, apiKey: KEY, model: MODEL });
  const vera = await Vera.create({
    adapter,
    tools: [defineTool({ ...TOOL, input: SCHEMA, access: "read", run: lookup })],
  });
  const agent = vera.agent(defineAgent({ name: "bench", instructions: INSTRUCTIONS, tools: [TOOL.name] }));
  return () => agent.run(PROMPT, { onEvent: (event) => event.type === "text" && onText(event.delta) });
}
