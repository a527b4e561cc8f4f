import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ModelPool, openWorkspace, runAgent } from "../../src/core.ts";
import { apis } from "../../src/models/settings.ts";
import { startProvider } from "../../src/testing/provider/index.ts";
import { ScriptedModel } from "../../src/testing/scripted-model.ts";
import { connectMcp } from "../../src/tools/mcp/connect.ts";
import { everythingServer as program } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";
import { callTool, connect, surroundings } from "./mcp-calls.ts";

const [KEY, TOKEN] = ["sk-provider-0123456789", "token-0123456789"];

async function serveHttp() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  // The server takes no host, and would listen on every interface.
  const loopbackOnly = `data:text/javascript,import { Server } from "node:net"; const { listen } = Server.prototype;
    Server.prototype.listen = function (port, ready) { return listen.call(this, port, "127.0.0.1", ready); };`;
  const child = spawn(process.execPath, ["--import", loopbackOnly, program, "streamableHttp"], {
    env: { PORT: String(port) },
  });
  await new Promise((resolve) => child.stderr.on("data", (text) => /listening/.test(text) && resolve()));
  child.stdout.resume();
  return { child, url: `http://127.0.0.1:${port}/mcp` };
}

let http = {};
let mcp = {};
beforeAll(async () => {
  http = await serveHttp();
  const stdio = {
    command: process.execPath,
    args: [program, "stdio"],
    env: { SERVICE_TOKEN: `\${MINE}`, MODE: `plain-\${PLACE}` },
    readTools: ["get-sum"],
  };
  const env = { ...surroundings.env, ANTHROPIC_API_KEY: KEY, MINE: TOKEN, PLACE: "somewhere", OTHER: "x" };
  mcp = await connectMcp({ stdio, http: { url: http.url, access: "read" } }, { ...surroundings, env, secrets: [KEY] });
});
afterAll(async () => {
  await mcp.close?.();
  http.child?.kill("SIGKILL");
});

describe.each(["stdio", "http"])("over %s", (server) => {
  const call = (name, input) => callTool(mcp.tools, `mcp__${server}__${name}`, input);

  test("text, structured content, images and resources become text", async () => {
    expect(await call("echo", { message: "héllo" })).toEqual({ text: "Echo: héllo", isError: false });
    expect(JSON.parse((await call("get-structured-content", { location: "Chicago" })).text)).toHaveProperty("humidity");
    expect((await call("get-tiny-image")).text).toMatch(/\n\[image: image\/png, \d+ bytes, not shown\]\n/);
    expect((await call("get-resource-links", { count: null })).text).toContain("[link to demo://");
    expect((await call("get-resource-reference", { resourceType: "Text" })).text).toMatch(/\[resource demo:.*\]\nRes/);
    expect((await call("get-resource-reference", { resourceType: "Blob" })).text).toContain("bytes, not shown]");
  });

  test("wrong arguments are the model's to correct", async () => {
    expect(await call("get-sum", { a: "one" })).toMatchObject({ isError: true, text: expect.stringMatching(/number/) });
    await expect(call("echo", ["hi"])).rejects.toThrow("must be a JSON object");
  });
});

test("a stdio server gets its own variables and no others", async () => {
  const seen = JSON.parse((await callTool(mcp.tools, "mcp__stdio__get-env")).text);
  const own = Object.entries(seen).filter(([name]) => !/^(VERA_SERVER_|__CF_)/.test(name));
  expect(Object.fromEntries(own)).toEqual({
    ...surroundings.env,
    SERVICE_TOKEN: "[redacted]",
    MODE: "plain-somewhere",
  });
});

async function resultsOf(policy, names) {
  const calls = names.map((name) => ({ name, input: { message: "hi", a: 1, b: 2 } }));
  const adapter = new ScriptedModel([{ calls }, "Done."]);
  const route = await new ModelPool({}, { env: {}, adapter }).route();
  const workspace = openWorkspace({ root: scratch() });
  await runAgent({ name: "a", system: "", tools: mcp.tools, route }, "Go.", { workspace, policy });
  const outcome = ({ text, isError }) => (!isError ? "run" : text.includes("needs approval") ? "ask" : "refuse");
  return adapter.requests[1].messages.at(-1).results.map(outcome).join(" ");
}

// The server marks `echo` read-only, which counts only where the settings say so too.
test.each([
  ["readonly", "refuse run run", "refuse run run"],
  ["ask", "ask run run", "run run run"],
  ["auto", "ask run run", "run run run"],
  ["full_access", "run run run", "run run run"],
])("under %s: %s, and when allowed: %s", async (posture, plain, allowed) => {
  const names = ["mcp__stdio__echo", "mcp__stdio__get-sum", "mcp__http__echo"];
  const allow = ["mcp__stdio__*"];
  expect(await resultsOf({ posture }, names)).toBe(plain);
  expect(await resultsOf({ posture, allow }, names)).toBe(allowed);
  expect(await resultsOf({ posture, allow, deny: ["mcp__*__echo"] }, names)).toBe("refuse run refuse");
});

test.each(apis)("the strict provider takes every tool over %s", async (api) => {
  const call = { name: "mcp__http__get-sum", input: { a: 1, b: 2 } };
  const provider = await startProvider({ script: [{ calls: [call] }, ({ lastText }) => lastText] });
  onTestFinished(provider.close);
  const route = await new ModelPool({ providers: { p: provider.config(api) } }, { env: {} }).route("p/m");
  const workspace = openWorkspace({ root: scratch() });
  const result = await runAgent({ name: "a", system: "", tools: mcp.tools, route }, "Go.", { workspace });
  expect(result.reply).toBe("The sum of 1 and 2 is 3.");
  expect(provider.requests[0].tools).toHaveLength(mcp.tools.length);
  provider.assertDone();
});

test("an HTTP server that dies fails its call before the time-out", async () => {
  const { child, url } = await serveHttp();
  onTestFinished(() => void child.kill("SIGKILL"));
  const { call } = await connect({ url });
  const long = expect(call("trigger-long-running-operation", { duration: 600, steps: 1 })).rejects;
  const failed = long.toThrow(/"s" failed: .*may have partly run/);
  await call("echo", { message: "under way" });
  child.kill("SIGKILL");
  await failed;
});
