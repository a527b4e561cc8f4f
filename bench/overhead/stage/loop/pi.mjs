import { Agent } from "@earendil-works/pi-agent-core";
import { streamSimple } from "@earendil-works/pi-ai/api/openai-completions";
import { INSTRUCTIONS, KEY, MODEL, PROMPT, SCHEMA, TOOL } from "../task.mjs";

export function prepare({ baseUrl, lookup, onText }) {
  const model = {
    id: MODEL,
    name: MODEL,
    api: "openai-completions",
    provider: "openai",
    baseUrl,
    reasoning: false,
    input: ["text"],
    cost: { input: 0.1, output: 0.4, cacheRead: 0.025, cacheWrite: 0 },
    contextWindow: 1_000_000,
    maxTokens: 32_000,
  };
  const execute = async (_id, input) => ({ content: [{ type: "text", text: lookup(input) }], details: {} });
  const tools = [{ ...TOOL, label: TOOL.name, parameters: SCHEMA, execute }];
  return () => {
    const agent = new Agent({
      initialState: { systemPrompt: INSTRUCTIONS, model, tools },
      streamFn: (model, context, options) => streamSimple(model, context, { ...options, apiKey: KEY }),
    });
    agent.subscribe(({ assistantMessageEvent: event }) => void (event?.type === "text_delta" && onText(event.delta)));
    return agent.prompt(PROMPT);
  };
}
