import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { AnthropicAdapter, OpenAIAdapter, OpenAIChatAdapter } from "../../src/adapters.ts";
import { answers, ask, assistant, failureOf, KEY, readTool, user } from "../models/loopback.ts";
import { lacks, which } from "../support/needs.ts";

/** Its weights are random: it proves the protocol, and nothing about answers. */
const weights = join(process.env.VERA_TEST_DATA ?? "", "tiny.gguf");

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

const missing = lacks("llama-server") || lacks("$VERA_TEST_DATA/tiny.gguf", existsSync(weights));

describe.skipIf(missing)("llama-server", () => {
  const options = { baseUrl: "", apiKey: KEY, env: {} };
  const complete = (request, callOptions = undefined) =>
    new OpenAIChatAdapter(options).complete(ask({ maxOutputTokens: 400, ...request }), callOptions);

  beforeAll(async () => {
    const port = await freePort();
    const home = mkdtempSync(join(tmpdir(), "vera-llama-"));
    const args = `--host 127.0.0.1 --port ${port} --api-key ${KEY} --jinja --seed 1 -c 4096 -np 1 -t 1`.split(" ");
    const server = spawn(which("llama-server"), ["-m", weights, ...args], { env: { HOME: home }, stdio: "ignore" });
    options.baseUrl = `http://127.0.0.1:${port}/v1`;
    return async () => {
      if (server.kill("SIGKILL")) await once(server, "exit");
      rmSync(home, { recursive: true, force: true });
    };
  });
  beforeAll(() => vi.waitUntil(() => complete({ maxOutputTokens: 1 }).catch(() => false), 60_000));

  test("calls that follow each other at once never meet a connection that the server has closed", async () => {
    const adapter = new OpenAIChatAdapter(options);
    for (let n = 0; n < 100; n++) expect((await adapter.complete(ask({ maxOutputTokens: 1 }))).stop).toBe("max_tokens");
  });

  test("text streams, with usage, and the output limit is reported", async () => {
    let streamed = "";
    const onDelta = ({ delta }) => {
      streamed += delta;
    };
    const reply = await complete({ maxOutputTokens: 1 }, { onDelta });
    expect(reply).toMatchObject({ stop: "max_tokens", message: { text: streamed }, usage: { outputTokens: 1 } });
    expect(reply.usage.inputTokens).toBeGreaterThan(10);
  });

  test("its own tool call goes back with a result, and the prefix is cached", async () => {
    const messages = [user("Read a file.")];
    let reply = await complete({ messages, tools: [readTool] });
    for (let n = 0; n < 40 && reply.stop !== "tool_calls"; n++) {
      messages[0] = user(`Read file ${n}.`);
      reply = await complete({ messages, tools: [readTool] });
    }
    expect(reply.message.calls[0]).toMatchObject({ name: "read", input: { path: expect.any(String) } });
    const next = await complete({
      messages: [...messages, reply.message, answers(reply.message)],
      tools: [readTool],
    });
    expect(next.usage.cacheReadTokens).toBeGreaterThan(100);
  });

  test("untidy history from another provider is accepted", async () => {
    const cut = assistant(" ", [{ id: "functions.read:0", name: "read", input: null, rawInput: '{"pa' }]);
    const messages = [user("a"), user("b"), assistant(""), user("c"), cut, answers(cut, ""), user("d")];
    expect((await complete({ messages, tools: [readTool], effort: "low" })).usage.outputTokens).toBeGreaterThan(0);
  });

  test.each([{}, { tools: [readTool], toolChoice: "none" }])("a schema is enforced, given %j", async (request) => {
    const Verdict = z.object({
      met: z.boolean(),
      score: z.int().min(1).max(5),
      risk: z.enum(["low", "high"]).optional(),
    });
    const { message } = await complete({ ...request, output: z.toJSONSchema(Verdict) });
    expect(Verdict.safeParse(JSON.parse(message.text)).error).toBeUndefined();
  });

  test("an overflow and a wrong key are recognised", async () => {
    expect((await failureOf(complete({ messages: [user("word ".repeat(5000))] }))).kind).toBe("overflow");
    expect((await failureOf(new OpenAIChatAdapter({ ...options, apiKey: "wrong" }).complete(ask()))).kind).toBe("auth");
  });

  test.each([AnthropicAdapter, OpenAIAdapter])("its other protocols work: %o", async (Adapter) => {
    const { message, usage } = await new Adapter(options).complete(ask({ maxOutputTokens: 400 }));
    expect(message.text).not.toBe("");
    expect(usage.outputTokens).toBeGreaterThan(0);
  });
});
