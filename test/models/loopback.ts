import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import {
  AnthropicAdapter,
  DeepSeekAdapter,
  GeminiAdapter,
  OllamaAdapter,
  OpenAIAdapter,
  OpenAIChatAdapter,
  OpenRouterAdapter,
} from "../../src/adapters.ts";

export const KEY = "sk-test-0123456789";
export const adapterNamed = {
  Anthropic: AnthropicAdapter,
  OpenAI: OpenAIAdapter,
  OpenAIChat: OpenAIChatAdapter,
  DeepSeek: DeepSeekAdapter,
  Gemini: GeminiAdapter,
  OpenRouter: OpenRouterAdapter,
  Ollama: OllamaAdapter,
};
export const adapters = {
  anthropic: AnthropicAdapter,
  "openai-responses": OpenAIAdapter,
  "openai-chat": OpenAIChatAdapter,
};

/** A server for one test. `answer` gets the response, and the request with its parsed body. */
export async function serve(answer, tls = undefined) {
  const requests = [];
  const listener = async (request, response) => {
    const seen = { url: request.url, headers: request.headers, body: JSON.parse(await text(request)) };
    requests.push(seen);
    await answer(response, seen);
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections());
  onTestFinished(close);
  const { port } = server.address();
  return { url: `${tls ? "https" : "http"}://127.0.0.1:${port}`, port, requests, server, close };
}

export const sse = (events) =>
  events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join("");

export const openStream = (response) => response.writeHead(200, { "content-type": "text/event-stream" });
export const streaming = (events) => (response) => openStream(response).end(sse(events));

export const user = (text, more = {}) => ({ role: "user", text, ...more });
export const assistant = (text, calls = [], more = {}) => ({ role: "assistant", text, calls, ...more });
export const answers = (message, text = "ok") => ({
  role: "tool",
  results: message.calls.map((call) => ({ callId: call.id, text })),
});

export const readTool = {
  name: "read",
  description: "Reads a file.",
  inputSchema: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

export const ask = (more = {}) => ({
  model: "some-model",
  agent: "test",
  system: "Be brief.",
  messages: [user("Hello")],
  tools: [],
  maxOutputTokens: 4000,
  ...more,
});

/** An adapter for `api` that is pointed at a new server. */
export async function connect(api, answer, options = {}) {
  const server = await serve(answer);
  return { ...server, adapter: new adapters[api]({ apiKey: KEY, baseUrl: server.url, env: {}, ...options }) };
}

export const replyTo = async (api, events, request = ask()) =>
  (await connect(api, streaming(events))).adapter.complete(request);

export const failureOf = (promise) =>
  promise.then(
    () => Promise.reject(new Error("The call succeeded.")),
    (error) => error,
  );

/** The events of an Anthropic reply. Each block is its start, then its deltas. */
export const claudeEvents = (stop_reason, ...blocks) => [
  { type: "message_start", message: { model: "m", usage: { input_tokens: 7, output_tokens: 1 } } },
  ...blocks.flatMap(([content_block, ...deltas], index) => [
    { type: "content_block_start", index, content_block },
    ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
    { type: "content_block_stop", index },
  ]),
  { type: "message_delta", delta: { stop_reason }, usage: { input_tokens: null, output_tokens: 3 } },
  { type: "message_stop" },
];
export const claudeText = (text) => [
  { type: "text", text: "" },
  { type: "text_delta", text },
];

export const gptMessage = (text, phase = undefined) => ({
  type: "message",
  id: "msg_1",
  role: "assistant",
  status: "completed",
  phase,
  content: [{ type: "output_text", text, annotations: [] }],
});
export const gptEvents = (...items) => [
  ...items.map((item) => ({ type: "response.output_item.done", item })),
  { type: "response.completed", response: { model: "m", usage: { input_tokens: 7, output_tokens: 3 } } },
];

export const chatEvents = (finish_reason, ...deltas) => [
  ...deltas.map((delta) => ({ choices: [{ delta }] })),
  { choices: [{ delta: {}, finish_reason }] },
  { choices: [], usage: { prompt_tokens: 7, completion_tokens: 3 } },
  "[DONE]",
];

/** A whole reply that says `text`, in each protocol. */
export const saying = {
  anthropic: (text) => claudeEvents("end_turn", claudeText(text)),
  "openai-responses": (text) => [{ type: "response.output_text.delta", delta: text }, ...gptEvents(gptMessage(text))],
  "openai-chat": (text) => chatEvents("stop", { content: text }),
};

/** What any adapter must make of the strict provider's faults. */
export const faultsByKind = [
  ["unavailable", ["overloaded", "overloaded_in_stream", "rate_limit"]],
  ["transient", ["server_error", "cut_off", "reset"]],
  ["quota", ["quota", "no_credit", "quota_in_stream"]],
  ["overflow", ["overflow"]],
  ["auth", ["bad_key"]],
];
