import { once } from "node:events";
import { request } from "node:https";
import { json } from "node:stream/consumers";
import { describe, expect, test, vi } from "vitest";
import { startProvider } from "../../src/testing/index.ts";
import { eventsOf, minimal, object, paths, serve, user } from "./wire.ts";

const apis = Object.keys(paths);
const streaming = (api) => ({ ...minimal[api], stream: true });
const terminal = /message_stop|response\.completed|"finish_reason":"stop"/;

describe.each(apis)("%s", (api) => {
  const streamOf = async (reply, options) => (await serve([reply], options)).send(api, streaming(api));

  test("streams about 20 chunks, or as many as asked", async () => {
    const count = async (options) =>
      (await (await streamOf("§".repeat(200), options)).text()).match(/"§{1,199}"/g).length;
    expect([await count(), await count({ chunks: 4 })]).toEqual([20, 4]);
  });

  test.each([
    ["cut_off", /^(?!.*"error":\{)/s],
    ["overloaded_in_stream", /overloaded/],
    ["quota_in_stream", /insufficient_quota|spend_limit_reached/],
  ])("%s strikes after some text of a 200", async (fault, ending) => {
    const response = await streamOf({ text: "§§¶¶", fault });
    const stream = await response.text();
    expect([response.status, stream.match(/[§¶]/g)]).toEqual([200, ["§", "§"]]);
    expect(stream).toMatch(ending);
    expect(stream).not.toMatch(terminal);
  });

  test("failed_stop ends with the stop that asks for another try", async () => {
    const stream = await (await streamOf({ fault: "failed_stop" }, { dialect: "deepseek" })).text();
    expect(stream).toMatch(/schema_enforcement_failed|response\.failed|insufficient_system_resource/);
  });

  test("reset drops the connection, before the headers or after some text", async () => {
    await expect(streamOf({ fault: "reset" })).rejects.toThrow("fetch failed");
    await expect((await streamOf({ fault: "reset", text: "Some" })).text()).rejects.toThrow("terminated");
  });

  test("without a stream, a stream's faults become a status or half a body", async () => {
    const { post } = await serve([{ fault: "overloaded_in_stream" }, { fault: "cut_off" }]);
    expect((await post(api, minimal[api])).status).toBe(api === "anthropic" ? 529 : 503);
    await expect(post(api, minimal[api])).rejects.toThrow(SyntaxError);
  });

  test("a wrong key and too much input are refused without using the script", async () => {
    const { post, rejections, usage } = await serve(["ok"], { apiKey: "secret", contextTokens: 10 });
    const key = { authorization: "Bearer secret" };
    const long = { ...minimal[api], [api === "openai-responses" ? "input" : "messages"]: [user("x".repeat(41))] };
    expect((await post(api, minimal[api], { authorization: "Bearer wrong" })).status).toBe(401);
    expect((await post(api, long, key)).error.message).toMatch(/prompt is too long|exceeds the context window/);
    expect((await post(api, minimal[api], key)).status).toBe(200);
    expect([rejections.length, usage.calls]).toEqual([2, 1]);
  });

  test("an unknown model is refused only on request", async () => {
    const status = async (options) =>
      (await (await serve(["ok"], options)).post(api, { ...minimal[api], model: "planner" })).status;
    expect(await status({ dialect: "openai" })).toBe(200);
    expect(await status({ dialect: "openai", knownModelsOnly: true })).toBe(api === "openai-responses" ? 400 : 404);
  });
});

test.each([
  ["anthropic", "generic", "quota", 429, '"details":{"error_code":"enforced_spend_limit_reached"}'],
  ["anthropic", "generic", "no_credit", 400, "credit balance is too low"],
  ["openai-responses", "generic", "quota", 429, '"code":"insufficient_quota"'],
  ["openai-responses", "generic", "no_credit", 429, '"code":"credit_balance_exhausted"'],
  ["openai-chat", "openai", "overflow", 400, '"code":"context_length_exceeded"'],
  ["openai-chat", "deepseek", "quota", 402, "Insufficient Balance"],
  ["openai-chat", "gemini", "quota", 429, /^\[.*PerDay.*RESOURCE_EXHAUSTED/],
  ["openai-chat", "gemini", "overflow", 400, /input token count.*exceeds the maximum/],
  ["openai-chat", "openrouter", "no_credit", 402, '"code":402'],
  ["openai-chat", "openrouter", "overflow", 400, "maximum context length"],
  ["openai-chat", "ollama", "overflow", 400, "prompt too long"],
])("%s (%s) has its own form of %s", async (api, dialect, fault, status, body) => {
  const provider = await serve([{ fault }], { dialect });
  const response = await provider.send(api, minimal[api]);
  expect([response.status, response.headers.get("retry-after"), provider.usage.calls]).toEqual([status, null, 0]);
  expect(await response.text()).toMatch(body);
  provider.assertDone();
});

test("a rate limit says when to come back", async () => {
  const { send } = await serve([{ fault: "rate_limit" }, { fault: "rate_limit", retryAfterMs: 1500 }]);
  const waits = async () =>
    [...(await send("anthropic", minimal.anthropic)).headers].filter(([name]) => /retry/.test(name));
  expect(await waits()).toEqual([["retry-after", "1"]]);
  expect(Object.fromEntries(await waits())).toEqual({ "retry-after": "2", "retry-after-ms": "1500" });
});

test("a hang or a delay lasts until the client leaves or the provider closes", async () => {
  const provider = await serve([{ fault: "hang" }, { delayMs: 600_000 }, { fault: "hang", text: "Some" }]);
  for (const count of [1, 2]) {
    const leave = new AbortController();
    const call = provider.send("anthropic", streaming("anthropic"), {}, leave.signal);
    await vi.waitUntil(() => provider.requests.length === count, { interval: 2, timeout: 30_000 });
    leave.abort(new Error("left"));
    await expect(call).rejects.toThrow("left");
  }
  const started = await provider.send("anthropic", streaming("anthropic"));
  await provider.close();
  await expect(started.text()).rejects.toThrow("terminated");
  provider.assertDone();
});

test("output stops where the context window ends", async () => {
  const { send } = await serve(["x".repeat(100)], { contextTokens: 10 });
  const events = eventsOf(await (await send("anthropic", streaming("anthropic"))).text());
  const stopped = { delta: { stop_reason: "model_context_window_exceeded" }, usage: { output_tokens: 9 } };
  expect(events.at(-2)).toMatchObject(stopped);
});

test("scripts are keyed by model id, and see the output schema and the tool choice", async () => {
  const provider = await serve({ planner: [{ json: [1], usage: { inputTokens: 500 } }] });
  const format = { type: "json_schema", schema: object() };
  const body = { ...minimal.anthropic, model: "planner", output_config: { format }, tool_choice: { type: "none" } };
  expect(await provider.post("anthropic", body)).toMatchObject({
    content: [{ text: "[1]" }],
    usage: { input_tokens: 500 },
  });
  expect(provider.requests).toMatchObject([
    { agent: "planner", api: "anthropic", output: object(), toolChoice: "none", body },
  ]);
  expect((await provider.post("anthropic", { ...body, model: "judge" })).status).toBe(400);
  expect(provider.assertDone).toThrow('no script for "judge"');
});

test("a wrong path, broken JSON and an oversized body are rejections", async () => {
  const { url, rejections, requests, post } = await serve(["ok"], { record: false });
  await fetch(`${url}/v1/v1/messages`, { method: "POST" });
  await fetch(`${url}/v1/messages`, { method: "POST", body: "{" });
  expect((await post("anthropic", "x".repeat(32 * 1024 * 1024))).error.type).toBe("request_too_large");
  expect((await post("anthropic", minimal.anthropic)).status).toBe(200);
  expect([rejections.map(({ status }) => status), requests]).toEqual([[404, 400, 413], []]);
  await expect(startProvider({ script: [], dialect: "other" })).rejects.toThrow('"other" is not a dialect');
});

test("serves HTTPS on loopback, and can be disposed of", async () => {
  // A pre-shared key needs no certificate.
  const psk = Buffer.from("shared");
  const tls = { ciphers: "PSK+HIGH", maxVersion: "TLSv1.2" };
  const provider = await startProvider({ script: ["ok"], tls: { ...tls, pskCallback: () => psk } });
  const config = provider.config("openai-chat", { apiKeyEnv: "KEY" });
  expect(config).toEqual({
    api: "openai-chat",
    apiKeyEnv: "KEY",
    baseUrl: expect.stringMatching(/^https:\/\/127\.0\.0\.1:\d+\/v1$/),
  });
  const client = { ...tls, method: "POST", pskCallback: () => ({ psk, identity: "test" }), checkServerIdentity() {} };
  const call = request(`${config.baseUrl}/chat/completions`, client).end(JSON.stringify(minimal["openai-chat"]));
  const [response] = await once(call, "response");
  expect((await json(response)).choices[0].message.content).toBe("ok");
  await provider[Symbol.asyncDispose]();
});
