import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { UsageError } from "../../src/base/errors.ts";
import { connectMcp } from "../../src/tools/mcp/connect.ts";
import { portableSchema } from "../../src/tools/mcp/input-schema.ts";
import { portableName } from "../../src/tools/mcp/tool-names.ts";
import { scratch } from "../support/scratch.ts";
import { awkward, connect, surroundings } from "./mcp-calls.ts";

const TOKEN = "token-0123456789";
const env = { ...surroundings.env, MINE: TOKEN };
const script = (line, more = {}) => ({ command: "sh", args: ["-c", line], ...more });
const failureOf = (servers, options = {}) =>
  connectMcp(servers, { ...surroundings, env, ...options }).then(
    ({ close }) => close(),
    (error) => error,
  );

/** A process that nobody has reaped yet has no command line. */
function alive(pid) {
  try {
    return readFileSync(`/proc/${pid}/cmdline`).length > 0;
  } catch {
    return false;
  }
}
const onLinux = test.runIf(process.platform === "linux");

test("every page is listed in one order, and each name leads to its own tool", async () => {
  const names = ["z", "a.b", "a_b", "a/b", "c.d", `${"long".repeat(20)}1`, `${"long".repeat(20)}2`];
  const task = { name: "task", execution: { taskSupport: "required" } };
  const [one, other] = await Promise.all([connect(awkward([...names, task])), connect(awkward(names.toReversed()))]);
  const given = one.tools.map(({ name }) => name.slice("mcp__s__".length));
  expect(other.tools.map(({ name }) => name)).toEqual(one.tools.map(({ name }) => name));
  expect(given).toEqual(expect.arrayContaining(["z", "a_b", "c_d"]));
  const reached = await Promise.all(given.map(async (name) => JSON.parse((await one.call(name)).text).name));
  expect(reached.sort()).toEqual(names.sort());
});

test("names are portable and distinct", async () => {
  const name = fc.tuple(fc.constantFrom("", "x".repeat(55)), fc.string({ unit: fc.constantFrom(..."a_./é😀") }));
  const property = fc.property(fc.uniqueArray(name.map((parts) => parts.join(""))), (all) => {
    const names = all.map((tool) => portableName("s", tool, all));
    return new Set(names).size === all.length && names.every((name) => /^mcp__s__[\w-]{0,56}$/.test(name));
  });
  await fc.assert(property, { seed: 1 });
});

test("schemas lose what providers refuse, and say it in words", () => {
  const schema = portableSchema({
    $schema: "http://json-schema.org/draft-04/schema#",
    type: "object",
    anyOf: [{ required: ["list"] }],
    not: { required: ["never"] },
    required: ["list", "$filter"],
    properties: {
      list: { type: "array", required: true },
      pair: { type: "array", items: [{ type: "string" }] },
      required: { type: "number", minimum: 0, exclusiveMinimum: true },
      $filter: { type: "string" },
    },
  });
  expect(schema).toEqual({
    type: "object",
    description: expect.stringMatching(/anyOf.*never.*\$filter/),
    required: ["list"],
    additionalProperties: true,
    properties: {
      list: { type: "array", items: {} },
      pair: { type: "array", prefixItems: [{ type: "string" }], items: {} },
      required: { type: "number", minimum: 0, exclusiveMinimum: 0 },
    },
  });
});

test("results are bounded text, and a preview is whole", async () => {
  const { tools, call } = await connect(awkward(["reply"]));
  const reply = (result) => call("reply", { result });
  const text = "x".repeat(100_000);
  expect((await reply({ content: [{ type: "text", text }] })).text.length).toBeLessThan(30_100);
  const content = [{ type: "audio", mimeType: "audio/wav", data: "AAAA" }];
  expect(await reply({ content, structuredContent: { a: 1 }, isError: true })).toEqual({
    text: '[audio: audio/wav, 3 bytes, not shown]\n{"a":1}',
    isError: true,
  });
  expect(tools[0].open({ text }).prepare().preview()).toBe(
    `Server: s\nTool: reply\nArguments: {\n  "text": "${text}"\n}`,
  );
});

test("a time-out and an abort cancel the call, and leave the server usable", async () => {
  const { call } = await connect(awkward(["hang", "cancelled"], { timeoutSeconds: 0.5 }));
  const timedOut = expect(call("hang")).rejects.toThrow("did not answer in 0.5 s. It may have partly run.");
  const stop = new AbortController();
  const aborted = expect(call("hang", {}, stop.signal)).rejects.toBe("enough");
  await call("cancelled");
  stop.abort("enough");
  await Promise.all([timedOut, aborted]);
  expect((await call("cancelled")).text).toBe("[true,true]");
});

test("a server that dies in a call is reported with its last words, and is not called again", async () => {
  const { call } = await connect(awkward(["die"], { env: { PLACE: `\${MINE}` } }), { env });
  await expect(call("die")).rejects.toThrow(/exited with code 3.*partly run.*lost \[redacted\]$/s);
  await expect(call("die")).rejects.toThrow("has stopped, so the call was not made");
});

test("a message past the limit ends the server", async () => {
  await expect((await connect(awkward(["flood"]))).call("flood")).rejects.toThrow("more than 32 MB");
});

test.each([
  [{ s: { command: "no-such-program" } }, /"s" could not start: "no-such-program" was not found/],
  [{ s: script('echo "bad $T" >&2; exit 2', { env: { T: `\${MINE}` } }) }, /exited with code 2.*bad \[redacted\]$/s],
  [{ s: script("cat >/dev/null", { startTimeoutSeconds: 0.05 }) }, /did not answer in 0.05 s/],
  [{ s: script("true", { env: { T: `\${UNSET}` } }) }, /mcpServers.s.env.T uses UNSET, which is not set/],
  [{ a__b: script("true") }, /"a__b" must be at most 32/],
])("%j cannot start", async (servers, message) => {
  const error = await failureOf(servers);
  expect(error).toBeInstanceOf(UsageError);
  expect(error.message).toMatch(message);
});

test("an HTTP server is sent its token, which no error repeats", async () => {
  const seen = new Set();
  const server = createServer(({ headers }, response) => {
    seen.add(headers.authorization);
    response.writeHead(400, { connection: "close" }).end(`Unknown: ${headers.authorization}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const web = { url: `http://127.0.0.1:${server.address().port}/mcp`, headers: { Authorization: `Bearer \${MINE}` } };
  expect((await failureOf({ web })).message).toMatch(/"web" could not start: HTTP 400.*Bearer \[redacted\]/);
  expect([...seen]).toEqual([`Bearer ${TOKEN}`]);
  const { message } = await failureOf({ web }, { env: { MINE: `${TOKEN}\nsecond line` } });
  expect([message.includes('"web" could not start'), message.includes(TOKEN)]).toEqual([true, false]);
  await once(server.close(), "close");
  expect((await failureOf({ web })).message).toContain("ECONNREFUSED");
});

onLinux.each(["another's failure", "an abort"])("%s ends a server that is still starting", async (cause) => {
  const cwd = scratch();
  const stop = new AbortController();
  const slow = script("echo $$ >new; mv new pid; cat >/dev/null");
  const broken = script("until [ -e pid ]; do sleep 0.01; done; exit 1");
  const failure = failureOf(cause === "an abort" ? { slow } : { slow, broken }, { cwd, signal: stop.signal });
  await expect.poll(() => existsSync(join(cwd, "pid")), { timeout: 10_000 }).toBe(true);
  if (cause === "an abort") stop.abort(new Error("enough"));
  expect((await failure).message).toMatch(cause === "an abort" ? /^enough$/ : /"broken" could not start/);
  expect(alive(Number(readFileSync(join(cwd, "pid"), "utf8")))).toBe(false);
});

onLinux.each(["close", "kill -9"])("no process of a stubborn server outlives %s", async (ending) => {
  const program = `
    import { connectMcp } from ${JSON.stringify(new URL("../../src/tools/mcp/connect.ts", import.meta.url))};
    const mcp = await connectMcp(${JSON.stringify({ s: awkward(["linger"]) })}, ${JSON.stringify(surroundings)});
    console.log((await mcp.tools[0].open({}).prepare().run({ signal: new AbortController().signal })).text);
    process.stdin.on("end", mcp.close).resume();`;
  const vera = spawn(process.execPath, ["--input-type=module", "-e", program], { env: {} });
  onTestFinished(() => void vera.kill("SIGKILL"));
  const pids = JSON.parse(await once(vera.stdout, "data"));
  expect(pids.filter(alive)).toHaveLength(3);
  if (ending === "close") vera.stdin.end();
  else vera.kill("SIGKILL");
  expect(await once(vera, "exit")).toEqual(ending === "close" ? [0, null] : [null, "SIGKILL"]);
  await expect.poll(() => pids.filter(alive), { timeout: 10_000 }).toEqual([]);
});
