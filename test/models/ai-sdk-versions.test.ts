import { expect, test } from "vitest";
import { AiSdkAdapter, isAiSdkModel } from "../../src/adapters.ts";
import { ModelPool } from "../../src/models/pool.ts";
import { answers, ask, failureOf, readTool, user } from "./loopback.ts";

const sonnet = "us.anthropic.claude-sonnet-4-5-20250929-v1:0";
const finish = (more = {}) => ({ type: "finish", finishReason: "stop", usage: {}, ...more });

/** A model written to the specification, for the versions and providers whose packages are not installed. */
function stub(specificationVersion, provider, modelId, parts = [finish()]) {
  const calls = [];
  const doStream = async (options) => {
    calls.push(options);
    return { stream: ReadableStream.from(parts) };
  };
  const model = { specificationVersion, provider, modelId, doStream };
  const complete = (request = {}, options = {}) =>
    new AiSdkAdapter(model, { env: {}, ...options }).complete(ask({ model: modelId, ...request }));
  return { model, calls, complete };
}

test.each([
  ["amazon-bedrock", sonnet, "bedrock", true],
  ["vertex.anthropic.messages", "claude-sonnet-4-5@20250929", "vertex", true],
  ["google.vertex.chat", "gemini-2.5-pro", "vertex", true],
  ["google.generative-ai", "gemini-2.5-pro", "gemini", true],
  ["azure.responses", "gpt-4.1", "azure", true],
  ["anthropic.messages", "claude-sonnet-4-5", "anthropic", true],
  ["my-openai-proxy.chat", "gpt-4.1", "my-openai-proxy", false],
])("%s %s is filed under %s, priced: %s", async (provider, id, name, priced) => {
  const [model] = await new ModelPool({}, { env: {}, adapter: stub("v3", provider, id).model }).route();
  const cost = model.cost({ inputTokens: 1000, outputTokens: 10, cacheReadTokens: 0, cacheWriteTokens: 0 });
  expect([model.name, cost !== null && cost > 0]).toEqual([`${name}/${id}`, priced]);
});

test("what is no language model is refused", () => {
  const { model } = stub("v4", "a", "b");
  expect(isAiSdkModel(model)).toBe(true);
  for (const adapter of ["openai/gpt-5", () => model, { ...model, specificationVersion: "v1" }]) {
    expect(isAiSdkModel(adapter)).toBe(false);
    expect(() => new ModelPool({}, { env: {}, adapter })).toThrow("Expected an AI SDK language model");
  }
});

test("cloud credentials count as secrets", () => {
  const adapter = stub("v3", "amazon-bedrock", sonnet).model;
  expect(new ModelPool({}, { env: { AWS_SECRET_ACCESS_KEY: "abcdefgh" }, adapter }).secrets()).toEqual(["abcdefgh"]);
});

test("Bedrock gets at most four cache points and a thinking budget inside the limit", async () => {
  const { calls, complete } = stub("v3", "amazon-bedrock", sonnet);
  const messages = [...[..."abcd"].map((text) => user(text, { shared: true })), user("Go.")];
  await complete({ messages, effort: "low", maxOutputTokens: 10_000 });
  await complete({ messages }, { cache: false });
  const marked = ({ prompt }) => prompt.map(({ providerOptions }) => providerOptions?.bedrock.cachePoint.type ?? "-");
  expect(calls.map((call) => marked(call).join(" "))).toEqual(["default - - default default default", "- - - - - -"]);
  expect(calls[0].providerOptions.bedrock.reasoningConfig).toEqual({ type: "enabled", budgetTokens: 2048 });
  expect(calls[0].maxOutputTokens).toBe(10_000 - 2048);
});

test.each([
  ["anthropic.messages", { anthropic: { cacheCreationInputTokens: 30 } }, 150, 30],
  ["amazon-bedrock", { bedrock: { usage: { cacheWriteInputTokens: 30 } } }, 150, 30],
  ["openai.chat", undefined, 100, 0],
])("v2 usage from %s counts all input", async (provider, providerMetadata, inputTokens, cacheWriteTokens) => {
  const usage = { inputTokens: 100, outputTokens: 5, cachedInputTokens: 20 };
  const reply = await stub("v2", provider, "m", [finish({ usage, providerMetadata })]).complete();
  expect(reply.usage).toEqual({ inputTokens, outputTokens: 5, cacheReadTokens: 20, cacheWriteTokens });
});

test("missing usage stays unknown, and an effort that cannot be sent is reported", async () => {
  const reply = await stub("v3", "mistral.chat", "m").complete({ effort: "high" });
  expect([reply.usage, reply.effort]).toEqual([undefined, null]);
  const warned = [{ type: "stream-start", warnings: [{ type: "unsupported", feature: "reasoning" }] }, finish()];
  expect((await stub("v4", "mistral.chat", "m", warned).complete({ effort: "high" })).effort).toBeNull();
});

test("metadata of every part goes back, and the caller's provider options win", async () => {
  const openai = (fields) => ({ providerMetadata: { openai: fields } });
  const { calls, complete } = stub("v3", "azure.responses", "gpt-5.5", [
    { type: "reasoning-start", id: "r", ...openai({ itemId: "rs_1" }) },
    { type: "reasoning-end", id: "r", ...openai({ reasoningEncryptedContent: "sealed" }) },
    { type: "text-start", id: "t", ...openai({ phase: "commentary" }) },
    { type: "text-delta", id: "t", delta: "Reading." },
    { type: "tool-call", toolCallId: "c", toolName: "read", input: "{}", ...openai({ itemId: "fc_1" }) },
    finish({ finishReason: { unified: "tool-calls" } }),
  ]);
  const { message } = await complete({ tools: [readTool] });
  const messages = [user("Go."), message, answers(message)];
  await complete({ messages, effort: "high" }, { providerOptions: { openai: { store: true } } });
  expect(calls[1].prompt[2].content.map(({ type, providerOptions }) => [type, providerOptions.openai])).toEqual([
    ["reasoning", { itemId: "rs_1", reasoningEncryptedContent: "sealed" }],
    ["text", { phase: "commentary" }],
    ["tool-call", { itemId: "fc_1" }],
  ]);
  expect(calls.map(({ providerOptions }) => providerOptions.openai)).toMatchObject([
    { store: false },
    { store: true, reasoningEffort: "high" },
  ]);
});

test("a call that never ends is cut off, whatever the stop reason says", async () => {
  const begun = { type: "tool-input-start", id: "c", toolName: "read" };
  const reply = await stub("v2", "a", "m", [begun, finish({ finishReason: "tool-calls" })]).complete();
  expect(reply).toMatchObject({ stop: "max_tokens", message: { calls: [{ input: null }] } });
});

test.each([
  ["transient", []],
  ["transient", [finish({ finishReason: "unknown" })]],
  ["unavailable", [{ type: "error", error: { throttlingException: { message: "Slow down." } } }]],
  ["overflow", [{ type: "error", error: { validationException: { message: "Input is too long for this model." } } }]],
])("a stream fails as %s: %j", async (kind, parts) => {
  expect(await failureOf(stub("v2", "amazon-bedrock", "m", parts).complete())).toMatchObject({ kind });
});
