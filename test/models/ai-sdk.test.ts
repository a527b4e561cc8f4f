import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { AiSdkAdapter, AnthropicAdapter } from "../../src/adapters.ts";
import { builtInTools, ModelPool, openWorkspace, runAgent } from "../../src/core.ts";
import { efforts } from "../../src/models/types.ts";
import { startProvider } from "../../src/testing/provider/index.ts";
import { scratch } from "../support/scratch.ts";
import { answers, ask, failureOf, faultsByKind, KEY, readTool, serve, user } from "./loopback.ts";

const claude = (url) => createAnthropic({ baseURL: `${url}/v1`, apiKey: KEY });
const compatible = (url) =>
  createOpenAICompatible({
    name: "local",
    baseURL: `${url}/v1`,
    apiKey: KEY,
    includeUsage: true,
    supportsStructuredOutputs: true,
  });

const targets = [
  { id: "claude-sonnet-5-6", make: claude },
  { id: "claude-haiku-4-5", make: claude },
  { id: "qwen", make: compatible },
  { id: "gemini-3.8-flash", make: compatible, dialect: "gemini" },
];

async function start({ id, make, dialect = undefined }, script, options = {}) {
  const provider = await startProvider({ script, dialect, apiKey: KEY, chunks: 4 });
  onTestFinished(provider.close);
  const model = make(provider.url)(id);
  const adapter = new AiSdkAdapter(model, { env: {}, ...options });
  const complete = (request = {}, call = {}) =>
    adapter.complete(ask({ model: id, tools: [readTool], effort: "high", maxOutputTokens: 32_000, ...request }), call);
  return { provider, model, complete };
}

const read = (path) => ({ name: "read", input: { path } });
const working = ({ turn }) => ({ reasoning: `Step ${turn}.`, text: "Reading.", calls: [read("a"), read("b")] });

async function work(complete, turns, result = "ok") {
  const messages = [user("Start.")];
  const stops = [];
  for (let turn = 0; turn < turns; turn++) {
    const { message, stop } = JSON.parse(JSON.stringify(await complete({ messages: [...messages] })));
    messages.push(message, message.calls.length > 0 ? answers(message, result) : user("Go on."));
    stops.push(stop);
  }
  return { messages, stops };
}

describe.each(targets)("$id", (target) => {
  test("a tool loop with reasoning, through cut-off, broken and empty replies", async () => {
    const cutOff = { reasoning: "Long.", calls: [read("a"), read("b")], stop: "max_tokens" };
    const broken = { reasoning: "Oops.", calls: [{ name: "read", rawInput: "{path" }] };
    const script = [working, cutOff, broken, { reasoning: "Only thought." }, "", working, "Done."];
    const { provider, complete } = await start(target, script);
    const { messages, stops } = await work(complete, 6);
    expect(stops).toEqual(["tool_calls", "max_tokens", "tool_calls", "end", "end", "tool_calls"]);
    expect(messages[1].calls).toMatchObject([read("a"), read("b")]);
    expect(messages[5].calls).toMatchObject([{ input: null, rawInput: "{path" }]);
    expect((await complete({ messages, toolChoice: "none" })).message.text).toBe("Done.");
    provider.assertDone();
  });

  test("a bare model runs an agent with tools and typed output", async () => {
    const answer = ({ lastText }) => ({ json: { found: lastText.includes("needle") } });
    const { provider, model } = await start(target, [{ reasoning: "Look.", calls: [read("a")] }, answer]);
    const workspace = openWorkspace({ root: scratch({ a: "needle" }) });
    const route = await new ModelPool({}, { env: {}, adapter: model }).route(undefined, "low");
    const agent = { name: "finder", system: "Find it.", tools: builtInTools(workspace), route };
    const schema = z.object({ found: z.boolean(), note: z.string().max(9).optional() });
    const result = await runAgent(agent, "Go.", { workspace, output: { schema } });
    expect(result).toMatchObject({ outcome: "completed", output: { found: true } });
    expect(result.usage.inputTokens).toBe(provider.usage.inputTokens);
    expect(provider.requests[0].system).toContain('"found"');
    provider.assertDone();
  });

  test("a schema is enforced where there are no tools", async () => {
    const { provider, complete } = await start(target, [{ json: { ok: true } }]);
    await complete({ tools: [], output: z.toJSONSchema(z.object({ ok: z.boolean() })) });
    expect(provider.requests[0].output).toMatchObject({ required: ["ok"] });
  });

  test.each(faultsByKind)("faults of the kind %s", async (kind, faults) => {
    const { complete } = await start(target, ({ lastText }) => ({ text: "Half of this.", fault: lastText }));
    for (const fault of faults) {
      const error = await failureOf(complete({ messages: [user(fault)] }));
      expect(error.kind, `${fault}: ${error.message}`).toBe(kind);
    }
  });

  test("streams after one start, and stops when aborted", async () => {
    const { complete } = await start(target, ["One two three four.", { text: "Half of this.", fault: "hang" }]);
    const seen = [];
    await complete({}, { onStart: () => seen.push("<"), onDelta: ({ delta }) => seen.push(delta) });
    expect(seen.join("")).toBe("<One two three four.");
    const stop = new AbortController();
    const call = complete({}, { signal: stop.signal, onDelta: () => stop.abort("enough") });
    expect(await failureOf(call)).toBe("enough");
  });
});

test("signed thinking goes back as it came, and never to Vera's own adapter", async () => {
  const { provider, complete } = await start(targets[0], working);
  const { messages } = await work(complete, 2);
  const { signature, ...block } = provider.requests[1].body.messages[1].content[0];
  expect(block).toEqual({ type: "thinking", thinking: "Step 0." });
  expect(JSON.stringify(messages[1].native)).toContain(`"signature":"${signature}"`);
  const own = new AnthropicAdapter({ apiKey: KEY, baseUrl: provider.url, env: {} });
  await own.complete(ask({ model: targets[0].id, tools: [readTool], messages }));
  expect(JSON.stringify(provider.requests[2].body.messages)).not.toContain("signature");
});

test("Claude takes every effort within the output limit, and a substitution is reported", async () => {
  for (const [target, expected] of [
    [targets[0], { none: "low" }],
    [targets[1], { max: "xhigh" }],
  ]) {
    const { provider, complete } = await start(target, () => "Hi.");
    for (const effort of efforts) expect((await complete({ effort })).effort, effort).toBe(expected[effort]);
    expect(new Set(provider.requests.map(({ body }) => body.max_tokens))).toEqual(new Set([32_000]));
    const { thinking, output_config } = provider.requests[3].body;
    expect(thinking.budget_tokens ?? output_config.effort).toBe(target === targets[0] ? "high" : 16_384);
  }
});

test("a loop and shared material are read from the cache", async () => {
  const { provider, complete } = await start(targets[0], working);
  await work(complete, 30, "line\n".repeat(400));
  expect(provider.usage.cacheReadTokens / provider.usage.inputTokens).toBeGreaterThan(0.9);
  const diff = user("diff ".repeat(8000), { shared: true });
  const first = await complete({ messages: [diff, user("First.")] });
  const second = await complete({ messages: [diff, user("Second.")] });
  expect(first.usage.cacheWriteTokens).toBeGreaterThan(9000);
  expect(second.usage.cacheReadTokens).toBeGreaterThan(9000);
  expect(second.usage.inputTokens).toBeGreaterThan(second.usage.cacheReadTokens);
});

test("Retry-After, silence and a closed port", async () => {
  const script = [{ fault: "rate_limit", retryAfterMs: 7000 }, { fault: "hang" }];
  const { provider, model, complete } = await start(targets[0], script);
  expect(await failureOf(complete())).toMatchObject({ status: 429, retryAfterMs: 7000 });
  const impatient = new AiSdkAdapter(model, { env: {}, idleTimeoutMs: 30 });
  expect((await failureOf(impatient.complete(ask({ model: model.modelId })))).message).toContain("sent nothing");
  const unused = await start(targets[0], []);
  await Promise.all([provider.close(), unused.provider.close()]);
  expect(await failureOf(unused.complete())).toMatchObject({ kind: "unavailable" });
});

test("a key that the server echoes is masked", async () => {
  const body = JSON.stringify({ error: { message: `Bad key ${KEY}` } });
  const { url } = await serve((response) => response.writeHead(401).end(body));
  for (const options of [{ env: {}, secrets: [KEY] }, { env: { LOCAL_API_KEY: KEY } }]) {
    const error = await failureOf(new AiSdkAdapter(compatible(url)("some-model"), options).complete(ask()));
    expect(error.message).toMatch(/^local\/some-model: HTTP 401: Bad key \[redacted\]/);
  }
});

test("another model is reached only through `models`", async () => {
  const { provider, model, complete } = await start(targets[2], ["Hi."]);
  expect((await failureOf(complete({ model: "llama" }))).message).toContain("{ models: provider }");
  await new AiSdkAdapter(model, { env: {}, models: compatible(provider.url) }).complete(ask({ model: "llama" }));
  expect(provider.requests.map((request) => request.model)).toEqual(["llama"]);
});
