import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { byTurn, faults, ScriptedModel } from "../../src/testing/index.ts";

const prompt = { role: "user", text: "Go" };
const request = (more = {}) => ({
  model: "model",
  agent: "worker",
  system: "",
  messages: [prompt],
  tools: [],
  maxOutputTokens: 1000,
  ...more,
});
const results = ({ calls }) => ({ role: "tool", results: calls.map(({ id }) => ({ callId: id, text: "result" })) });
const textFrom = async (model, more) => (await model.complete(request(more))).message.text;
const read = { name: "read", input: { path: "a.txt" } };

describe("scripts", () => {
  test("each agent has its own queue, and * takes the rest", async () => {
    const model = new ScriptedModel({ planner: [{ json: { steps: [] } }], worker: ["a", "b"], "*": (r) => r.agent });
    const agents = ["worker", "planner", "constructor", "worker"];
    const texts = await Promise.all(agents.map((agent) => textFrom(model, { agent })));
    expect(texts).toEqual(["a", '{"steps":[]}', "constructor", "b"]);
    model.assertDone();
  });

  test("a surplus call, an unknown agent and a missing reply fail for good, saying which", async () => {
    const model = new ScriptedModel({ worker: [""], mute: () => undefined, typo: [{ fault: "overload" }] });
    expect(() => model.assertDone()).toThrow('The script for "worker" expected 1 call and got 0');
    await model.complete(request());
    const problems = {
      worker: '"worker" made call 2',
      judge: 'no script for "judge"',
      mute: "no reply",
      typo: "a fault",
    };
    for (const [agent, problem] of Object.entries(problems)) {
      const error = { kind: "invalid_request", message: expect.stringContaining(problem) };
      await expect(model.complete(request({ agent }))).rejects.toMatchObject(error);
    }
    expect(() => model.assertDone()).toThrow("expected 1 call and got 2");
    expect(() => new ScriptedModel({ worker: "Hello" })).toThrow('"worker" must be a list');
  });

  test("byTurn answers from the request alone", async () => {
    const script = byTurn([{ calls: [read, read] }, ({ lastText }) => lastText]);
    const first = await new ScriptedModel(script).complete(request());
    const restarted = new ScriptedModel(script);
    expect(await restarted.complete(request())).toEqual(first);
    const messages = [prompt, first.message, results(first.message), prompt];
    const second = await restarted.complete(request({ messages }));
    expect(second.message.text).toBe("result\nresult\nGo");
    messages.push(second.message, prompt);
    await expect(restarted.complete(request({ messages }))).rejects.toThrow("asked for turn 3");
    expect(restarted.requests.map((seen) => seen.messages.length)).toEqual([1, 4, 6]);
  });
});

test("call ids stay unique across restarts and when old turns are dropped", async () => {
  const ids = [];
  let messages = [prompt];
  for (let turn = 0; turn < 10; turn++) {
    const { message } = await new ScriptedModel([{ calls: [read, read] }]).complete(request({ messages }));
    ids.push(...message.calls.map(({ id }) => id));
    messages = [prompt, message, results(message)];
  }
  expect(new Set(ids).size).toBe(20);
  for (const id of ids) expect(id).toMatch(/^[\w-]{1,40}$/);
});

test("deltas are whole characters that add up to the reply, within any output limit", async () => {
  const texts = fc.string({ unit: "binary", maxLength: 80 });
  const property = fc.asyncProperty(texts, texts, fc.integer({ min: 1, max: 50 }), async (reasoning, text, limit) => {
    const got = { reasoning: "", text: "" };
    const onDelta = ({ type, delta }) => {
      expect(delta.isWellFormed()).toBe(true);
      got[type] += delta;
    };
    const reply = await new ScriptedModel([{ reasoning, text }]).complete(request({ maxOutputTokens: limit }), {
      onDelta,
    });
    expect(got).toEqual({ reasoning: reply.reasoning ?? "", text: reply.message.text });
    expect(reply.usage.outputTokens).toBeLessThanOrEqual(limit);
    expect(reply.stop).toBe(got.text === text && got.reasoning === reasoning ? "end" : "max_tokens");
  });
  await fc.assert(property, { seed: 7 });
});

test("a cut-off call keeps its raw text, and a refusal has no text", async () => {
  const model = new ScriptedModel([
    { calls: [read, read], stop: "max_tokens" },
    { text: "No", stop: "refusal" },
  ]);
  expect((await model.complete(request())).message.calls).toMatchObject([read, { input: null, rawInput: '{"path":' }]);
  expect(await model.complete(request())).toMatchObject({ stop: "refusal", refusal: "No", message: { text: "" } });
});

test("usage is four characters a token unless scripted, and the window is enforced", async () => {
  const model = new ScriptedModel(["12345678", { usage: { outputTokens: 99 } }], { contextTokens: 11 });
  const system = "s".repeat(40);
  expect((await model.complete(request({ system }))).usage).toMatchObject({ inputTokens: 11, outputTokens: 2 });
  await expect(model.complete(request({ system: `${system}!` }))).rejects.toMatchObject({ kind: "overflow" });
  expect((await model.complete(request())).usage.outputTokens).toBe(99);
});

const calling = { role: "assistant", text: "", calls: [{ id: "c1", ...read }] };
test.each([
  ["no messages", []],
  ["is empty", [{ role: "user", text: " " }]],
  ["have no results", [prompt, calling]],
  ["the calls before it are [c1]", [prompt, calling, prompt]],
  ["holds results for [c1]", [prompt, results(calling)]],
  ["repeats the call id", [prompt, calling, results(calling), calling, results(calling)]],
  ["assistant's own", [prompt, { role: "assistant", text: "Well", calls: [] }]],
])("invalid history: %s", async (problem, messages) => {
  await expect(new ScriptedModel(["ok"]).complete(request({ messages }))).rejects.toThrow(problem);
});

test("each fault throws the kind that an adapter would", async () => {
  const kinds = {};
  for (const fault of faults.filter((name) => name !== "hang")) {
    const { kind } = await new ScriptedModel([{ fault }]).complete(request()).catch((error) => error);
    kinds[kind] = [...(kinds[kind] ?? []), fault];
  }
  expect(kinds).toEqual({
    unavailable: ["overloaded", "overloaded_in_stream", "rate_limit"],
    transient: ["cut_off", "reset", "failed_stop", "server_error"],
    quota: ["quota", "no_credit", "quota_in_stream"],
    overflow: ["overflow"],
    auth: ["bad_key"],
  });
  const limited = new ScriptedModel([{ fault: "rate_limit", retryAfterMs: 5 }]);
  await expect(limited.complete(request())).rejects.toMatchObject({ status: 429, retryAfterMs: 5 });
});

test.each([
  ["a hang", { fault: "hang" }],
  ["a delay", { delayMs: 600_000 }],
  ["a function that never answers", () => new Promise(() => {})],
  ["a stream", "Some text"],
])("an abort ends %s with the signal's reason", async (_, entry) => {
  const controller = new AbortController();
  const abort = () => controller.abort("stopped");
  setImmediate(abort);
  const call = new ScriptedModel([entry]).complete(request(), { signal: controller.signal, onDelta: abort });
  await expect(call).rejects.toBe("stopped");
});
