import { describe, expect, test } from "vitest";
import { AnthropicAdapter, OllamaAdapter } from "../../src/adapters.ts";
import { UsageError } from "../../src/base/errors.ts";
import { ModelPool } from "../../src/models/pool.ts";
import { ask, assistant, failureOf, saying, serve, streaming, user } from "./loopback.ts";

const env = { ANTHROPIC_API_KEY: "key-a", OPENAI_API_KEY: "key-o" };
/** Nothing here calls it. */
const local = { api: "openai-chat", baseUrl: "http://model.invalid/v1" };
const namesOf = async (route) => (await route).map(({ name }) => name);
const modelFor = async (name, settings = {}) =>
  (await new ModelPool({ providers: { local }, ...settings }, { env }).route(name))[0];

describe("routes", () => {
  const models = {
    luna: { model: "openai/gpt-6-luna", effort: "high", fallback: ["opus", "local/org/qwen", "openai/gpt-6-luna"] },
    opus: { model: "anthropic/claude-opus-5-6", fallback: ["luna", "ollama/small", "local/org/qwen"] },
  };
  const pool = new ModelPool({ model: "luna", models, providers: { local } }, { env });

  test("fallbacks are flattened, without repeats or cycles", async () => {
    const route = await pool.route();
    expect(route.map(({ name, id, effort }) => [name, id, effort])).toEqual([
      ["openai/gpt-6-luna", "gpt-6-luna", "high"],
      ["anthropic/claude-opus-5-6", "claude-opus-5-6", undefined],
      ["ollama/small", "small", undefined],
      ["local/org/qwen", "org/qwen", undefined],
    ]);
  });

  test("the caller's effort wins", async () => {
    expect((await pool.route("luna", "low")).map(({ effort }) => effort)).toEqual(Array(4).fill("low"));
  });

  test.each([
    ["ANTHROPIC_AUTH_TOKEN", "anthropic"],
    ["OPENAI_API_KEY", "openai"],
    ["GOOGLE_API_KEY", "gemini"],
    ["DEEPSEEK_API_KEY", "deepseek"],
    ["OPENROUTER_API_KEY", "openrouter"],
  ])("%s alone gives a model of %s whose price is known", async (variable, provider) => {
    const [model] = await new ModelPool({}, { env: { ANTHROPIC_API_KEY: "", [variable]: "key" } }).route();
    expect(model.adapter.provider).toBe(provider);
    expect(model.cost({ inputTokens: 9, cacheReadTokens: 1, cacheWriteTokens: 1, outputTokens: 9 })).toBeGreaterThan(0);
  });

  test.each([
    [{}, undefined, /ANTHROPIC_API_KEY, OPENAI_API_KEY/],
    [{ models }, "constructor", /"constructor".*luna, opus/],
    [{ providers: { local } }, "nope/x", /"nope\/x".*anthropic, .*local/],
    [{}, "openai/gpt-6-luna", /Set OPENAI_API_KEY/],
    [{ models: { a: { model: "ollama/x", fallback: ["deepseek/y"] } } }, "a", /Set DEEPSEEK_API_KEY/],
    [{ providers: { local: { ...local, apiKeyEnv: "LOCAL_KEY" } } }, "local/x", /Set LOCAL_KEY/],
    [{ providers: { local: { api: "anthropic" } } }, "local/x", /providers\.local.*baseUrl/],
    [{ models: { a: { model: "bare" } } }, "a", /models\.a\.model/],
  ])("%j with %s is a usage error that says %s", async (settings, name, message) => {
    const error = await failureOf((async () => new ModelPool(settings, { env: {} }).route(name))());
    expect(error).toBeInstanceOf(UsageError);
    expect(error.message).toMatch(message);
  });

  test("a configured provider keeps its preset's rules, and takes the given address and key", async () => {
    const { url, requests } = await serve(streaming(saying["openai-chat"]("Hi")));
    const providers = { deepseek: { api: "openai-chat", baseUrl: url, apiKeyEnv: "MINE" } };
    const [model] = await new ModelPool({ providers }, { env: { MINE: "mine", DEEPSEEK_API_KEY: "usual" } }).route();
    await model.adapter.complete(ask({ messages: [user("a"), assistant("b"), user("c")] }));
    expect(requests[0].headers.authorization).toBe("Bearer mine");
    expect(requests[0].body.messages[2].reasoning_content).toBe("");
  });
});

describe("a caller's adapter", () => {
  const route = (settings, options, name = undefined) =>
    new ModelPool(settings, { env: {}, adapter: new AnthropicAdapter({ apiKey: "k", env: {}, ...options }) }).route(
      name,
    );

  test.each([
    [{}, {}, undefined, "claude-sonnet-5-5"],
    [{ model: "openai/gpt-6-luna" }, {}, undefined, "claude-sonnet-5-5"],
    [{ model: "anthropic/claude-opus-5-6" }, {}, undefined, "claude-opus-5-6"],
    [{ model: "anthropic/claude-opus-5-6" }, { model: "mine" }, undefined, "mine"],
    [{ models: { luna: { model: "elsewhere/moon" } } }, {}, "luna", "moon"],
  ])("with %j, options %j and the name %s, serves %s", async (settings, options, name, id) => {
    expect(await namesOf(route(settings, options, name))).toEqual([`anthropic/${id}`]);
  });

  test("fails early without a key or a model", async () => {
    await expect(route({}, { apiKey: undefined })).rejects.toThrow(/Set ANTHROPIC_API_KEY/);
    await expect(new ModelPool({}, { env, adapter: new OllamaAdapter({ env }) }).route()).rejects.toThrow(/"model"/);
  });
});

test("secrets cover the variables, the config and the adapter", () => {
  const providers = { local: { ...local, apiKeyEnv: "LOCAL_KEY" }, openai: { apiKeyEnv: "OTHER" } };
  const adapter = new AnthropicAdapter({ apiKey: "given", env: {} });
  const pool = new ModelPool({ providers }, { env: { ...env, LOCAL_KEY: "key-l", PATH: "/bin" }, adapter });
  expect(pool.secrets().sort()).toEqual(["given", "key-a", "key-l", "key-o"]);
});

describe("prices", () => {
  const usage = { inputTokens: 100_000, cacheReadTokens: 60_000, cacheWriteTokens: 30_000, outputTokens: 1000 };

  test.each([
    ["local/qwen", {}, 10 + 60 + 30 + 10],
    ["local/qwen", { cacheRead: 0, cacheWrite: 2 }, 10 + 0 + 60 + 10],
    ["anthropic/claude-sonnet-5-6", {}, 10 + 3 + 37.5 + 10],
    ["anthropic/claude-fable-5-2", {}, 10 + 1.5 + 37.5 + 10],
    ["openai/gpt-6-luna", {}, 10 + 6 + 37.5 + 10],
    ["openai/novelty", {}, 10 + 6 + 37.5 + 10],
  ])("config prices %s with %j", async (name, cache, thousandths) => {
    const model = await modelFor(name, { prices: { [name]: { input: 1, output: 10, ...cache } } });
    expect(model.cost(usage)).toBeCloseTo(thousandths / 1000, 9);
  });

  test("the bundled data has cache prices and size tiers", async () => {
    const { cost } = await modelFor("openai/gpt-6.1-sol");
    expect(cost(usage)).toBeCloseTo((10 * 2 + 60 * 0.1 + 30 * 2.5 + 10) / 1000, 9);
    expect(cost({ ...usage, inputTokens: 300_000 })).toBeCloseTo((210 * 4 + 60 * 0.2 + 30 * 5 + 15) / 1000, 9);
  });

  test.each(["local/gpt-6-luna", "ollama/qwen", "anthropic/novelty"])(
    "%s has no price, which is not 0",
    async (name) => {
      expect((await modelFor(name)).cost(usage)).toBeNull();
    },
  );
});

test.each([
  ["anthropic/claude-sonnet-5-6", undefined, 1_000_000, 32_000],
  ["anthropic/claude-haiku-4-5", undefined, 200_000, 32_000],
  ["openai/gpt-6.3-astra", undefined, 272_000, 32_000],
  ["openai/gpt-4o", undefined, 128_000, 4096],
  ["openai/novelty", undefined, 128_000, 16_000],
  ["local/qwen", undefined, 128_000, 8000],
  ["ollama/qwen", undefined, 32_000, 8000],
  ["local/qwen", { contextTokens: 8000 }, 8000, 2000],
  ["anthropic/claude-opus-5-6", { maxOutputTokens: 100_000 }, 1_000_000, 100_000],
])("limits of %s given %j", async (name, limits, contextTokens, maxOutputTokens) => {
  expect(await modelFor(name, { limits: { [name]: limits } })).toMatchObject({ contextTokens, maxOutputTokens });
});
