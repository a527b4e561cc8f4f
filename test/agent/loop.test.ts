import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import {
  advance,
  Budget,
  builtInTools,
  Conversation,
  Journal,
  MemoryStore,
  ModelPool,
  openWorkspace,
  runAgent,
  runTurn,
} from "../../src/core.ts";
import { byTurn, ScriptedModel, startProvider } from "../../src/testing/index.ts";
import { fakeClock } from "../support/clock.ts";
import { bash, call, write } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

async function setUp(script, { files, tools, settings = {}, secrets, ...modelOptions } = {}) {
  const workspace = openWorkspace({ root: scratch(files), sandbox: "off", env: { PATH: process.env.PATH }, secrets });
  const model = new ScriptedModel(script, modelOptions);
  const route = await new ModelPool(settings, { adapter: model, env: {} }).route();
  const agent = { name: "agent", system: "Work.", tools: tools ?? builtInTools(workspace), route };
  const run = (options) => runAgent(agent, "Go.", { workspace, policy: { posture: "auto" }, ...options });
  return { workspace, model, agent, run, results: (n) => model.requests[n].messages.at(-1).results };
}

/** Attempts at one durable run of `body`, which gets a function that runs a turn of an agent. */
function durable(workspace, body, clock = fakeClock()) {
  const store = new MemoryStore();
  return async ({ limits = {}, signal, onRecord } = {}) => {
    const [runId] = await store.ids();
    const journal = runId
      ? await Journal.open(store, runId, clock)
      : await Journal.create(store, { kind: "t", host: "t", input: null }, clock);
    const budget = new Budget(journal, limits);
    if (runId) journal.resume();
    if (onRecord) journal.observe(onRecord);
    const context = {
      workspace,
      budget,
      policy: { posture: "auto", allow: [], deny: [] },
      unattended: true,
      durable: true,
      notices: [],
    };
    const program = async (scope) => ({
      status: "completed",
      result: await body((agent, key = "turn") =>
        runTurn(scope.child(key), context, new Conversation(agent), { prompt: "Go." }),
      ),
    });
    const stop = await advance(journal, program, { signal, timeLimit: budget.timeLimit });
    return { ...stop, spend: budget.spend, records: await store.read(journal.runId) };
  };
}

const customTool = (name, access, run) => ({
  name,
  description: name,
  inputSchema: { type: "object" },
  access,
  open: (input) => ({
    summary: name,
    access: { kind: access },
    prepare: () => ({ run: async () => ({ text: await run(input) }) }),
  }),
});

describe("a turn", () => {
  test("runs calls until the final reply, and writes nothing of its own", async () => {
    const { run, workspace, results } = await setUp(
      [{ text: "Looking.", ...call("read", { path: "a.txt" }) }, "It says hi."],
      { files: { "a.txt": "hi" } },
    );
    expect(await run()).toMatchObject({ outcome: "completed", reply: "It says hi.", text: "Looking.\n\nIt says hi." });
    expect(results(1)[0].text).toContain("hi");
    expect(readdirSync(workspace.root)).toEqual(["a.txt"]);
  });

  test("runs neighbouring reads at once and writes alone, and keeps the results in order", async () => {
    const log = [];
    const logged = async ({ id, ms }) => {
      log.push(`+${id}`);
      await sleep(ms);
      log.push(`-${id}`);
      return id;
    };
    const calls = [
      ["look", "a", 20],
      ["look", "b", 0],
      ["change", "c", 5],
      ["look", "d", 0],
    ].map(([name, id, ms]) => ({ name, input: { id, ms } }));
    const { run, results } = await setUp([{ calls }, "ok"], {
      tools: [customTool("look", "read", logged), customTool("change", "write", logged)],
    });
    await run();
    expect(log.slice(0, 2)).toEqual(["+a", "+b"]);
    expect(log.slice(4)).toEqual(["+c", "-c", "+d", "-d"]);
    expect(results(1).map(({ text }) => text)).toEqual(["a", "b", "c", "d"]);
  });

  test.each([
    ["an unknown tool", { name: "nope", input: {} }, /no tool "nope".*read/],
    ["arguments that are not JSON", { name: "write", rawInput: '{"path": "x", "content": "y"' }, /not valid JSON/],
    ["wrong arguments", { name: "write", input: { file: "x" } }, /Invalid arguments/],
    [
      "a call that needs approval",
      { name: "bash", input: { command: "rm -rf x", confirmed: true } },
      /nobody can be asked/,
    ],
  ])("answers %s with an error that the model can act on", async (_what, bad, message) => {
    const { run, results, workspace } = await setUp([{ calls: [bad] }, "ok"]);
    expect((await run()).outcome).toBe("completed");
    expect(results(1)).toMatchObject([{ isError: true, text: expect.stringMatching(message) }]);
    expect(readdirSync(workspace.root)).toEqual([]);
  });

  test("is read-only by default, and an agent cannot widen its run's posture", async () => {
    const { agent, workspace, results } = await setUp([write("x"), "ok"]);
    await runAgent({ ...agent, posture: "full_access" }, "Go.", { workspace });
    expect(results(1)[0].text).toMatch(/^Refused/);
    expect(readdirSync(workspace.root)).toEqual([]);
  });

  test("runs no call of a cut-off reply, not even a complete one, and says why", async () => {
    const calls = ["a", "b"].map((path) => ({ name: "write", input: { path, content: "x" } }));
    const { run, results, workspace } = await setUp([{ calls, stop: "max_tokens" }, "ok"]);
    await run();
    expect(readdirSync(workspace.root)).toEqual([]);
    expect(results(1).map(({ text }) => text)).toEqual([
      expect.stringContaining("cut off"),
      expect.stringContaining("cut off"),
    ]);
  });

  test.each([
    ["keeps being cut off", () => ({ text: "long", stop: "max_tokens" }), "max_tokens", 3],
    ["refuses", () => ({ text: "no", stop: "refusal" }), "refusal", 1],
    ["never stops", () => call("list", {}), "limit", 4],
    ["has a bad key", () => ({ fault: "bad_key" }), "auth", 1],
  ])("fails when the model %s", async (_what, script, kind, calls) => {
    const { run, model } = await setUp(script);
    expect(await run({ maxModelCalls: 4 })).toMatchObject({ outcome: "failed", error: { kind } });
    expect(model.requests).toHaveLength(calls);
  });

  test("masks a provider key in results, and keeps it out of the journal", async () => {
    const key = "sk-test-0123456789abcdef";
    const { run, results } = await setUp(
      [
        call("read", { path: "notes.txt" }),
        call("edit", { path: "notes.txt", edits: [{ old: "old", new: "new" }] }),
        "ok",
      ],
      {
        files: { "notes.txt": `old ${key}\n` },
        secrets: [key],
      },
    );
    const records = [];
    await run({ onRecord: (record) => records.push(record) });
    expect(results(1)[0].text).toContain("old");
    expect(JSON.stringify(records)).not.toContain(key);
  });

  test("stores twice the bytes for twice the turns", async () => {
    const bytes = async (turns) => {
      const { run } = await setUp(({ turn }) => (turn < turns ? call("look", {}) : "ok"), {
        tools: [customTool("look", "read", () => "x".repeat(2000))],
      });
      let total = 0;
      await run({ onRecord: (record) => (total += JSON.stringify(record).length) });
      return total;
    };
    expect((await bytes(80)) / (await bytes(40))).toBeCloseTo(2, 1);
  });
});

describe("typed output", () => {
  const schema = z.object({ count: z.number().max(5) });

  test("is described to the model, and parsed from the reply", async () => {
    const { run, model } = await setUp(['```json\n{"count": 3}\n```']);
    expect((await run({ output: { schema } })).output).toEqual({ count: 3 });
    expect(model.requests[0].output.properties.count).toMatchObject({ type: "number" });
  });

  test("fails on a misfit by default, and keeps the text", async () => {
    const { run } = await setUp([{ json: { count: 9 } }]);
    expect(await run({ output: { schema } })).toMatchObject({
      outcome: "failed",
      text: '{"count":9}',
      error: { kind: "output" },
    });
  });

  test("goes back with its errors when retries are allowed", async () => {
    const { run, model } = await setUp([{ json: { count: 9 } }, { json: { count: 2 } }]);
    expect((await run({ output: { schema, retries: 1 } })).output).toEqual({ count: 2 });
    expect(model.requests[1]).toMatchObject({ lastText: expect.stringMatching(/count: .*5/), toolChoice: "none" });
  });
});

describe("the budget", () => {
  const prices = { prices: { "scripted/model": { input: 100, output: 100 } } };
  const wordy = () => ({ text: "word ".repeat(700), ...call("look", {}) });
  const tools = [customTool("look", "read", () => "seen")];

  test.each([
    ["tokens", 60_000],
    ["usd", 6],
  ])("in %s holds across parallel branches and restarts, until it is raised", async (unit, limit) => {
    const { agent, workspace } = await setUp(wordy, { tools, settings: prices });
    const attempt = durable(workspace, (turn) => Promise.all(["a", "b", "c"].map((key) => turn(agent, key))));
    const first = await attempt({ limits: { [unit]: limit } });
    expect(first).toMatchObject({
      status: "paused",
      reason: "budget",
      message: expect.stringContaining("has no room for the next model call"),
    });
    expect(first.spend.charged[unit]).toBeLessThanOrEqual(limit);
    expect(first.spend.charged[unit]).toBeGreaterThan(limit * 0.8);
    expect((await attempt({ limits: { [unit]: limit } })).spend.charged).toEqual(first.spend.charged);
    const raised = await attempt({ limits: { [unit]: limit * 2 } });
    expect(raised.spend.charged[unit]).toBeGreaterThan(limit);
    expect(raised.spend.charged[unit]).toBeLessThanOrEqual(limit * 2);
  });

  test("lets a call that fits only after its sibling settles wait for that", async () => {
    const { agent, workspace } = await setUp(() => ({ text: "ok", delayMs: 5 }), { tools: [] });
    const limits = { tokens: agent.route[0].maxOutputTokens * 1.5 };
    const { status, records } = await durable(workspace, (turn) => Promise.all([turn(agent, "a"), turn(agent, "b")]))({
      limits,
    });
    expect(status).toBe("completed");
    expect(records.filter(({ kind }) => kind === "model").map(({ type }) => type)).toEqual([
      "begin",
      "end",
      "begin",
      "end",
    ]);
  });

  test("charges a call that was cut off its whole reservation", async () => {
    const controller = new AbortController();
    const hang = () => {
      controller.abort();
      return { fault: "hang" };
    };
    const { agent, workspace } = await setUp([hang, "ok"], { tools: [] });
    const attempt = durable(workspace, (turn) => turn(agent));
    const { records } = await attempt({ signal: controller.signal });
    const { reserve } = records.find(({ type }) => type === "begin").intent;
    const { spend } = await attempt();
    expect(spend.charged.tokens).toBe(reserve.tokens + spend.usage.inputTokens + spend.usage.outputTokens);
  });

  test("leaves out cache reads, and reports an unknown price as null", async () => {
    const usage = { inputTokens: 1000, cacheReadTokens: 900, outputTokens: 10 };
    const { agent, workspace } = await setUp([{ text: "ok", usage }]);
    const { spend } = await durable(workspace, (turn) => turn(agent))();
    expect([spend.charged.tokens, spend.usage.usd]).toEqual([110, null]);
  });

  test("refuses a dollar limit that it could not keep", async () => {
    const { run } = await setUp([]);
    await expect(run({ budget: { usd: 1 } })).rejects.toMatchObject({ code: "unknown_price" });
  });
});

describe.each(["anthropic", "openai-responses", "openai-chat"])("over %s", (api) => {
  async function served(script, { contextTokens, limits, files } = {}) {
    const provider = await startProvider({ script, contextTokens });
    onTestFinished(() => provider.close());
    const workspace = openWorkspace({ root: scratch(files), sandbox: "off", env: { PATH: process.env.PATH } });
    const settings = {
      providers: { mock: provider.config(api, { apiKeyEnv: "KEY" }) },
      models: { both: { model: "mock/main", fallback: ["mock/spare"] } },
      limits: { "mock/main": limits },
    };
    const pool = new ModelPool(settings, { env: { KEY: "a-key-for-tests" } });
    const agentOn = async (name) => ({
      name: "agent",
      system: "Work.",
      tools: builtInTools(workspace),
      route: await pool.route(name),
    });
    return { provider, workspace, agentOn, agent: await agentOn("mock/main") };
  }
  const thinking = (reply) => ({ reasoning: "Let me see.", ...reply });

  test("a broken stream is tried again, Retry-After is honoured, and no text is doubled", async () => {
    const faults = ["overloaded_in_stream", "cut_off", "reset", "server_error"].map((fault) => ({
      fault,
      text: "Half an answer",
    }));
    const { agent, workspace } = await served([...faults, { fault: "rate_limit", retryAfterMs: 7000 }, "The answer"]);
    const clock = fakeClock();
    const { result } = await durable(workspace, (turn) => turn(agent), clock)();
    expect(result).toMatchObject({ text: "The answer" });
    expect(clock.slept).toHaveLength(5);
    expect(clock.slept.at(-1)).toBe(7000);
  });

  test.each(["cut_off", "reset", "overloaded_in_stream"])(
    "replies that break off with %s cannot pass the budget",
    async (fault) => {
      const reply = { ...write("word ".repeat(600)), fault };
      const { agent, workspace, provider } = await served(() => reply, { limits: { maxOutputTokens: 1024 } });
      const stop = await durable(workspace, (turn) => turn({ ...agent, tools: [] }))({ limits: { tokens: 3000 } });
      expect(provider.usage.inputTokens + provider.usage.outputTokens).toBeLessThanOrEqual(3000);
      expect(stop).toMatchObject({ status: "paused", reason: "budget" });
    },
  );

  test("a fault that lasts stops the attempt, and resuming goes on inside the turn", async () => {
    const { agent, workspace } = await served([
      bash("echo once >> log"),
      ...Array(6).fill({ fault: "server_error" }),
      "ok",
    ]);
    const attempt = durable(workspace, (turn) => turn(agent));
    expect((await attempt()).status).toBe("failed");
    expect((await attempt()).result.reply).toBe("ok");
    expect(readFileSync(join(workspace.root, "log"), "utf8")).toBe("once\n");
  });

  test("an hour's outage is waited out and recorded, but only within the time budget", async () => {
    const clock = fakeClock();
    const outage = () => (clock.ms < 3_600_000 ? { fault: "overloaded" } : "ok");
    const { agent, workspace } = await served(byTurn([call("list", {}), outage]));
    const attempt = durable(workspace, (turn) => turn(agent), clock);
    expect(await attempt({ limits: { minutes: 30 } })).toMatchObject({ status: "paused", reason: "budget" });
    const { result, records } = await attempt();
    expect(result.reply).toBe("ok");
    expect(records.filter(({ type }) => type === "mark").length).toBeGreaterThan(100);
    expect(Math.max(...clock.slept)).toBeLessThanOrEqual(30_000);
  });

  test("exhausted quota moves to the fallback with a valid history, and pauses without one", async () => {
    const main = byTurn([thinking(call("list", {})), { fault: "quota" }]);
    const { agent, agentOn, workspace, provider } = await served({ main, spare: () => "from the spare" });
    const withFallback = await agentOn("both");
    expect((await durable(workspace, (turn) => turn(withFallback))()).result.reply).toBe("from the spare");
    expect(await durable(workspace, (turn) => turn(agent))()).toMatchObject({ status: "paused", reason: "quota" });
    expect(provider.rejections).toEqual([]);
  });

  test("the next request is valid after an abort at any record, even with a new system prompt", async () => {
    const script = byTurn([
      thinking({ calls: [{ name: "list", input: {} }, ...write("x", "made").calls] }),
      thinking(call("list", {})),
      "ok",
    ]);
    const { agent, workspace, provider } = await served(script);
    const total = (await durable(workspace, (turn) => turn(agent))()).records.length;
    for (let at = 1; at < total - 1; at++) {
      const controller = new AbortController();
      let [current, seen] = [agent, 0];
      const attempt = durable(workspace, (turn) => turn(current));
      await attempt({ signal: controller.signal, onRecord: () => ++seen === at && controller.abort() });
      current = { ...agent, system: "Work, in a later version." };
      expect((await attempt()).result.reply).toBe("ok");
    }
    expect(existsSync(join(workspace.root, "made"))).toBe(true);
    expect(provider.rejections).toEqual([]);
  });

  test.each([
    ["before the window is full", { contextTokens: 16_000, maxOutputTokens: 2000 }, false],
    ["once more when the provider refuses", { contextTokens: 1_000_000, maxOutputTokens: 2000 }, true],
  ])("history is compacted %s, keeping the task", async (_when, limits, refused) => {
    let calls = 0;
    const script = () => (++calls < 40 ? thinking(call("read", { path: "big.txt" })) : "ok");
    const { agent, workspace, provider } = await served(script, {
      contextTokens: 16_000,
      limits,
      files: { "big.txt": "some words here\n".repeat(200) },
    });
    expect((await durable(workspace, (turn) => turn(agent))()).result.reply).toBe("ok");
    expect(provider.rejections.length > 0).toBe(refused);
    expect(provider.requests.at(-1).messages[0].text).toContain("Go.");
    expect(JSON.stringify(provider.requests.at(-1).messages)).toContain("Earlier work was removed");
  });
});
