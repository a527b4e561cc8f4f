import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ModelError } from "../../src/core.ts";
import { ask, chatEvents, claudeEvents, connect, gptEvents, gptMessage, openStream, sse } from "../models/loopback.ts";
import { fuzz, textOf } from "../support/fuzz.ts";

const text = textOf([...'a é中😀"\\\n\r:', "data: ", "[DONE]", "\u2028", "\ufeff"], 8);
const replies = fc.record({
  reasoning: text,
  text,
  inputs: fc.array(fc.record({ path: text }), { maxLength: 2 }),
  pieceSize: fc.integer({ min: 1, max: 12 }),
});
const callsOf = ({ inputs }) => inputs.map((input, at) => ({ id: `call_${at}`, name: "read", input }));

/** The events of a reply in each protocol. A piece may end in half of a character. */
function eventsOf(api, reply) {
  const pieces = (whole) => whole.match(RegExp(`[^]{1,${reply.pieceSize}}`, "g")) ?? [];
  const calls = callsOf(reply).map((call) => ({ ...call, json: JSON.stringify(call.input) }));
  if (api === "anthropic") {
    const deltas = (type, field, whole) => pieces(whole).map((piece) => ({ type, [field]: piece }));
    return claudeEvents(
      calls.length > 0 ? "tool_use" : "end_turn",
      [
        { type: "thinking", thinking: "", signature: "" },
        ...deltas("thinking_delta", "thinking", reply.reasoning),
        { type: "signature_delta", signature: "signed" },
      ],
      [{ type: "text", text: "" }, ...deltas("text_delta", "text", reply.text)],
      ...calls.map(({ id, name, json }) => [
        { type: "tool_use", id, name, input: {} },
        ...deltas("input_json_delta", "partial_json", json),
      ]),
    );
  }
  if (api === "openai-responses") {
    return [
      ...pieces(reply.reasoning).map((delta) => ({ type: "response.reasoning_summary_text.delta", delta })),
      ...pieces(reply.text).map((delta) => ({ type: "response.output_text.delta", delta })),
      ...gptEvents(
        { type: "reasoning", id: "rs_1", encrypted_content: "sealed", summary: [{ text: reply.reasoning }] },
        gptMessage(reply.text),
        ...calls.map(({ id, name, json }) => ({ type: "function_call", call_id: id, name, arguments: json })),
      ),
    ];
  }
  return chatEvents(
    "stop",
    ...pieces(reply.reasoning).map((piece) => ({ reasoning_content: piece })),
    ...pieces(reply.text).map((content) => ({ content })),
    ...calls.flatMap(({ id, name, json }, index) => [
      { tool_calls: [{ index, id, function: { name } }] },
      ...pieces(json).map((piece) => ({ tool_calls: [{ index, function: { arguments: piece } }] })),
    ]),
  );
}

/** Each `[holder, key]` in a tree of JSON. */
const placesIn = (value) =>
  typeof value === "object" && value !== null
    ? Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])])
    : [];

describe.each(["anthropic", "openai-responses", "openai-chat"])("a stream of %s", (api) => {
  /** Gives a function from the chunks that the server sends to the reply or the error, and the deltas. */
  async function listener() {
    let sending = [];
    const { adapter } = await connect(api, (response) => {
      openStream(response);
      for (const chunk of sending) response.write(chunk);
      response.end();
    });
    return async (...chunks) => {
      sending = chunks;
      const streamed = { text: "", reasoning: "" };
      const onDelta = ({ type, delta }) => {
        expect(delta).toBeTypeOf("string");
        streamed[type] += delta;
      };
      return { streamed, outcome: await adapter.complete(ask(), { onDelta }).catch((error) => error) };
    };
  }

  test("gives the reply that was sent, wherever its chunks end and however its lines do", async () => {
    const hear = await listener();
    const ending = fc.constantFrom("\n\n", "\r\n\r\n", "\n\n: still here\n\n", '\n\ndata: {"type":"ping"}\n\n');
    await fuzz(
      25,
      fc.asyncProperty(
        replies,
        ending,
        fc.array(fc.noBias(fc.nat()), { maxLength: 40, size: "max" }),
        async (reply, end, places) => {
          const bytes = Buffer.from(sse(eventsOf(api, reply)).replaceAll("\n\n", end));
          const cuts = places.map((place) => place % bytes.length).sort((a, b) => a - b);
          const { streamed, outcome } = await hear(...[0, ...cuts].map((start, at) => bytes.subarray(start, cuts[at])));
          expect(streamed).toEqual({ text: reply.text, reasoning: reply.reasoning });
          expect(outcome).toMatchObject({
            message: { text: reply.text, calls: callsOf(reply) },
            usage: { inputTokens: 7, outputTokens: 3 },
          });
          expect(outcome.reasoning ?? "").toBe(reply.reasoning);
        },
      ),
    );
  });

  test("that ends early at any byte gives no reply, and may be tried again", async () => {
    const hear = await listener();
    await fuzz(
      25,
      fc.asyncProperty(replies, fc.nat(), async (reply, missing) => {
        const bytes = Buffer.from(sse(eventsOf(api, reply)));
        const { outcome } = await hear(bytes.subarray(0, -1 - (missing % bytes.length)));
        expect(outcome).toMatchObject({ kind: "transient" });
      }),
    );
  });

  test("with a wrong value anywhere gives a well-formed reply, or a model error", async () => {
    const hear = await listener();
    const wrong = fc.constantFrom(undefined, null, true, -1, 1.5, "", "7", "constructor", [], [null], {}, { a: 1 });
    await fuzz(
      80,
      fc.asyncProperty(replies, fc.noBias(fc.nat()), wrong, async (reply, place, value) => {
        const events = eventsOf(api, { ...reply, pieceSize: 100 });
        const places = placesIn(events);
        const [holder, key] = places[place % places.length];
        holder[key] = value;
        const { outcome } = await hear(sse(events));
        if (outcome instanceof ModelError) return;
        if (outcome instanceof Error) throw outcome;
        const { message, usage = {}, reasoning = "", model } = outcome;
        for (const said of [message.text, reasoning, model, ...message.calls.flatMap(({ id, name }) => [id, name])]) {
          expect(said).toBeTypeOf("string");
          expect(said).not.toMatch(/undefined|null|\[object /);
        }
        // A count that is no number would make every later comparison with the budget false.
        const { reasoningTokens: _, ...counts } = usage;
        for (const count of Object.values(counts)) expect(count).toSatisfy((n) => Number.isFinite(n) && n >= 0);
      }),
    );
  });
});
