import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { assistant, eventsOf, minimal, object, serve, text, user } from "./wire.ts";

const script = byTurn([{ reasoning: "Look first.", text: "Reading.", calls: [{ name: "read" }] }, "Done"]);
const refused = (message, status = 400) => ({ status, error: { message: expect.stringContaining(message) } });

/** The first turn comes from one provider and is replayed to another, as after a restart. */
async function firstTurn(api, body, options) {
  const first = await (await serve(script, options)).post(api, body);
  const { post } = await serve(script, options);
  return { first, replay: (fields, headers) => post(api, { ...body, ...fields }, headers) };
}

describe("Anthropic thinking", () => {
  async function start(model = "claude-sonnet-5-6") {
    const { first, replay } = await firstTurn("anthropic", { ...minimal.anthropic, model, system: "A" });
    const result = user([{ type: "tool_result", tool_use_id: first.content[2].id }]);
    const messages = (content = first.content, prompt = "Hi") => [user(prompt), assistant(content), result];
    return {
      blocks: first.content,
      messages,
      replay: (fields, ...rest) => replay({ messages: messages(), ...fields }, ...rest),
    };
  }

  test("is hidden by default, and must come back unaltered and in order, or not at all", async () => {
    const { blocks, messages, replay } = await start();
    const [thinking, ...rest] = blocks;
    const sending = (...content) => replay({ messages: messages(content) });
    expect(thinking.thinking).toBe("");
    expect(await sending(...blocks)).toMatchObject({ status: 200 });
    expect(await sending(...rest)).toMatchObject({ status: 200 });
    expect(await sending({ ...thinking, thinking: "x" }, ...rest)).toMatchObject(refused("Invalid `signature`"));
    expect(await sending({ type: "redacted_thinking", data: "x" }, ...rest)).toMatchObject(refused("Invalid"));
    expect(await sending(rest[0], thinking, rest[1])).toMatchObject(refused("reordered"));
    const marked = { ...thinking, cache_control: { type: "ephemeral" } };
    expect(await sending(marked, ...rest)).toMatchObject(refused("cache_control"));
  });

  test("is bound to the system prompt, the tools and earlier messages, and to nothing else", async () => {
    const { blocks, messages, replay } = await start();
    const tools = [{ name: "read", input_schema: object() }];
    for (const change of [{ system: "B" }, { tools }, { messages: messages(blocks, "Ho") }]) {
      expect(await replay(change)).toMatchObject(refused("bound to a different conversation"));
    }
    const system = [text("A", { cache_control: { type: "ephemeral" } })];
    const harmless = { system, tool_choice: { type: "none" }, output_config: { effort: "low" } };
    expect(await replay(harmless)).toMatchObject({ status: 200 });
    expect(await (await start("claude-opus-5")).replay({ system: "B" })).toMatchObject({ status: 200 });
  });

  test("is dropped instead, under the beta", async () => {
    const { replay } = await start();
    const thinking = { type: "adaptive", block_binding: { prefix_mismatch_behavior: "drop_block" } };
    expect(await replay({ system: "B", thinking })).toMatchObject(refused("requires the beta"));
    const reply = await replay({ system: "B", thinking }, { "anthropic-beta": "thinking-binding-controls-2026-08-01" });
    expect(reply.input_transformations).toMatchObject([{ type: "thinking_dropped", path: "messages.1.content.0" }]);
  });
});

describe("Responses reasoning", () => {
  const api = "openai-responses";
  const outputFor = ({ call_id }) => ({ type: "function_call_output", call_id, output: "x" });

  test("needs its encrypted content and its following item, and they need it", async () => {
    const { first, replay } = await firstTurn(api, minimal[api]);
    const [reasoning, message, call] = first.output;
    const sending = (...items) => replay({ input: [user("Hi"), ...items, outputFor(call)] });
    const encrypted = (encrypted_content) => sending({ ...reasoning, encrypted_content }, message, call);
    expect(await encrypted(reasoning.encrypted_content)).toMatchObject({ status: 200 });
    expect(await encrypted(undefined)).toMatchObject(refused("not found", 404));
    expect(await encrypted(reasoning.encrypted_content.slice(0, -8))).toMatchObject(refused("could not be verified"));
    expect(await sending(reasoning, user("x"), call)).toMatchObject(refused("required following item"));
    expect(await sending(call)).toMatchObject(refused("required 'reasoning' item"));
    expect(await sending({ ...call, id: undefined })).toMatchObject({ status: 200 });
  });

  test.each([
    ["gpt-6.2-sol", [{ action: "removed", reason: "prefix_mismatch" }]],
    ["gpt-6.1-sol", []],
  ])("behind edited history on %s", async (model, dropped) => {
    const { first, replay } = await firstTurn(api, { ...minimal[api], model });
    const reply = await replay({ input: [user("Edited"), ...first.output, outputFor(first.output[2])] });
    expect(reply.status).toBe(200);
    expect(reply.input_transformations ?? []).toMatchObject(dropped);
  });

  test("may be named by id once it is stored", async () => {
    const { post, requests } = await serve(script);
    const { output } = await post(api, { ...minimal[api], store: true });
    const input = [user("Hi"), ...output.map(({ id }) => ({ type: "item_reference", id })), outputFor(output[2])];
    expect(await post(api, { ...minimal[api], store: true, input })).toMatchObject({ status: 200 });
    expect(requests[1].messages[1]).toMatchObject({ text: "Reading.", calls: [{ name: "read" }] });
    expect(await post(api, { ...minimal[api], input })).toMatchObject({ status: 404 });
  });
});

describe("Chat dialects", () => {
  const api = "openai-chat";
  const answering = (message) => ({
    messages: [user("Hi"), message, { role: "tool", tool_call_id: message.tool_calls[0].id, content: "x" }],
  });
  async function choicesOf(dialect) {
    const response = await (await serve(script, { dialect })).send(api, { ...minimal[api], stream: true });
    return eventsOf(await response.text()).map(({ choices }) => choices[0]);
  }

  test.each([
    ["deepseek", { reasoning_content: "Look first." }],
    ["gemini", { tool_calls: [{ extra_content: { google: { thought_signature: expect.any(String) } } }] }],
    ["openrouter", { reasoning_details: [{ text: "Look first.", signature: expect.any(String) }] }],
    ["ollama", { reasoning: "Look first." }],
  ])("%s takes back what it sent", async (dialect, fields) => {
    const { first, replay } = await firstTurn(api, minimal[api], { dialect });
    expect(first.choices[0].message).toMatchObject(fields);
    expect(await replay(answering(first.choices[0].message))).toMatchObject({ status: 200 });
  });

  test("OpenRouter's streamed details are refused until they are merged", async () => {
    const { first, replay } = await firstTurn(api, minimal[api], { dialect: "openrouter" });
    const sending = (reasoning_details) => replay(answering({ ...first.choices[0].message, reasoning_details }));
    const fragments = (await choicesOf("openrouter")).flatMap(({ delta }) => delta.reasoning_details ?? []);
    expect(await sending(fragments)).toMatchObject(refused("signature"));
    const merged = { ...fragments.at(-1), text: fragments.map((fragment) => fragment.text ?? "").join("") };
    expect(await sending([merged])).toMatchObject({ status: 200 });
  });

  test("Gemini streams calls without an index, and finishes with stop", async () => {
    const choices = await choicesOf("gemini");
    const calls = choices.flatMap(({ delta }) => delta.tool_calls ?? []);
    expect(calls.map(Object.keys)).toEqual([["id", "type", "function", "extra_content"]]);
    expect(choices.at(-1).finish_reason).toBe("stop");
  });
});
