import { LLMock } from "@copilotkit/aimock";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { adapters, answers, ask, failureOf, KEY, readTool, user } from "./loopback.ts";

const mock = new LLMock({ port: 0, host: "127.0.0.1", chunkSize: 3 });
mock.onToolResult("call_1", { content: "It says hello." });
mock.onMessage("Read it", { toolCalls: [{ id: "call_1", name: "read", arguments: '{"path":"a.txt"}' }] });
beforeAll(() => mock.start());
afterAll(() => mock.stop());

describe.each(Object.entries(adapters))("%s against aimock", (_, Adapter) => {
  const adapter = () => new Adapter({ apiKey: KEY, baseUrl: `${mock.url}/v1`, env: {} });

  test("a call, its result and a streamed answer", async () => {
    const messages = [user("Read it")];
    const { message, stop } = await adapter().complete(ask({ messages, tools: [readTool] }));
    expect([stop, message.calls]).toEqual(["tool_calls", [{ id: "call_1", name: "read", input: { path: "a.txt" } }]]);

    const deltas = [];
    const request = ask({ messages: [...messages, message, answers(message, "hello")], tools: [readTool] });
    const reply = await adapter().complete(request, { onDelta: ({ delta }) => deltas.push(delta) });
    expect([reply.stop, reply.message.text, deltas.join("")]).toEqual(["end", "It says hello.", "It says hello."]);
    expect(deltas.length).toBeGreaterThan(1);
  });

  test("a rate limit", async () => {
    mock.nextRequestError(429, { message: "Slow down." });
    expect(await failureOf(adapter().complete(ask()))).toMatchObject({ kind: "unavailable", status: 429 });
  });
});
