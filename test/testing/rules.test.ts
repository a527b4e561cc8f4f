import { describe, expect, test } from "vitest";
import { assistant, minimal, object, serve, text, times, user } from "./wire.ts";

/** A row is: what the error says, a bad request, its corrected twin. Both are laid over the minimal request. */
function checkRules(api, rows, options = {}) {
  test.each(rows)("%s (%#)", async (message, bad, good) => {
    const provider = await serve(["ok"], options);
    const status = async ({ headers, ...fields }) =>
      (await provider.post(api, { ...minimal[api], ...fields }, headers)).status;
    expect([await status(bad), await status({ ...bad, ...good })]).toEqual([400, 200]);
    expect(provider.rejections).toEqual([{ api, status: 400, message: expect.stringContaining(message) }]);
  });
}

const string = { type: "string" };
const fields = (count, schema = string) => Object.fromEntries(times(count, (index) => [`p${index}`, schema]));
const history = (...messages) => ({ messages: [user("Hi"), ...messages] });

describe("Anthropic", () => {
  const old = { "anthropic-version": "2023-06-01" };
  const model = (name) => ({ model: `claude-${name}` });
  const use = (id) => ({ type: "tool_use", id, name: "read", input: {} });
  const result = (id, more) => ({ type: "tool_result", tool_use_id: id, content: "x", ...more });
  const [asked, answered] = [assistant([use("a")]), user([result("a")])];
  const paired = history(asked, answered);
  const system = { role: "system", content: "Note" };
  const source = { type: "text", media_type: "text/plain", data: "x" };
  const tool = (input_schema, more) => ({ name: "read", input_schema, ...more });
  const tools = (...given) => ({ tools: [tool(...given)] });
  const forced = { ...tools(object()), tool_choice: { type: "any" } };
  const budget = (budget_tokens) => ({ thinking: { type: "enabled", budget_tokens } });
  const disabled = { thinking: { type: "disabled" } };
  const effort = (value) => ({ output_config: { effort: value } });
  const format = (schema) => ({ output_config: { format: { type: "json_schema", schema } } });
  const field = (schema, more) => format(object({ a: schema }, more));
  const ref = { $ref: "#/$defs/node" };
  const strictTools = (count) => ({ tools: times(count, (n) => tool(object(), { name: `t${n}`, strict: true })) });
  const mark = (ttl) => text("x", { cache_control: { type: "ephemeral", ttl } });
  const failed = (content) => history(asked, user([result("a", { is_error: true, content })]));

  checkRules("anthropic", [
    ["anthropic-version", { headers: { "anthropic-version": "" } }, { headers: old }],
    ["max_tokens", { max_tokens: undefined }, { max_tokens: 1 }],
    ["> 128000", { max_tokens: 128_001 }, { max_tokens: 128_000 }],
    ["> 64000", { ...model("haiku-4-5-20251001"), max_tokens: 64_001 }, { max_tokens: 64_000 }],
    ["Unrecognized key", { effort: "low" }, { effort: undefined }],
    ["temperature", { temperature: 1 }, { headers: old }],
    ["top_p", { headers: old, top_p: 0.5, ...model("opus-4-7") }, model("opus-4-6")],
    ["top_k", { headers: old, top_k: 5 }, { top_k: undefined }],
    ["without `tool_result`", history(asked, user("Next")), paired],
    ["without `tool_result`", history(asked, user([text("First"), result("a")])), paired],
    [
      "immediately after: b",
      history(assistant([use("a"), use("b")]), answered),
      history(asked, assistant([use("b")]), answered, user([result("b"), text("Next")])),
    ],
    ["unexpected `tool_use_id`", history(assistant("Yes"), answered), paired],
    ["unexpected `tool_use_id`", history(asked, answered, answered), paired],
    ["must be unique", history(asked, answered, asked, answered), paired],
    ["pattern", history(assistant([use("a.1")]), user([result("a.1")])), paired],
    ["cannot be in user", history(user([use("a")])), paired],
    ["`is_error`", failed([{ type: "image", source }]), failed([text("x")])],
    ["non-whitespace", history(assistant([text(""), use("a")]), answered), paired],
    ["non-whitespace", { messages: [user(" \n")] }, history()],
    ["non-whitespace", { system: " " }, { system: "" }],
    ["non-empty content", history(assistant([]), user("Next")), history(user("Next"))],
    ["prefill", { ...history(assistant("{")), ...model("sonnet-4-6") }, model("haiku-4-5")],
    ["without `tool_result`", history(asked, user("x"), system, answered), history(asked, answered, system)],
    ['role "system"', history(asked, system, answered), history(asked, answered, system)],
    ['role "system"', { ...history(system), ...model("opus-4-8") }, model("opus-5")],
    ["documents", history(assistant([{ type: "document", source }]), user("x")), { headers: old }],
    ["citations", history(user([text("x", { citations: [] })])), { headers: old }],
    ["tool_choice", { ...forced, ...model("sonnet-5-5") }, model("haiku-5-5")],
    ["tool_choice", { ...forced, ...model("fable-5-1") }, model("fable-5")],
    ["tool_choice", { ...forced, model: "planner" }, { tool_choice: { type: "none" } }],
    ["forces tool use", { ...forced, ...model("haiku-4-5"), ...budget(1024) }, { thinking: undefined }],
    ["type.disabled", { ...disabled, ...model("opus-5-5") }, model("sonnet-5")],
    ["type.disabled", { ...disabled, ...model("fable-5") }, model("opus-5")],
    ["type.disabled", { ...disabled, ...model("haiku-5-5"), ...effort("xhigh") }, effort("high")],
    ["type.enabled", { ...budget(1024), ...model("opus-4-7") }, model("opus-4-6")],
    ["type.adaptive", { thinking: { type: "adaptive" }, ...model("haiku-4-5") }, budget(1024)],
    ["budget_tokens", { ...model("haiku-4-5"), ...budget(1023) }, budget(1024)],
    ["greater than", { ...model("haiku-4-5"), ...budget(2000) }, budget(1999)],
    ["effort parameter", { ...model("haiku-4-5"), ...effort("low") }, model("haiku-5-5")],
    ["output_config.effort", effort("none"), effort("max")],
    ["names must be unique", { tools: [tool(object()), tool(object())] }, tools(object())],
    ["tools.0.name", tools(object(), { name: "a.b" }), tools(object())],
    ["should be 'object'", tools(string), tools({ type: "object" })],
    ["top level", tools(object({}, { anyOf: [object()] })), tools(object({ a: { anyOf: [string] } }))],
    ["additionalProperties", tools({ type: "object" }, { strict: true }), tools(object(), { strict: true })],
    ["additionalProperties", field({ type: "array", items: { type: "object" } }), field(object())],
    ["recursive", field(ref, { $defs: { node: object({ next: ref }) } }), field(ref, { $defs: { node: object() } })],
    ["'oneOf'", field({ oneOf: [string] }), field({ anyOf: [string] })],
    ["'not'", field({ not: string }), format(object({ not: string }))],
    ["'minimum'", field({ type: "number", minimum: 0 }), field({ type: "number" })],
    ["'maxLength'", field({ ...string, maxLength: 9 }), field(string)],
    ["'maxItems'", field({ type: "array", maxItems: 1 }), field({ type: "array" })],
    ["'minItems'", field({ type: "array", minItems: 2 }), field({ type: "array", minItems: 1 })],
    ["'nullable'", field({ ...string, nullable: true }), model("sonnet-5-5")],
    ["strict tools", strictTools(21), strictTools(20)],
    ["optional", format(object(fields(25), { required: [] })), format(object(fields(25), { required: ["p0"] }))],
    ["union", format(object(fields(17, { anyOf: [string] }))), format(object(fields(16, { anyOf: [string] })))],
    ["Found 5", { system: times(4, () => mark()), cache_control: { type: "ephemeral" } }, { cache_control: null }],
    ["ttl='1h'", { system: [mark("5m"), mark("1h")] }, { system: [mark("1h"), mark("5m")] }],
  ]);
});

describe("Responses", () => {
  const input = (...items) => ({ input: [user("Hi"), ...items] });
  const call = { type: "function_call", call_id: "a", name: "read", arguments: "{}" };
  const output = { type: "function_call_output", call_id: "a", output: "x" };
  const effort = (model, value) => ({ model: `gpt-${model}`, reasoning: { effort: value } });
  const format = (schema, strict = true) => ({ text: { format: { type: "json_schema", name: "x", schema, strict } } });
  const tool = (more) => ({ tools: [{ type: "function", name: "read", parameters: { type: "object" }, ...more }] });
  const nested = (levels) => object(levels > 1 ? { a: nested(levels - 1) } : {});
  const choices = (count) => format(object({ a: { enum: times(count, String) } }));
  const marked = { type: "input_text", text: "x", prompt_cache_breakpoint: { mode: "explicit" } };

  checkRules("openai-responses", [
    ["No tool output", input(call), input(call, output)],
    ["No tool call", input(output), input(call, output)],
    ["'input_text'", input(assistant([{ type: "input_text", text: "x" }])), input(assistant("x"))],
    ["max_output_tokens", { max_output_tokens: 15 }, { max_output_tokens: 16 }],
    ["temperature", { temperature: 1, ...effort("5.5", "low") }, effort("5.5", "none")],
    ["top_p", { top_p: 1, ...effort("6-luna", "none") }, { top_p: undefined }],
    ["'max'", effort("5.5", "max"), effort("5.6-sol", "max")],
    ["'none'", effort("6.1-sol", "none"), effort("6.1-terra", "none")],
    ["'minimal'", effort("6-sol", "minimal"), effort("6-sol", "low")],
    ["prompt_cache_key", { prompt_cache_key: "k".repeat(65) }, { prompt_cache_key: "k".repeat(64) }],
    ["prompt_cache_breakpoint", { ...input(user([marked])), model: "gpt-5.5" }, { model: "gpt-5.6-luna" }],
    ["instructions", { instructions: [marked] }, { instructions: "x" }],
    ["tools.0", { tools: [{ type: "function", function: { name: "read" } }] }, tool()],
    ["additionalProperties", tool({ strict: true }), tool({ strict: false })],
    ["root", format(string), format(object())],
    ["Missing 'p0'", format(object(fields(1), { required: [] })), format(object(fields(1), { required: [] }), false)],
    ...["allOf", "not", "if"].map((key) => [`'${key}'`, format(object({ a: { [key]: [] } })), format(object())]),
    ["5000 properties", format(object(fields(5001))), format(object(fields(5000)))],
    ["10 levels", format(nested(11)), format(nested(10))],
    ["1000 enum", choices(1001), choices(1000)],
  ]);
});

describe("Chat Completions", () => {
  const call = (id, more) => ({ id, type: "function", function: { name: "read", arguments: "{}" }, ...more });
  const asked = (more, id = "a") => ({ role: "assistant", content: null, tool_calls: [call(id)], ...more });
  const answered = (id = "a") => ({ role: "tool", tool_call_id: id, content: "x" });
  const paired = history(asked(), answered());
  const tools = [{ type: "function", function: { name: "read", parameters: object() } }];
  const format = (schema) => ({
    response_format: { type: "json_schema", json_schema: { name: "x", schema, strict: true } },
  });
  const jsonMode = { response_format: { type: "json_object" } };
  const signed = (thought_signature) =>
    history(asked({ tool_calls: [call("a", { extra_content: { google: { thought_signature } } })] }), answered());
  const dialects = {
    generic: [
      ["must be followed by tool messages", history(asked()), paired],
      ["must be followed by tool messages", history(asked(), user("x"), answered()), paired],
      ["must be a response", history(answered()), paired],
      ["content or tool_calls", history(assistant(""), user("x")), paired],
      ["tool_calls", history(asked({ tool_calls: [] })), paired],
    ],
    openai: [
      ["max_completion_tokens", { max_tokens: 9 }, { max_tokens: undefined, max_completion_tokens: 9 }],
      ["/v1/responses", { tools, model: "gpt-5.6-sol" }, { reasoning_effort: "none" }],
      ["/v1/responses", { tools }, { model: "gpt-5.5" }],
      ["temperature", { temperature: 0 }, { temperature: undefined }],
      ["stream_options", { stream_options: {} }, { stream_options: undefined }],
      ["longer than 40", history(asked({}, "a".repeat(41)), answered("a".repeat(41))), paired],
      ["additionalProperties", format({ type: "object" }), format(object())],
    ],
    deepseek: [
      ["Model Not Exist", { model: "deepseek-chat" }, { model: "deepseek-flash" }],
      ["developer", history({ role: "developer", content: "x" }), history({ role: "system", content: "x" })],
      ["response_format", format(object()), { ...jsonMode, ...history(user("In JSON")) }],
      ["the word 'json'", jsonMode, history(user("In JSON"))],
      ["reasoning_effort", { reasoning_effort: "medium" }, { reasoning_effort: "max" }],
      ["tool_choice", { tools, tool_choice: "required" }, { thinking: { type: "disabled" } }],
      ["reasoning_content", paired, history(asked({ reasoning_content: "" }), answered())],
    ],
    gemini: [
      ["missing a thought_signature", paired, signed("skip_thought_signature_validator")],
      ["Corrupted", signed("made-up"), signed("skip_thought_signature_validator")],
    ],
  };
  describe.each(Object.entries(dialects))("%s", (dialect, rows) => {
    checkRules("openai-chat", rows, { dialect });
  });
});
