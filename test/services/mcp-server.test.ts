import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { done, shell, workflowFiles } from "../support/chimera.ts";
import { builtCommand, cli } from "../support/cli.ts";
import { bash, check, files, goal, write } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

/** A command that goes on until the test makes the file `go`. */
const untilGo = "touch began; while [ ! -e go ]; do sleep 0.05; done";
const workflows = workflowFiles({
  ship: {
    visible: true,
    description: "Ship it",
    steps: {
      gate: { type: "approval", message: "Ship now?", next: "send" },
      send: shell("echo sent > sent.txt", { next: "end" }),
      end: { ...done, output: "shipped" },
    },
  },
  slow: { visible: true, steps: { wait: shell(untilGo, { repeatable: true, next: "end" }), end: done } },
  secret: { visible: false, steps: { end: done } },
});
const soon = (look) => vi.waitFor(look, { timeout: 20_000, interval: 50 });

async function project(script = {}, config = {}) {
  const cwd = scratch({ ...files, ...workflows, ".gitignore": "began\ngo\n" });
  const world = await cli(script, { cwd, config });
  // This also ends any run that a failed test has left in a process of its own.
  onTestFinished(async () => void (await world.vera("cancel", "all")));
  async function connect(flags = [], options = {}) {
    const [command, ...args] = [...builtCommand, "mcp", ...flags];
    const transport = new StdioClientTransport({ command, args, cwd, env: world.env });
    const client = new Client({ name: "test", version: "1" }, options);
    const errors = [];
    client.onerror = (error) => errors.push(error);
    const closed = new Promise((resolve) => {
      client.onclose = resolve;
    });
    await client.connect(transport);
    onTestFinished(() => client.close());
    const call = async (name, input = {}, more = {}) => {
      const { content, structuredContent, isError } = await client.callTool({ name, arguments: input }, more);
      return { ...structuredContent, text: content[0].text, isError };
    };
    return { client, call, errors, closed, pid: transport.pid };
  }
  const began = () => soon(() => expect(existsSync(join(cwd, "began"))).toBe(true));
  return { ...world, connect, began, go: () => writeFileSync(join(cwd, "go"), "") };
}

describe("a goal", () => {
  test.each([
    ["2026-07-28", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
    ["2025-11-25", { versionNegotiation: { mode: "legacy" } }],
  ])("runs to its end with progress, under protocol %s", async (version, options) => {
    const world = await project({ worker: byTurn([write("right\n"), bash(untilGo), "Fixed it."]) });
    const { client, call, errors } = await world.connect([], options);
    expect(client.getNegotiatedProtocolVersion()).toBe(version);
    const news = [];
    const onprogress = (note) => news.push(note) && /write answer/.test(note.message) && world.go();
    const run = await call("goal", { goal, checks: [check] }, { onprogress });

    expect(run).toMatchObject({ status: "completed", verifiedBy: "checks", changed: ["answer.txt"], isError: false });
    expect(run.text).toContain(`Run ${run.runId} · ${goal} · completed, verified by checks`);
    expect(news.map(({ progress }) => progress)).toEqual(news.map((_, at) => at + 1));
    expect(news.map(({ message }) => message)).toEqual(expect.arrayContaining(["Planning", "Step fix"]));
    expect(await world.latest()).toMatchObject({ runId: run.runId, host: "cli", status: "completed" });
    expect(errors).toEqual([]);
  });

  test("its checks are added to the config's, and only they go through the gate", async () => {
    const world = await project({}, { checks: ["touch given"] });
    const { call } = await world.connect(["--posture", "ask"]);
    const run = await call("goal", { goal, checks: ["touch proposed"] });
    expect(run).toMatchObject({ status: "waiting", waits: [{ summary: "check: touch proposed" }] });
    expect(run.text).toContain(`vera approve ${run.runId} ${run.waits[0].id}`);

    const again = await call("goal", { resumeRunId: run.runId });
    expect(again).toMatchObject({ status: "waiting", waits: run.waits, notes: [] });
    expect(["given", "proposed"].map((name) => existsSync(join(world.cwd, name)))).toEqual([true, false]);
  });

  test("a model's resume gives no new budget", async () => {
    const world = await project();
    const { runId, ...run } = await (await world.connect(["--budget-tokens", "100"])).call("goal", { goal });
    expect(run).toMatchObject({ reason: "budget", next: expect.stringContaining(`${runId} --budget-tokens <more>`) });
    const richer = await world.connect(["--budget-tokens", "1000000"]);
    expect(await richer.call("goal", { resumeRunId: runId })).toMatchObject({ status: "paused", reason: "budget" });
  });
});

test("a workflow parks on an approval, and is followed on after `vera approve`", async () => {
  const world = await project();
  const { call } = await world.connect();
  const { runId, waits, ...run } = await call("chimera", { name: "ship" });
  expect(run).toMatchObject({ status: "waiting", isError: false });
  expect(run.text.split(`vera approve ${runId} ${waits[0].id}`)).toHaveLength(2);
  expect(await call("chimera", { resumeRunId: runId })).toMatchObject({ status: "waiting" });

  const following = call("follow", { runId });
  expect((await world.vera("approve", runId, waits[0].id)).code).toBe(0);
  expect(await following).toMatchObject({ status: "completed", output: "shipped" });
  expect(world.read("sent.txt")).toBe("sent\n");
});

test("waiting is bounded, a cancelled request ends no run, and runs queue", async () => {
  const world = await project({}, { background: { concurrency: 1 } });
  const { call } = await world.connect();
  const request = new AbortController();
  const first = call("chimera", { name: "slow" }, { signal: request.signal });
  await world.began();
  request.abort();
  await expect(first).rejects.toThrow();
  const [{ runId }] = (await call("chimera_status")).runs;
  expect(await call("follow", { runId, waitSeconds: 0.3 })).toMatchObject({ status: "running", isError: false });

  const second = await call("goal", { goal, background: true });
  expect(second.status).toBe("queued");
  expect((await call("chimera_cancel", { runId })).runs).toMatchObject([{ runId, status: "cancelled" }]);
  expect(await call("follow", { runId })).toMatchObject({ status: "cancelled", isError: true });
  expect(await call("follow", { runId: second.runId })).toMatchObject({ status: "completed" });
});

test("a model reaches no setting, no hidden workflow, and no run of the person's", async () => {
  const world = await project();
  const { client, call } = await world.connect();
  const { tools } = await client.listTools();
  expect(tools.map(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties)].join(" "))).toEqual([
    "goal goal checks background resumeRunId",
    "follow runId waitSeconds",
    "chimera name inputs background resumeRunId",
    "chimera_status runId",
    "chimera_cancel runId",
  ]);
  expect(tools[2].description).toContain("ship: Ship it");
  expect(JSON.stringify(tools)).not.toContain("secret");

  const refusal = async (tool, input) => {
    const { isError, text } = await call(tool, input);
    return isError && text;
  };
  for (const key of ["posture", "sandbox", "budget", "unprotect", "model", "cwd", "approved", "worktree"]) {
    expect(await refusal("goal", { goal, [key]: "off" })).toContain(`Unrecognized key: "${key}"`);
    expect(await refusal("chimera", { name: "ship", [key]: "off" })).toContain(`Unrecognized key: "${key}"`);
  }
  for (const name of ["secret", ".pi/chimeras/ship.yaml"])
    expect(await refusal("chimera", { name })).toContain("There is no workflow named");
  expect(await refusal("goal", { goal: null })).toContain('Give "goal"');
  expect(await refusal("follow", { runId: "none", waitSeconds: 600 })).toContain("waitSeconds");
  await expect(call("approve")).rejects.toThrow('There is no tool "approve"');
  expect(await world.latest()).toBeUndefined();

  const { runId } = (await world.vera("workflow", "run", "ship", "--json")).json;
  for (const tool of ["follow", "chimera_status", "chimera_cancel"])
    expect(await refusal(tool, { runId })).toContain("has no run");
  for (const tool of ["goal", "chimera"]) expect(await refusal(tool, { resumeRunId: runId })).toContain("has no run");
  expect((await call("chimera_cancel", { runId: "all" })).runs).toEqual([]);
  expect((await call("chimera_status")).runs).toEqual([]);
  expect(await world.latest()).toMatchObject({ runId, status: "waiting" });
});

test.each([
  ["closes the pipe", ({ client }) => client.close()],
  ["sends SIGTERM", ({ pid, closed }) => process.kill(pid, "SIGTERM") && closed],
])("running and queued runs go on after the client %s", async (_, leave) => {
  const world = await project({}, { background: { concurrency: 1 } });
  const server = await world.connect();
  const runs = [await server.call("chimera", { name: "slow", background: true })];
  runs.push(await server.call("goal", { goal, checks: [check], background: true }));
  await world.began();
  await leave(server);
  world.go();

  const { call } = await world.connect();
  for (const { runId } of runs)
    await soon(async () => expect((await call("follow", { runId })).status).toBe("completed"));
  expect(world.read()).toBe("right\n");
});

test("a run that a person is pausing does not go on after the client has left", async () => {
  const world = await project();
  const { call, client, closed } = await world.connect();
  const { runId } = await call("chimera", { name: "slow", background: true });
  await world.began();
  const pausing = world.vera("pause", runId);
  await soon(async () => expect((await world.latest()).waits).toMatchObject([{ type: "pause" }]));
  await Promise.all([client.close(), closed, pausing]);
  expect((await world.latest()).status).toBe("interrupted");
});

test.each(["2025-03-26", "2025-06-18"])("standard output is all protocol, for a client of %s", async (version) => {
  const { cwd, env } = await project();
  const child = spawn(builtCommand[0], [builtCommand[1], "mcp"], { cwd, env });
  onTestFinished(() => void child.kill("SIGKILL"));
  const closed = once(child, "close");
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "test", version: "1" };
  send({ id: 1, method: "initialize", params: { protocolVersion: version, capabilities: {}, clientInfo } });
  send({ method: "notifications/initialized" });
  child.stdin.write("not JSON\n");
  send({ id: 2, method: "tools/call", params: { name: "goal", arguments: { goal } } });
  const messages = [];
  for await (const line of createInterface(child.stdout)) if (messages.push(JSON.parse(line)) === 2) child.stdin.end();

  expect(messages).toMatchObject([
    { id: 1, result: { protocolVersion: version } },
    { id: 2, result: { content: [{ text: expect.stringContaining("completed") }] } },
  ]);
  expect((await closed)[0]).toBe(0);
});
