import { join } from "node:path";
import { ModelRegistry, ModelRuntime } from "@earendil-works/pi-coding-agent";
import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { ModelPool } from "../../src/models/pool.ts";
import { piModels } from "../../src/pi/models/source.ts";
import { setUp } from "../../src/sdk/setup.ts";
import { startProvider } from "../../src/testing/index.ts";
import { answers, ask, assistant, failureOf, faultsByKind, readTool, serve, user } from "../models/loopback.ts";
import { apiKey } from "../support/cli.ts";
import { piProvider } from "../support/pi.ts";
import { scratch } from "../support/scratch.ts";

// pi reads keys from the process's own variables.
beforeEach(() => {
  for (const name of Object.keys(process.env)) if (!/^(PATH|TMPDIR|VITEST.*)$/.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv("HOME", scratch());
  vi.stubEnv("PI_OFFLINE", "1");
});
afterEach(() => void vi.unstubAllEnvs());

const cost = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };
const main = {
  id: "main",
  reasoning: true,
  thinkingLevelMap: { off: null },
  cost,
  contextWindow: 200_000,
  maxTokens: 64_000,
};
const compat = { anthropic: { forceAdaptiveThinking: true }, "openai-chat": { supportsDeveloperRole: false } };
const read = { name: "read", input: { path: "a.txt" } };

/** pi's own registry, with a loopback provider named `mock`. */
async function lend(api, script, { mock, others, auth = {} } = {}) {
  const provider = await startProvider({ script, apiKey });
  onTestFinished(() => provider.close());
  const models = [
    { ...main, compat: compat[api] },
    { id: "plain", contextWindow: 8000, maxTokens: 1500 },
    { ...main, id: "claude-haiku-4-5" },
  ];
  const providers = { mock: { ...piProvider(provider, api, models), ...mock }, ...others?.(provider) };
  const folder = scratch({ "models.json": JSON.stringify({ providers }), "auth.json": JSON.stringify(auth) });
  const paths = { modelsPath: join(folder, "models.json"), authPath: join(folder, "auth.json") };
  const registry = new ModelRegistry(await ModelRuntime.create(paths));
  const spent = [];
  const loan = { registry, thinkingLevel: "high", onSpent: (reply) => spent.push(reply) };
  const source = await piModels(loan, registry.find("mock", "main"));
  const { adapter } = await source.find("mock", "main");
  const complete = (more, options) => adapter.complete(ask({ tools: [readTool], ...more }), options);
  return { provider, registry, source, spent, complete };
}

describe.each(["anthropic", "openai-responses", "openai-chat"])("over %s", (api) => {
  test("a call and its reasoning go back to the provider after a trip through JSON", async () => {
    const { provider, complete, spent } = await lend(api, [
      { reasoning: "Look first.", text: "Reading.", calls: [read, read] },
      { text: "Done.", usage: { inputTokens: 900, cacheReadTokens: 600, cacheWriteTokens: 0, outputTokens: 7 } },
    ]);
    const seen = { text: "", reasoning: "" };
    const onStart = vi.fn();
    const first = await complete({}, { onStart, onDelta: ({ type, delta }) => (seen[type] += delta) });
    expect(first).toMatchObject({ stop: "tool_calls", message: { text: "Reading.", calls: [read, read] } });
    expect([seen.text, seen.reasoning.trim(), onStart.mock.calls.length]).toEqual(["Reading.", "Look first.", 1]);

    const message = JSON.parse(JSON.stringify(first.message));
    const second = await complete({ messages: [user("Hello"), message, answers(message, "contents")] });
    expect(second).toMatchObject({ stop: "end", usage: { inputTokens: 900, cacheReadTokens: 600, outputTokens: 7 } });
    const { body, headers, lastText } = provider.requests[1];
    expect(JSON.stringify(body)).toContain("Look first.");
    expect(JSON.stringify(body)).toMatch(/effort":"high"/);
    expect(JSON.stringify(headers)).toContain(apiKey);
    expect([lastText, spent.length]).toEqual(["contents\ncontents", 2]);
    provider.assertDone();
  });

  test("a history made elsewhere is taken, with calls forbidden and the reply's shape in the prompt", async () => {
    const { provider, complete } = await lend(api, [{ json: { ok: true } }]);
    const native = { provider: "anthropic", data: { foreign: "reasoning" } };
    const earlier = assistant("", [{ id: "odd id|1", name: "read", input: null, rawInput: "{" }], { native });
    const output = { type: "object", properties: { ok: { type: "boolean" } } };
    const messages = [user(" "), earlier, answers(earlier, "")];
    const reply = await complete({ messages, output, toolChoice: "none", effort: "max" });
    expect(reply).toMatchObject({ message: { text: '{"ok":true}' }, effort: "high" });
    expect(provider.requests[0]).toMatchObject({ toolChoice: "none", system: expect.stringContaining('"ok"') });
    provider.assertDone();
  });

  test("no call of a reply that was cut off, and none that is not JSON, has arguments", async () => {
    const { complete } = await lend(api, [
      { calls: [read, read], stop: "max_tokens" },
      { calls: [{ name: "read", rawInput: '{"path": "a.t' }] },
      { calls: [{ name: "read", rawInput: "{path: 1}" }] },
    ]);
    for (const stop of ["max_tokens", "max_tokens", "tool_calls"]) {
      const reply = await complete();
      expect([reply.stop, ...new Set(reply.message.calls.map(({ input }) => input))]).toEqual([stop, null]);
    }
  });

  test("each fault has its kind, after one try", async () => {
    const faults = faultsByKind.flatMap(([kind, faults]) => faults.map((fault) => ({ fault, kind })));
    const { provider, complete } = await lend(
      api,
      faults.map(({ fault }) => ({ fault, text: "Partly" })),
    );
    for (const { fault, kind } of faults) {
      const error = await failureOf(complete());
      expect.soft({ fault, kind: error.kind }, error.message).toEqual({ fault, kind });
      if (fault === "rate_limit") expect(error.retryAfterMs).toBe(1000);
    }
    provider.assertDone();
  });

  test("an abort ends a call that hangs, with the signal's reason", async () => {
    const stop = new AbortController();
    const reason = new Error("Stopped.");
    const { provider, complete } = await lend(api, [{ fault: "hang" }]);
    const failure = failureOf(complete({}, { signal: stop.signal }));
    await vi.waitFor(() => expect(provider.requests).toHaveLength(1), 10_000);
    stop.abort(reason);
    expect(await failure).toBe(reason);
  });

  test("a server that is down is worth waiting for", async () => {
    const { provider, complete } = await lend(api, []);
    await provider.close();
    expect((await failureOf(complete())).kind).toBe("unavailable");
  });
});

test("a refusal is a reply, and keeps no text", async () => {
  const { complete } = await lend("anthropic", [{ text: "Half", stop: "refusal" }]);
  expect(await complete()).toMatchObject({ stop: "refusal", message: { text: "", calls: [] } });
});

test("a thinking budget fits inside the output that was reserved", async () => {
  const { provider, source } = await lend("anthropic", ["Done."]);
  await (await source.find("mock", "claude-haiku-4-5")).adapter.complete(ask({ maxOutputTokens: 4000 }));
  expect(provider.requests[0].body).toMatchObject({ max_tokens: 4000, thinking: { type: "enabled" } });
});

test("prices and sizes are pi's, a price of zero is unknown, and the config overrides both", async () => {
  const { source } = await lend("openai-chat", []);
  const usage = { inputTokens: 100_000, cacheReadTokens: 60_000, cacheWriteTokens: 30_000, outputTokens: 1000 };
  const modelFor = async (name, settings = {}) => (await new ModelPool(settings, { env: {}, source }).route(name))[0];
  const [usual, plain] = [await modelFor(), await modelFor("mock/plain")];
  expect(usual).toMatchObject({ name: "mock/main", contextTokens: 200_000, maxOutputTokens: 32_000 });
  expect(usual.cost(usage)).toBeCloseTo((20 + 12 + 75 + 10) / 1000, 9);
  expect([plain.contextTokens, plain.maxOutputTokens, plain.cost(usage)]).toEqual([8000, 1500, null]);

  const settings = {
    prices: { "mock/plain": { input: 0, output: 0 } },
    limits: { "mock/plain": { contextTokens: 4000 } },
  };
  const given = await modelFor("mock/plain", settings);
  expect([given.contextTokens, given.cost(usage)]).toEqual([4000, 0]);
});

test("pi's model replaces the config's model and roles, and other names go through pi", async () => {
  const { source, registry } = await lend("openai-chat", []);
  const config = { model: "openai/a", roles: { worker: "openai/b" }, models: { small: { model: "mock/plain" } } };
  const env = { HOME: scratch({ ".vera/config.json": JSON.stringify(config) }) };
  const setup = await setUp({ cwd: scratch(), env, modelSource: source });
  const nameOf = async (name) => (await setup.pool.route(name))[0].name;
  expect([await nameOf(setup.config.roles.worker), await nameOf("small")]).toEqual(["mock/main", "mock/plain"]);
  await expect(nameOf("mock/absent")).rejects.toThrow(/pi has no model "mock\/absent"/);
  const { id } = registry.getAll().find(({ provider }) => provider === "anthropic");
  await expect(nameOf(`anthropic/${id}`)).rejects.toThrow(/no credentials.*\/login/);
});

test("a provider that an extension registered is called with its login, renewed by pi", async () => {
  const login = { type: "oauth", access: "expired-token", refresh: "refresh-token", expires: 0 };
  const { provider, registry, source } = await lend("openai-chat", ["Hello."], { auth: { added: login } });
  const oauth = {
    name: "Added",
    refreshToken: async (old) => ({ ...old, access: apiKey, expires: Date.now() + 3_600_000 }),
    getApiKey: ({ access }) => access,
  };
  const models = [{ ...main, id: "late", name: "Late", input: ["text"], reasoning: false }];
  registry.registerProvider("added", { ...piProvider(provider, "openai-chat", models), apiKey: undefined, oauth });
  await registry.refresh({ allowNetwork: false });
  expect((await (await source.find("added", "late")).adapter.complete(ask())).message.text).toBe("Hello.");
});

test("the secrets hold pi's keys and secret headers, and an error that echoes one does not", async () => {
  const echo = await serve((response, { headers }) => response.writeHead(401).end(`Bad: ${headers.authorization}`));
  vi.stubEnv("SECOND_KEY", "key-from-a-variable");
  const { source, complete } = await lend("openai-chat", [], {
    mock: { baseUrl: echo.url, headers: { "x-gateway-token": "key-in-a-header", "x-title": "no-secret" } },
    others: (provider) => ({
      second: piProvider(provider, "openai-chat", ["a"], "$SECOND_KEY"),
      third: { ...piProvider(provider, "openai-chat", ["a"]), apiKey: undefined },
      unasked: piProvider(provider, "openai-chat", ["a"], "!echo key-from-a-command"),
    }),
    auth: { third: { type: "api_key", key: "key-from-a-login" } },
  });
  expect(source.secrets().sort()).toEqual(["key-from-a-login", "key-from-a-variable", "key-in-a-header", apiKey]);
  const { kind, message } = await failureOf(complete());
  expect([kind, message]).toEqual(["auth", expect.stringMatching(/Bearer \[redacted\].*\/login/)]);
});
