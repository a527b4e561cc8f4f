import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { efforts } from "../../src/models/types.ts";
import { startProvider } from "../../src/testing/provider/index.ts";
import { adapterNamed, answers, ask, assistant, failureOf, faultsByKind, KEY, readTool, user } from "./loopback.ts";

const targets = [
  ["Anthropic", "claude-sonnet-5-6"],
  ["Anthropic", "claude-haiku-4-5"],
  ["OpenAI", "gpt-6.2-sol"],
  ["OpenAI", "gpt-5.5"],
  ["OpenAIChat", "gpt-6-luna", "openai"],
  ["OpenAIChat", "qwen", "generic"],
  ["DeepSeek", "deepseek-v4-pro", "deepseek"],
  ["Gemini", "gemini-3.8-flash", "gemini"],
  ["OpenRouter", "anthropic/claude-sonnet-5.5", "openrouter"],
  ["OpenRouter", "openai/gpt-6-luna", "openrouter"],
  ["Ollama", "qwen", "ollama"],
].map(([name, model, dialect]) => ({ name, model, dialect }));

async function start({ name, model, dialect }, script) {
  const provider = await startProvider({ script, dialect, apiKey: KEY, chunks: 4 });
  onTestFinished(provider.close);
  const adapter = new adapterNamed[name]({ apiKey: KEY, baseUrl: `${provider.url}/v1`, env: {} });
  const complete = (request) => adapter.complete(ask({ model, tools: [readTool], effort: "high", ...request }));
  return { provider, complete };
}

const read = (path) => ({ name: "read", input: { path } });
const working = ({ turn }) => ({ reasoning: `Step ${turn}.`, text: "Reading.", calls: [read("a"), read("b")] });

/** Runs turns, keeping each reply as a journal would. */
async function work(complete, messages, turns, result = "ok") {
  const history = [...messages];
  for (let turn = 0; turn < turns; turn++) {
    const message = JSON.parse(JSON.stringify((await complete({ messages: history })).message));
    history.push(message, message.calls.length > 0 ? answers(message, result) : user("Go on."));
  }
  return history;
}

describe.each(targets)("$name with $model", (target) => {
  test("a tool loop with reasoning, through cut-off, broken and empty replies", async () => {
    const cutOff = { reasoning: "Long.", calls: [read("a"), read("b")], stop: "max_tokens" };
    const broken = { reasoning: "Oops.", calls: [{ name: "read", rawInput: "{path" }] };
    const script = [working, cutOff, broken, { reasoning: "Only thought." }, "", working, "Done."];
    const { provider, complete } = await start(target, script);
    const messages = await work(complete, [user("Start.")], 6);
    const reply = await complete({ messages, toolChoice: "none" });
    expect([reply.stop, reply.message.text]).toEqual(["end", "Done."]);
    expect(messages[1].calls).toMatchObject([read("a"), read("b")]);
    provider.assertDone();
  });

  test("typed output", async () => {
    const Verdict = z.object({
      confidence: z.number().min(0).max(1),
      issues: z.array(z.object({ summary: z.string().min(1).max(80), line: z.int().positive().optional() })).max(9),
      next: z.discriminatedUnion("kind", [z.object({ kind: z.literal("stop") }), z.object({ kind: z.literal("go") })]),
      contact: z.email().nullable().default(null),
    });
    const json = { confidence: 1, issues: [{ summary: "x" }], next: { kind: "go" }, contact: null };
    const { provider, complete } = await start(target, () => ({ json }));
    for (const request of [{}, { toolChoice: "none" }, { tools: [] }]) {
      const { message } = await complete({ ...request, output: z.toJSONSchema(Verdict, { io: "input" }) });
      expect(Verdict.parse(JSON.parse(message.text))).toEqual(json);
    }
    provider.assertDone();
  });

  test("history from every other provider, and its own without reasoning", async () => {
    const { provider, complete } = await start(target, working);
    for (const source of targets) {
      const history = await work((await start(source, working)).complete, [user("Start.")], 1);
      const messages = history.map((message) =>
        source.name === target.name ? { ...message, native: undefined } : message,
      );
      await work(complete, messages, 2);
    }
    expect([provider.rejections, provider.requests.length]).toEqual([[], 2 * targets.length]);
  });

  test("untidy history and tools", async () => {
    const calls = [
      { id: "functions.read:0", name: "functions.read", input: null, rawInput: "{" },
      { id: "functions.read:0", name: "read", input: [1] },
      { id: "x".repeat(90), name: "", input: {} },
      { id: "", name: "read", input: {} },
    ];
    const odd = assistant(" \n", calls, { native: { provider: "elsewhere", data: { blocks: [{ type: "junk" }] } } });
    const shared = [..."abcde"].map((text) => user(text, { shared: true }));
    const messages = [
      ...shared,
      user(" "),
      assistant(""),
      user("b"),
      odd,
      answers(odd, ""),
      odd,
      answers(odd),
      user("c"),
    ];
    const union = { name: "either", description: "", inputSchema: { anyOf: [readTool.inputSchema] } };
    const { provider, complete } = await start(target, ["Fine."]);
    expect((await complete({ messages, system: "", tools: [readTool, union] })).message.text).toBe("Fine.");
    provider.assertDone();
  });

  test.each(faultsByKind)("faults of the kind %s", async (kind, faults) => {
    const { complete } = await start(target, ({ lastText }) => ({ text: "Half of this.", fault: lastText }));
    for (const fault of faults)
      expect(await failureOf(complete({ messages: [user(fault)] })), fault).toMatchObject({ kind });
  });
});

const claudes =
  "opus-5-6 sonnet-5-6 fable-5-2 haiku-5-5 opus-5-5 sonnet-5-5 fable-5-1 opus-5 sonnet-5 fable-5 opus-4-8";
const gpts = "6.3-astra 6.2-astra 6.2-sol 6.1-sol 6.1-terra 6-astra 6-sol 6-luna 5.6-sol 5.6-terra 5.6-luna 5.5";

test.each([
  ["Anthropic", `${claudes} opus-4-7 opus-4-6 sonnet-4-6 haiku-4-5`.split(" ").map((id) => `claude-${id}`)],
  ["OpenAI", gpts.split(" ").map((id) => `gpt-${id}`)],
  ["DeepSeek", ["deepseek-flash"], "deepseek"],
])("every model of %s takes every effort", async (name, models, dialect = undefined) => {
  const { provider, complete } = await start({ name, dialect }, () => "Hi.");
  for (const model of models) {
    for (const effort of [undefined, ...efforts]) await complete({ model, effort, maxOutputTokens: 32_000 });
  }
  expect([provider.rejections, provider.requests.length]).toEqual([[], models.length * 7]);
});

describe.each([targets[0], targets[2], targets[8]])("caching on $name with $model", (target) => {
  test("at least 90% of a 50-turn loop's input is read from the cache, across a restart", async () => {
    const { provider, complete } = await start(target, working);
    const firstHalf = await work(complete, [user("Start.")], 25, "line\n".repeat(400));
    await work(complete, structuredClone(firstHalf), 25, "line\n".repeat(400));
    expect(provider.usage.cacheReadTokens / provider.usage.inputTokens).toBeGreaterThan(0.9);
  });

  test("conversations share their system prompt and their shared message", async () => {
    const { complete } = await start(target, () => "Hi.");
    const [system, diff] = ["rule ".repeat(2000), "diff ".repeat(8000)];
    const cached = async (...messages) => (await complete({ system, messages })).usage.cacheReadTokens;
    expect(await cached(user(diff, { shared: true }), user("First."))).toBe(0);
    expect(await cached(user(diff, { shared: true }), user("Second."))).toBeGreaterThan(12_500);
    expect(await cached(user("Third."))).toBeGreaterThan(2500);
  });

  test("a turn that adds more blocks than the provider looks back over keeps the cache", async () => {
    const { complete } = await start(target, () => "Hi.");
    const messages = [user("long ".repeat(4000))];
    const { message } = await complete({ messages });
    const notes = Array.from({ length: 30 }, (_, index) => user(`Note ${index}.`));
    expect((await complete({ messages: [...messages, message, ...notes] })).usage.cacheReadTokens).toBeGreaterThan(
      5000,
    );
  });
});
