import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { minimal, object, serve, user } from "./wire.ts";

const schema = object({ path: { type: "string" } });
const calls = ["a.txt", "ü😀.txt"].map((path) => ({ name: "read", input: { path } }));
const script = byTurn([
  { reasoning: "Both files matter.", text: "Reading.", calls },
  { reasoning: "Once more.", calls: [calls[0]] },
  ({ lastText }) => `Found ${lastText}`,
]);

/** Each loop runs until the model stops calling tools, and returns its last text. */
const loops = {
  async anthropic({ anthropic }, stream) {
    const tools = [{ name: "read", description: "Reads", input_schema: schema }];
    const thinking = { type: "adaptive", display: "summarized" };
    const body = { ...minimal.anthropic, system: "Be brief", messages: [user("Hi")], tools, thinking };
    for (;;) {
      const reply = await (stream ? anthropic.messages.stream(body).finalMessage() : anthropic.messages.create(body));
      if (reply.stop_reason !== "tool_use") return reply.content[0].text;
      expect(reply.content[0]).toMatchObject({ type: "thinking", thinking: expect.stringMatching(/\.$/) });
      const uses = reply.content.filter(({ type }) => type === "tool_use");
      const results = uses.map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: input.path }));
      body.messages.push({ role: "assistant", content: reply.content }, user(results));
    }
  },
  async responses({ openai }, stream) {
    const tools = [{ type: "function", name: "read", description: "Reads", parameters: schema, strict: true }];
    const reasoning = { effort: "high", summary: "auto" };
    const body = { ...minimal["openai-responses"], instructions: "Be brief", input: [user("Hi")], tools, reasoning };
    for (;;) {
      const reply = await (stream ? openai.responses.stream(body).finalResponse() : openai.responses.create(body));
      expect(reply.input_transformations).toBeUndefined();
      const uses = reply.output.filter(({ type }) => type === "function_call");
      if (uses.length === 0) return reply.output_text;
      expect(reply.output[0].summary[0].text).toMatch(/\.$/);
      const output = (use) => JSON.parse(use.arguments).path;
      const results = uses.map((use) => ({ type: "function_call_output", call_id: use.call_id, output: output(use) }));
      body.input.push(...reply.output, ...results);
    }
  },
  async chat({ openai: { chat } }, stream) {
    const tools = [{ type: "function", function: { name: "read", description: "Reads", parameters: schema } }];
    const messages = [{ role: "system", content: "Be brief" }, user("Hi")];
    const body = { model: "gpt-6-luna", reasoning_effort: "none", messages, tools };
    for (;;) {
      const reply = await (stream
        ? chat.completions.stream(body).finalChatCompletion()
        : chat.completions.create(body));
      const { message, finish_reason } = reply.choices[0];
      if (finish_reason !== "tool_calls") return message.content;
      const content = (use) => JSON.parse(use.function.arguments).path;
      const results = message.tool_calls.map((use) => ({ role: "tool", tool_call_id: use.id, content: content(use) }));
      messages.push(message, ...results);
    }
  },
};

describe.each(Object.keys(loops))("a tool loop through %s", (name) => {
  test.each([true, false])("streaming: %s", async (stream) => {
    const provider = await serve(script, { apiKey: "key", dialect: "openai", knownModelsOnly: true });
    expect(await loops[name](provider, stream)).toBe("Found a.txt");
    provider.assertDone();
    expect(provider.requests[1]).toMatchObject({
      system: "Be brief",
      tools: [{ name: "read", description: "Reads", inputSchema: schema }],
      turn: 1,
      lastText: "a.txt\nü😀.txt",
      messages: [{ role: "user", text: "Hi" }, { role: "assistant", text: "Reading.", calls }, { role: "tool" }],
    });
  });
});

/** One streamed call through each client's accumulator. */
const streamed = ({ anthropic, openai }, limit = 2000) => ({
  anthropic: () => anthropic.messages.stream({ ...minimal.anthropic, max_tokens: limit }).finalMessage(),
  responses: () =>
    openai.responses.stream({ ...minimal["openai-responses"], max_output_tokens: limit }).finalResponse(),
  chat: () =>
    openai.chat.completions
      .stream({ ...minimal["openai-chat"], max_tokens: limit, stream_options: { include_usage: true } })
      .finalChatCompletion(),
});

test("the output limit cuts a reply off, and usage says so", async () => {
  const { anthropic, responses, chat } = streamed(await serve(() => "x".repeat(100)), 16);
  const cut = "x".repeat(64);
  expect(await anthropic()).toMatchObject({
    stop_reason: "max_tokens",
    content: [{ text: cut }],
    usage: { input_tokens: 1, output_tokens: 16 },
  });
  expect(await responses()).toMatchObject({
    incomplete_details: { reason: "max_output_tokens" },
    output: [{ status: "incomplete", content: [{ text: cut }] }],
    usage: { total_tokens: 17 },
  });
  expect(await chat()).toMatchObject({
    choices: [{ finish_reason: "length", message: { content: cut } }],
    usage: { prompt_tokens: 1, completion_tokens: 16 },
  });
});

test("a refusal that holds only a call is still a refusal", async () => {
  const { chat } = streamed(await serve(() => ({ calls: [{ name: "read", input: {} }], stop: "refusal" })));
  expect((await chat()).choices[0].message.refusal).toContain("refuses");
});

test("a refusal has each protocol's form", async () => {
  const { anthropic, responses, chat } = streamed(await serve(() => ({ text: "No.", stop: "refusal" })));
  expect(await anthropic()).toMatchObject({
    stop_reason: "refusal",
    content: [],
    stop_details: { explanation: "No." },
  });
  expect((await responses()).output[0].content).toMatchObject([{ type: "refusal", refusal: "No." }]);
  expect((await chat()).choices).toMatchObject([{ finish_reason: "stop", message: { refusal: "No." } }]);
});

test.each([
  ["overloaded", "InternalServerError"],
  ["server_error", "InternalServerError"],
  ["rate_limit", "RateLimitError"],
  ["quota", "RateLimitError"],
  ["overflow", "BadRequestError"],
  ["bad_key", "AuthenticationError"],
  ["reset", "APIConnectionError"],
  ["overloaded_in_stream", "APIError"],
  ["quota_in_stream", "APIError"],
])("the fault %s is the clients' %s", async (fault, name) => {
  const { anthropic, responses, chat } = streamed(await serve(() => ({ fault })));
  await expect(anthropic()).rejects.toBeInstanceOf(Anthropic[name]);
  await expect(responses()).rejects.toBeInstanceOf(OpenAI[name]);
  await expect(chat()).rejects.toBeInstanceOf(OpenAI[name]);
});

test("the clients retry after the wait that a rate limit names", async () => {
  const limit = { fault: "rate_limit", retryAfterMs: 1 };
  const { anthropic, openai, assertDone } = await serve([limit, "one", limit, "two"]);
  expect((await anthropic.messages.create(minimal.anthropic, { maxRetries: 1 })).content[0].text).toBe("one");
  expect((await openai.responses.create(minimal["openai-responses"], { maxRetries: 1 })).output_text).toBe("two");
  assertDone();
});
