import { EventEmitter, once } from "node:events";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { assistant, minimal, object, serve, text, times, user } from "./wire.ts";

const tokens = (count, letter = "a") => letter.repeat(4 * count);
const marked = (value, ttl) => text(value, { cache_control: { type: "ephemeral", ttl } });

/** `bill` makes a call and gives its tokens read, its tokens written and its input cost. */
async function meter(api, options = {}, script = () => "ok") {
  let minutes = 0;
  const provider = await serve(script, { now: () => minutes * 60_000, ...options });
  const bill = async (fields, wait = 0) => {
    minutes += wait;
    expect(await provider.post(api, { ...minimal[api], ...fields })).toMatchObject({ status: 200 });
    const { cacheReadTokens, cacheWriteTokens, inputCost } = provider.requests.at(-1).usage;
    return [cacheReadTokens, cacheWriteTokens, Math.round(inputCost)];
  };
  return { ...provider, bill, read: async (...given) => (await bill(...given))[0] };
}

describe("Anthropic", () => {
  const system = [marked(tokens(2000))];
  const cache_control = { type: "ephemeral" };

  test("caches only at breakpoints, and reports reads and writes apart from input", async () => {
    const { bill, post, usage } = await meter("anthropic");
    for (const _ of [1, 2]) expect(await bill({ system: tokens(2000) })).toEqual([0, 0, 2001]);
    expect(await bill({ system })).toEqual([0, 2000, 2501]);
    const reply = await post("anthropic", {
      ...minimal.anthropic,
      system,
      messages: [user([marked("1234"), text("x")])],
    });
    expect(reply.usage).toMatchObject({
      input_tokens: 1,
      cache_read_input_tokens: 2000,
      cache_creation_input_tokens: 1,
    });
    expect(usage).toMatchObject({ calls: 4, inputTokens: 8005, cacheReadTokens: 2000, cacheWriteTokens: 2001 });
    expect(usage.inputCost).toBeCloseTo(2001 * 2 + 2501 + 102.25);
  });

  test.each([
    ["fable-5-2", 512, 0.025],
    ["opus-5-6", 512, 0.05],
    ["haiku-5-5", 512, 0.1],
    ["opus-5", 512, 0.1],
    ["sonnet-5", 1024, 0.1],
    ["opus-4-8", 1024, 0.1],
    ["opus-4-7", 2048, 0.1],
    ["opus-4-6", 4096, 0.1],
    ["haiku-4-5", 4096, 0.1],
  ])("%s caches from %i tokens and reads at %f", async (name, minimum, price) => {
    const { bill } = await meter("anthropic");
    const sized = (count) => bill({ model: `claude-${name}`, system: [marked(tokens(count))] });
    expect(await sized(minimum - 1)).toEqual([0, 0, minimum]);
    await sized(minimum);
    expect(await sized(minimum)).toEqual([minimum, 0, Math.round(1 + minimum * price)]);
  });

  test("a change loses all that comes after it", async () => {
    const { bill, read } = await meter("anthropic");
    const tools = [{ name: "read", description: tokens(600), input_schema: object(), cache_control }];
    const base = { tools, system, cache_control };
    const [, all] = await bill(base);
    expect(await read(base)).toBe(all);
    expect(await read({ ...base, messages: [user("Ho")] })).toBe(all - 1);
    expect(await read({ ...base, tool_choice: { type: "none" } })).toBe(all - 1);
    expect(await read({ ...base, output_config: { effort: "low" } })).toBe(all - 1);
    expect(await read({ ...base, system: "Other" })).toBe(all - 2001);
    expect(await read({ ...base, tools: [] })).toBe(0);
    expect(await read({ ...base, model: "claude-opus-5-6" })).toBe(0);
  });

  test("looks back 20 positions, where a run of calls or results is one", async () => {
    const { read } = await meter("anthropic");
    const adding = (...messages) => read({ cache_control, messages: [user(tokens(600)), ...messages] });
    await adding();
    expect(await adding(...times(19, () => user("a")))).toBe(600);
    expect(await adding(...times(20, () => user("b")))).toBe(0);
    const uses = times(30, (n) => ({ type: "tool_use", id: `c${n}`, name: "read", input: {} }));
    expect(await adding(assistant(uses), user(uses.map(({ id }) => ({ type: "tool_result", tool_use_id: id }))))).toBe(
      600,
    );
  });

  test("entries expire unless they are read, and an hour costs more", async () => {
    const { bill, read } = await meter("anthropic");
    const reads = [
      await read({ system }),
      await read({ system }, 4),
      await read({ system }, 4),
      await read({ system }, 5),
    ];
    expect(reads).toEqual([0, 2000, 2000, 0]);
    const mixed = { system: [marked(tokens(1000, "b"), "1h"), marked(tokens(1000))] };
    expect(await bill(mixed)).toEqual([0, 2000, 3251]);
    expect([await read(mixed, 59), await read(mixed, 60)]).toEqual([1000, 0]);
  });

  test("an entry is readable only once its response has started", async () => {
    const gate = new EventEmitter();
    const first = () => once(gate, "second").then(() => "ok");
    const second = () => ({ text: String(gate.emit("second")) });
    const { post, read, usage } = await meter("anthropic", {}, [first, second, "ok"]);
    await Promise.all(times(2, () => post("anthropic", { ...minimal.anthropic, system })));
    expect(usage).toMatchObject({ cacheReadTokens: 0, cacheWriteTokens: 4000 });
    expect(await read({ system })).toBe(2000);
  });
});

describe("Responses", () => {
  const api = "openai-responses";
  const part = (value, more) => ({ type: "input_text", text: value, ...more });
  const shared = (ending, more) => ({ input: [user([part(tokens(2000), more), part(ending)])] });

  test("a shared prefix with different endings needs an explicit breakpoint", async () => {
    const { bill, post } = await meter(api);
    for (const ending of ["A", "B"]) expect(await bill(shared(ending))).toEqual([0, 2001, 2501]);
    const explicit = { prompt_cache_breakpoint: { mode: "explicit" } };
    await bill(shared("C", explicit));
    expect(await bill(shared("D", explicit))).toEqual([2000, 1, 101]);
    expect((await post(api, { ...minimal[api], ...shared("E", explicit) })).usage).toMatchObject({
      input_tokens: 2001,
      input_tokens_details: { cached_tokens: 2000, cache_write_tokens: 1 },
    });
  });

  test("older models match anywhere, in steps of 128 tokens, and write for free", async () => {
    const { bill } = await meter(api);
    expect(await bill({ model: "gpt-5.5", input: `${tokens(2000)}A` })).toEqual([0, 0, 2001]);
    expect(await bill({ model: "gpt-5.5", input: `${tokens(2000)}B` })).toEqual([1920, 0, 273]);
  });

  test("the minimum, the lifetimes and the 80 breakpoints", async () => {
    const { bill, read } = await meter(api);
    expect(await bill({ input: tokens(1023) })).toEqual([0, 0, 1023]);
    const input = [user(tokens(1024))];
    expect([await read({ input }), await read({ input }, 29), await read({ input }, 30)]).toEqual([0, 1024, 0]);
    expect(await read({ input: [...input, ...times(79, () => user("a"))] })).toBe(1024);
    expect(await read({ input: [...input, ...times(80, () => user("b"))] })).toBe(0);
    const long = { input: tokens(2000, "b"), prompt_cache_options: { ttl: "12h" } };
    expect([await bill(long), await read(long, 700)]).toEqual([[0, 2000, 5000], 2000]);
  });
});

test("Chat dialects cache by themselves, except for Claude through OpenRouter", async () => {
  const messages = [user(tokens(2048))];
  const secondUsage = async (dialect, fields) => {
    const { post } = await meter("openai-chat", { dialect });
    await post("openai-chat", { model: "m", messages, ...fields });
    return (await post("openai-chat", { model: "m", messages, ...fields })).usage;
  };
  const cached = async (...given) => (await secondUsage(...given)).prompt_tokens_details.cached_tokens;
  expect(await secondUsage("deepseek")).toMatchObject({ prompt_tokens: 2048, prompt_cache_hit_tokens: 2048 });
  expect([await cached("openai"), await cached("gemini")]).toEqual([2048, 0]);
  const model = "anthropic/claude-sonnet-5.5";
  expect(await cached("openrouter", { model })).toBe(0);
  expect(await cached("openrouter", { model, messages: [user([marked(tokens(2048))])] })).toBe(2048);
});

test.each([
  ["anthropic", (messages) => ({ messages, cache_control: { type: "ephemeral" } })],
  ["openai-responses", (input) => ({ input })],
  ["openai-chat", (messages) => ({ messages })],
])("in %s, a history that only grows reads all of the request before", async (api, fields) => {
  const turns = fc.array(fc.stringMatching(/^\w[\w ]{0,900}$/, { size: "large" }), { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(turns, async (texts) => {
    const { read, requests } = await meter(api);
    const messages = [user(tokens(1024))];
    await read(fields(messages));
    for (const value of texts) {
      const before = requests.at(-1).usage.inputTokens;
      messages.push(assistant(value), user(value));
      expect(await read(fields(messages))).toBe(before);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 5 });
});
