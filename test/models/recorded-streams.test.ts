import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ask, connect, openStream, sse } from "./loopback.ts";

const folder = process.env.VERA_TEST_DATA && join(process.env.VERA_TEST_DATA, "streams");
const read = (path) => readFileSync(join(folder, path), "utf8");
const recordings = folder ? Object.entries(JSON.parse(read("expected.json"))) : [];

function bodyOf(path) {
  if (path.endsWith(".sse")) return Buffer.from(`${read(path)}\n\n`);
  const events = read(path).split("\n").filter(Boolean);
  return Buffer.from(sse(path.startsWith("openai-chat") ? [...events, "[DONE]"] : events));
}

const usageOf = ({ usage }) =>
  usage
    ? {
        inputTotal: usage.inputTokens,
        cacheRead: usage.cacheReadTokens,
        cacheWrite: usage.cacheWriteTokens,
        output: usage.outputTokens,
        reasoning: usage.reasoningTokens ?? null,
      }
    : null;

async function expectParse(adapter, { rawUsage: _, ...expected }) {
  const streamed = { text: "", reasoning: "" };
  const onDelta = ({ type, delta }) => {
    streamed[type] += delta;
  };
  const reply = await adapter.complete(ask(), { onDelta }).catch((error) => error);
  expect(streamed).toEqual({ text: expected.text, reasoning: expected.reasoning });
  if (expected.outcome === "error") {
    expect(reply.message).toContain(expected.error.message);
    expect(reply.kind).toBe({ insufficient_quota: "quota", 400: "invalid_request" }[expected.error.code]);
    expect(usageOf(reply)).toEqual(expected.usage);
    return;
  }
  expect({
    model: reply.model,
    text: reply.message.text,
    reasoning: reply.reasoning ?? "",
    refusal: reply.refusal ?? null,
    toolCalls: reply.message.calls.map((call) => ({ ...call, complete: call.input !== null })),
    stopReason: reply.stopReason,
    outcome: reply.stop,
    error: null,
    usage: usageOf(reply),
  }).toEqual(expected);
}

describe.skipIf(!folder)("streams recorded from real services", () => {
  test("all 25 are there", () => expect(recordings).toHaveLength(25));

  test.each(recordings)("%s parses whole, cut at random bytes, and byte by byte", async (path, expected) => {
    const body = bodyOf(path);
    let cuts = [];
    // Each write is an HTTP chunk of its own, which the client reads as one piece.
    const { adapter } = await connect(path.split("/")[0], (response) => {
      openStream(response);
      for (const [index, start] of [0, ...cuts].entries()) response.write(body.subarray(start, cuts[index]));
      response.end();
    });
    const random = await fc.sample(fc.uniqueArray(fc.nat(body.length), { minLength: 40 }), { seed: 7, numRuns: 5 });
    const everyByte = [...body.keys()];
    for (const places of [[], ...random, everyByte]) {
      cuts = places.toSorted((a, b) => a - b);
      await expectParse(adapter, expected);
    }
  });
});
