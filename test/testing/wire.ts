import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { onTestFinished } from "vitest";
import { startProvider } from "../../src/testing/index.ts";

export const paths = { anthropic: "messages", "openai-responses": "responses", "openai-chat": "chat/completions" };

/** A provider that lives until the test ends, with the official clients and a bare `post` pointed at it. */
export async function serve(script, options = {}) {
  const provider = await startProvider({ script, ...options });
  onTestFinished(provider.close);
  const client = { apiKey: "key", maxRetries: 0 };
  const send = (api, body, headers = {}, signal = undefined) =>
    fetch(`${provider.url}/v1/${paths[api]}`, {
      method: "POST",
      headers: { "anthropic-version": "2026-10-21", ...headers },
      body: JSON.stringify(body),
      signal,
    });
  return {
    ...provider,
    anthropic: new Anthropic({ ...client, authToken: null, baseURL: provider.config("anthropic").baseUrl }),
    openai: new OpenAI({ ...client, baseURL: provider.config("openai-chat").baseUrl }),
    send,
    async post(api, body, headers = {}) {
      const response = await send(api, body, headers);
      return { ...(await response.json()), status: response.status };
    },
  };
}

export const user = (content) => ({ role: "user", content });
export const assistant = (content) => ({ role: "assistant", content });
export const text = (value, more = {}) => ({ type: "text", text: value, ...more });
export const object = (properties = {}, more = {}) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
  ...more,
});
export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** The smallest request that each protocol accepts. */
export const minimal = {
  anthropic: { model: "claude-sonnet-5-6", max_tokens: 2000, messages: [user("Hi")] },
  "openai-responses": { model: "gpt-6.2-sol", store: false, input: [user("Hi")] },
  "openai-chat": { model: "any", messages: [user("Hi")] },
};

/** The data of each event of a stream, or of each line of a file that holds one event a line. */
export const eventsOf = (stream) =>
  stream
    .split("\n")
    .map((line) => line.replace(/^data: ?/, ""))
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
