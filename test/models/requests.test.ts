import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  adapterNamed,
  adapters,
  answers,
  ask,
  assistant,
  connect,
  failureOf,
  readTool,
  saying,
  serve,
  streaming,
  user,
} from "./loopback.ts";

const apiOf = (url) =>
  /messages/.test(url) ? "anthropic" : /responses/.test(url) ? "openai-responses" : "openai-chat";
const serveAll = () => serve((response, { url }) => streaming(saying[apiOf(url)]("Hi"))(response));

async function bodyFrom(name, request) {
  const { url, requests } = await serveAll();
  await new adapterNamed[name]({ apiKey: "key", baseUrl: url, env: {} }).complete(ask(request));
  return requests[0].body;
}

describe("options and variables", () => {
  test.each([
    ["Anthropic", "ANTHROPIC_API_KEY"],
    ["OpenAI", "OPENAI_API_KEY"],
    ["DeepSeek", "DEEPSEEK_API_KEY"],
    ["Gemini", "GEMINI_API_KEY"],
    ["OpenRouter", "OPENROUTER_API_KEY"],
  ])("%s reads %s, and names it when it is missing", async (name, variable) => {
    const { url, requests } = await serveAll();
    const call = (env) => new adapterNamed[name]({ apiKey: undefined, baseUrl: url, env }).complete(ask());
    expect(await failureOf(call({}))).toMatchObject({ kind: "auth", message: expect.stringContaining(variable) });
    await call({ [variable]: "the-key\n" });
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer the-key"]);
  });

  test("base URLs, tokens and organisations come from the usual variables", async () => {
    const { url, requests } = await serveAll();
    const env = { ANTHROPIC_BASE_URL: `${url}/gate/`, ANTHROPIC_AUTH_TOKEN: "token", OPENAI_API_KEY: "key" };
    Object.assign(env, { OPENAI_BASE_URL: `${url}/v1?api-version=1`, OPENAI_ORG_ID: "org" });
    await new adapterNamed.Anthropic({ env }).complete(ask());
    await new adapterNamed.OpenAI({ env }).complete(ask());
    await new adapterNamed.Gemini({ baseUrl: url, env: { GEMINI_API_KEY: "a", GOOGLE_API_KEY: "b" } }).complete(ask());
    expect(requests).toMatchObject([
      { url: "/gate/v1/messages", headers: { authorization: "Bearer token", "anthropic-version": "2026-10-21" } },
      { url: "/v1/responses?api-version=1", headers: { "openai-organization": "org" } },
      { url: "/chat/completions", headers: { authorization: "Bearer b" } },
    ]);
  });

  test.each(["OpenAIChat", "Ollama"])("%s needs no key for a local server, and is not given OpenAI's", async (name) => {
    const { url, requests } = await serveAll();
    await new adapterNamed[name]({ baseUrl: url, env: { OPENAI_API_KEY: "key" } }).complete(ask());
    expect(requests[0].headers.authorization).toBeUndefined();
  });

  test("a base URL without a scheme is refused at once", () => {
    expect(() => new adapterNamed.OpenAIChat({ baseUrl: "localhost:8080" })).toThrow(/http:\/\//);
  });
});

describe("effort", () => {
  const adaptive = { type: "adaptive", display: "summarized" };
  test.each([
    ["Anthropic", "claude-opus-5-6", "max", { thinking: adaptive, output_config: { effort: "max" } }],
    ["Anthropic", "claude-opus-5-6", "none", { thinking: adaptive, output_config: { effort: "low" } }],
    ["Anthropic", "claude-haiku-5-5", "none", { thinking: { type: "disabled" }, output_config: { effort: "low" } }],
    ["Anthropic", "claude-haiku-4-5-20251001", "high", { thinking: { type: "enabled", budget_tokens: 3000 } }],
    ["Anthropic", "claude-haiku-4-5", undefined, {}],
    ["OpenAI", "gpt-6-luna", "none", { reasoning: { effort: "none" } }],
    ["OpenAI", "gpt-6.3-astra", "none", { reasoning: { effort: "low" } }],
    ["OpenAI", "gpt-5.5", "max", { reasoning: { effort: "xhigh" } }],
    ["OpenAI", "gpt-4o", "high", {}],
    ["DeepSeek", "deepseek-flash", "medium", { thinking: { type: "enabled" }, reasoning_effort: "high" }],
    ["DeepSeek", "deepseek-flash", "none", { thinking: { type: "disabled" } }],
    ["Gemini", "gemini-3.8-flash", "max", { reasoning_effort: "high" }],
    ["OpenRouter", "anthropic/claude-sonnet-5.5", "none", { reasoning: { effort: "low" } }],
    ["Ollama", "qwen", undefined, {}],
  ])("%s %s at %s", async (name, model, effort, expected) => {
    const { thinking, output_config, reasoning, reasoning_effort } = await bodyFrom(name, { model, effort });
    expect({ thinking, output_config, reasoning, reasoning_effort }).toEqual(expected);
  });
});

describe("typed output", () => {
  const output = { type: "object", properties: { ok: { type: "boolean" } }, required: ["ok"] };

  test.each([
    ["OpenAIChat", "json_schema"],
    ["Ollama", "json_schema"],
    ["Gemini", "json_schema"],
    ["DeepSeek", "json_object"],
  ])("%s gets %s only when it can make no calls, under one unchanging prompt", async (name, type) => {
    const working = await bodyFrom(name, { output, tools: [readTool] });
    const closing = await bodyFrom(name, { output, tools: [readTool], toolChoice: "none" });
    expect([working.response_format, closing.response_format.type]).toEqual([undefined, type]);
    expect(working.messages[0].content).toContain(JSON.stringify(output));
    expect(closing.messages).toEqual(working.messages);
  });

  test("Anthropic and OpenAI enforce a schema beside tools, and are told one that they cannot enforce", async () => {
    const free = { type: "object", additionalProperties: { type: "number" } };
    expect(await bodyFrom("Anthropic", { output, tools: [readTool] })).toMatchObject({
      system: [{ text: "Be brief." }],
      output_config: { format: { schema: output } },
    });
    expect((await bodyFrom("OpenAI", { output, tools: [readTool] })).text.format).toMatchObject({ schema: output });
    expect((await bodyFrom("Anthropic", { output: free })).system[0].text).toContain(JSON.stringify(free));
    expect((await bodyFrom("OpenAI", { output: free })).instructions).toContain(JSON.stringify(free));
  });
});

describe("history", () => {
  test("a local server sees user and assistant take turns", async () => {
    const { messages } = await bodyFrom("OpenAIChat", { messages: [user("a"), user("b"), assistant(" "), user("c")] });
    expect(messages.slice(1)).toEqual([{ role: "user", content: "a\n\nb\n\nc" }]);
  });

  test("half a surrogate pair is never sent", async () => {
    const { messages } = await bodyFrom("Anthropic", { messages: [user("a\ud83d \\ud83d")] });
    expect(messages[0].content[0].text).toBe("a\ufffd \\ud83d");
  });

  test("a failed call says so where the protocol has no flag for it", async () => {
    const failed = { role: "tool", results: [{ callId: "a", text: "No such file.", isError: true }] };
    const messages = [user("Hi"), assistant("", [{ id: "a", name: "read", input: {} }]), failed];
    expect((await bodyFrom("OpenAI", { messages })).input.at(-1).output).toBe("Error: No such file.");
    expect((await bodyFrom("Anthropic", { messages })).messages.at(-1).content[0].is_error).toBe(true);
  });
});

describe.each(Object.keys(adapters))("encoding for %s", (api) => {
  test("each message and tool is read in one request only", async () => {
    const { adapter } = await connect(api, streaming(saying[api]("Hi")));
    let reads = 0;
    const watched = (value) => new Proxy(value, { get: (target, key) => ++reads && target[key] });
    const [messages, tools] = [[watched(user("Hello")), watched(assistant("Hi"))], [watched(readTool)]];
    await adapter.complete(ask({ messages: [...messages], tools: [...tools] }));
    expect(reads).toBeGreaterThan(0);
    reads = 0;
    await adapter.complete(ask({ messages: [...messages, user("More")], tools: [...tools] }));
    expect(reads).toBe(0);
  });

  test("what was sent before never changes a request, whether history grew, forked or was cut", async () => {
    const { adapter, requests } = await connect(api, streaming(saying[api]("Hi")));
    const call = assistant("é", [{ id: "a.1", name: "read", input: {} }]);
    const turns = [
      [user("a")],
      [user("b", { shared: true })],
      [assistant("")],
      [assistant("c")],
      [call, answers(call)],
    ];
    const step = fc.record({
      keep: fc.nat(12),
      add: fc.array(fc.constantFrom(...turns), { minLength: 1, maxLength: 3 }),
      model: fc.constantFrom("claude-opus-5-6", "claude-opus-5-6", "claude-opus-5-6", "gpt-6-luna"),
      system: fc.constantFrom("", "Be brief."),
    });
    let history = [];
    for (const { keep, add, ...settings } of await fc.sample(step, { seed: 3, numRuns: 80 })) {
      history = [...history.slice(0, keep), ...add.map((turn) => (keep % 2 ? turn : structuredClone(turn)))];
      const request = ask({ ...settings, messages: history.flat() });
      await adapter.complete(request);
      await adapter.complete(structuredClone(request));
      expect(requests.at(-2).body).toEqual(requests.at(-1).body);
    }
  });
});
