import { describe, expect, test } from "vitest";
import {
  adapters,
  answers,
  ask,
  chatEvents,
  claudeEvents,
  claudeText,
  connect,
  failureOf,
  gptEvents,
  gptMessage,
  openStream,
  replyTo,
  saying,
  sse,
  streaming,
  user,
} from "./loopback.ts";

/** Gets a reply, stores and reloads it, and returns it with the body of the request that sends it back. */
async function roundTrip(api, events, request = {}) {
  const { adapter, requests } = await connect(api, streaming(events));
  const reply = await adapter.complete(ask(request));
  const message = JSON.parse(JSON.stringify(reply.message));
  await adapter.complete(ask({ ...request, messages: [user("Hello"), message, answers(message), user("Go on")] }));
  return { reply, sent: requests[1].body };
}

describe.each(Object.keys(adapters))("%s", (api) => {
  test("text survives being sent byte by byte, among comments and unknown events", async () => {
    const body = Buffer.from(`: wait\r\n\r\n${sse([{ type: "novelty" }, ...saying[api]("né 日本 🙂")])}`);
    const { adapter } = await connect(api, (response) => {
      openStream(response);
      for (const byte of body) response.write(Buffer.of(byte));
      response.end();
    });
    const deltas = [];
    const reply = await adapter.complete(ask(), { onDelta: (delta) => deltas.push(delta) });
    expect(reply.message).toEqual({ role: "assistant", text: "né 日本 🙂", calls: [] });
    expect(reply.usage).toEqual({ inputTokens: 7, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 3 });
    expect(deltas).toEqual([{ type: "text", delta: "né 日本 🙂" }]);
  });

  test("a stream that ends anywhere before its last byte is a transient failure", async () => {
    const body = sse(saying[api]("Hi"));
    let length = 0;
    const { adapter } = await connect(api, (response) => openStream(response).end(body.slice(0, length)));
    for (length = body.length - 1; length >= 0; length -= 7) {
      expect((await failureOf(adapter.complete(ask()))).kind).toBe("transient");
    }
  });
});

describe("Anthropic", () => {
  const thinking = (text, signature) => [
    { type: "thinking", thinking: "", signature: "" },
    { type: "thinking_delta", thinking: text },
    { type: "signature_delta", signature },
  ];
  const call = (id, partial_json) => [
    { type: "tool_use", id, name: "write", input: {} },
    { type: "input_json_delta", partial_json },
  ];

  test("every thinking block goes back in its place, and text and input are stored once", async () => {
    const redacted = { type: "redacted_thinking", data: "opaque" };
    const blocks = [thinking("", "s1"), claudeText(""), claudeText("Writing."), call("a", '{"content":"LARGE"}')];
    const events = claudeEvents("tool_use", ...blocks, [redacted], thinking("Next", "s2"), call("b", ""));
    const { reply, sent } = await roundTrip("anthropic", events);
    expect(reply).toMatchObject({ stop: "tool_calls", reasoning: "Next" });
    expect(JSON.stringify(reply.message.native)).not.toMatch(/LARGE|Writing/);
    expect(sent.messages[1].content).toEqual([
      { type: "thinking", thinking: "", signature: "s1" },
      { type: "text", text: "Writing." },
      { type: "tool_use", id: "a", name: "write", input: { content: "LARGE" } },
      redacted,
      { type: "thinking", thinking: "Next", signature: "s2" },
      { type: "tool_use", id: "b", name: "write", input: {} },
    ]);
  });

  test("thinking that was cut off before its signature is not sent back", async () => {
    const { sent } = await roundTrip("anthropic", claudeEvents("max_tokens", thinking("Hm", "")));
    expect(sent.messages.map(({ role }) => role)).toEqual(["user", "user"]);
  });

  test("a message never ends with thinking", async () => {
    const { sent } = await roundTrip("anthropic", claudeEvents("end_turn", thinking("Hm", "s")));
    expect(sent.messages[1].content.map(({ type }) => type)).toEqual(["thinking", "text"]);
  });

  test.each([
    ["stop_sequence", "end"],
    ["pause_turn", "continue"],
    ["model_context_window_exceeded", "max_tokens"],
  ])("%s means %s", async (reason, stop) => {
    expect(await replyTo("anthropic", claudeEvents(reason, claudeText("x")))).toMatchObject({
      stop,
      stopReason: reason,
    });
  });

  test("a call cut off before its arguments has no input", async () => {
    const { message, stop } = await replyTo("anthropic", claudeEvents("max_tokens", call("a", "")));
    expect([stop, message.calls[0].input]).toEqual(["max_tokens", null]);
  });

  test("a refusal discards what came before it", async () => {
    const reply = await replyTo("anthropic", claudeEvents("refusal", claudeText("Sure"), call("a", "{}")));
    expect(reply).toMatchObject({ stop: "refusal", message: { text: "", calls: [] } });
  });

  test.each([
    ["schema_enforcement_failed", "transient"],
    ["novel_reason", "protocol"],
  ])("%s is a %s failure that keeps its usage", async (reason, kind) => {
    const error = await failureOf(replyTo("anthropic", claudeEvents(reason, call("a", "{}"))));
    expect(error).toMatchObject({ kind, usage: { inputTokens: 7, outputTokens: 3 } });
  });
});

describe("Responses", () => {
  const api = "openai-responses";
  const reasoning = { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "sealed" };
  const call = (id, text) => ({ type: "function_call", id: `fc_${id}`, call_id: id, name: "write", arguments: text });

  test("items go back as they came, and text and arguments are stored once", async () => {
    const items = [
      reasoning,
      gptMessage("Writing.", "commentary"),
      call("a", '{"c":"LARGE"}'),
      call("b", '{ "c": 1 }'),
    ];
    const { reply, sent } = await roundTrip(api, gptEvents(...items));
    expect(JSON.stringify(reply.message.native)).not.toMatch(/LARGE|Writing/);
    expect(sent.input.slice(1, 5)).toEqual(items);
  });

  test("commentary is not the answer", async () => {
    const commentary = gptMessage("Looking.", "commentary");
    const reply = await replyTo(api, gptEvents(commentary, gptMessage("42", "final_answer")));
    expect([reply.stop, reply.message.text]).toEqual(["end", "42"]);
    expect((await replyTo(api, gptEvents(commentary))).stop).toBe("continue");
  });

  test("reasoning with nothing after it, or with no content, is not sent back", async () => {
    expect(JSON.stringify((await roundTrip(api, gptEvents(reasoning))).sent)).not.toContain("rs_1");
    const { sent } = await roundTrip(api, gptEvents({ ...reasoning, encrypted_content: null }, call("a", "{}")));
    expect(JSON.stringify(sent)).not.toMatch(/rs_1|fc_a/);
  });

  test("the caller gets a reply without the strict dialect's nulls, and the model gets its own words back", async () => {
    const output = { type: "object", properties: { note: { type: "string" } } };
    const { reply, sent } = await roundTrip(api, gptEvents(reasoning, gptMessage('{"note":null}')), { output });
    expect(reply.message.text).toBe("{}");
    expect(sent.input[2].content[0].text).toBe('{"note":null}');
  });

  test.each([
    ["content_filter", "refusal"],
    ["reasoning_deadline_exceeded", "max_tokens"],
    ["novel_reason", "protocol"],
  ])("incomplete for %s gives %s, so no call runs", async (reason, outcome) => {
    const ending = { type: "response.incomplete", response: { incomplete_details: { reason } } };
    const result = await replyTo(api, [gptEvents(call("a", "{}"))[0], ending]).catch((error) => error);
    expect(result.stop ?? result.kind).toBe(outcome);
  });
});

describe("Chat Completions", () => {
  const api = "openai-chat";
  const fragment = (fields, name, text) => ({ tool_calls: [{ ...fields, function: { name, arguments: text } }] });

  test.each([
    ["interleaved by index", [{ index: 0, id: "a" }, { index: 1, id: "b" }, { index: 0 }, { index: 1 }]],
    ["with ids and no index", [{ id: "a" }, { id: "b" }, { id: "a" }, { id: "b" }]],
    ["with one index for all", [{ index: 0, id: "a" }, { index: 0, id: "b" }, { index: 0, id: "a" }, { index: 0 }]],
  ])("fragments are joined: %s", async (_, [a, b, moreA, moreB]) => {
    const starts = [fragment(a, "x", '{"n":'), fragment(b, "y", '{"n":')];
    const reply = await replyTo(
      api,
      chatEvents("stop", ...starts, fragment(moreA, "", "1}"), fragment(moreB, "", "2}")),
    );
    expect(reply.stop).toBe("tool_calls");
    expect(reply.message.calls).toEqual([
      { id: "a", name: "x", input: { n: 1 } },
      { id: "b", name: "y", input: { n: 2 } },
    ]);
  });

  test("calls with neither index nor id are told apart and given ids", async () => {
    const { message } = await replyTo(api, chatEvents("stop", fragment({}, "x", "{}"), fragment({}, "x", "")));
    expect(new Set(message.calls.map(({ id }) => id)).size).toBe(2);
  });

  test("broken arguments are kept as text, never repaired, and never sent back", async () => {
    const { reply, sent } = await roundTrip(api, chatEvents("tool_calls", fragment({ id: "a" }, "x", '{"n":1')));
    expect(reply.message.calls).toEqual([{ id: "a", name: "x", input: null, rawInput: '{"n":1' }]);
    expect(sent.messages[2].tool_calls[0].function.arguments).toBe("{}");
  });

  test("reasoning details are merged, and go back in order", async () => {
    const text = (fields) => ({ type: "reasoning.text", index: 0, ...fields });
    const sealed = { type: "reasoning.encrypted", index: 0, data: "x" };
    const details = [text({ text: "a", signature: "" }), text({ text: "b" }), text({ signature: "s" }), sealed, sealed];
    const deltas = details.map((detail) => ({ reasoning: detail.text, reasoning_details: [detail] }));
    const { sent } = await roundTrip(api, chatEvents("stop", ...deltas, { content: "Hi" }));
    const reasoning_details = [text({ text: "ab", signature: "s" }), sealed, sealed];
    expect(sent.messages[2]).toEqual({ role: "assistant", content: "Hi", reasoning_details });
  });

  test("thinking that is counted only in the total is output", async () => {
    const usage = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 115 };
    const reply = await replyTo(api, [{ choices: [{ finish_reason: "stop" }], usage }, "[DONE]"]);
    expect(reply.usage.outputTokens).toBe(105);
  });

  test.each([
    ["tool_calls", "end"],
    ["length", "max_tokens"],
    ["content_filter", "refusal"],
    [null, "transient"],
    ["error", "transient"],
    ["insufficient_system_resource", "unavailable"],
    ["novel_reason", "protocol"],
  ])("finishing with %s and no calls gives %s", async (reason, outcome) => {
    const result = await replyTo(api, chatEvents(reason, { content: "x" })).catch((error) => error);
    expect(result.stop ?? result.kind).toBe(outcome);
  });
});
