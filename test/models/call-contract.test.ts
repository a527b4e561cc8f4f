import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "../../src/testing/provider/index.ts";
import { ScriptedModel } from "../../src/testing/scripted-model.ts";
import { adapters, ask, connect, failureOf, KEY, readTool, saying, streaming } from "./loopback.ts";

test.each([...Object.keys(adapters), "scripted"])(
  "%s starts once, before any text, and not if refused",
  async (api) => {
    const script = ["One two three.", { fault: "rate_limit" }];
    const provider = await startProvider({ script });
    onTestFinished(provider.close);
    const options = { apiKey: KEY, baseUrl: `${provider.url}/v1`, env: {} };
    const adapter = api === "scripted" ? new ScriptedModel(script) : new adapters[api](options);
    const seen = [];
    const listeners = { onStart: () => seen.push("<"), onDelta: ({ delta }) => seen.push(delta) };
    await adapter.complete(ask(), listeners);
    expect(await failureOf(adapter.complete(ask(), listeners))).toMatchObject({ status: 429 });
    expect(seen.join("")).toBe("<One two three.");
  },
);

test.each([
  ["anthropic", "claude-sonnet-5-6", "high", undefined],
  ["anthropic", "claude-sonnet-5-6", "none", "low"],
  ["anthropic", "claude-sonnet-4-6", "none", undefined],
  ["anthropic", "claude-sonnet-4-6", "xhigh", "max"],
  ["anthropic", "claude-haiku-4-5", "low", undefined],
  ["anthropic", "claude-haiku-4-5", "max", "medium"],
  ["openai-responses", "gpt-5.5", "max", "xhigh"],
  ["openai-responses", "gpt-4.1", "high", null],
  ["openai-responses", "gpt-4.1", undefined, undefined],
  ["openai-chat", "gpt-6-luna", "high", "none"],
  ["openai-chat", "qwen", "max", "high"],
])("%s %s, asked for %s, reports %s", async (api, model, effort, reported) => {
  const { adapter } = await connect(api, streaming(saying[api]("Hi.")));
  const reply = await adapter.complete(ask({ model, effort, tools: [readTool], maxOutputTokens: 8000 }));
  expect(reply.effort).toBe(reported);
});
