import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventsOf, minimal, serve } from "./wire.ts";

const data = process.env.VERA_TEST_DATA;
const text = "Some text";
const reasoning = "Some thought";
const call = { name: "read", input: { path: "a.txt" } };
const bare = { name: "list" };
const shown = {
  anthropic: { thinking: { type: "adaptive", display: "summarized" } },
  "openai-responses": { reasoning: { summary: "auto" } },
};

/** Each event's kind and field names, with pings and repeats left out. */
function outline(stream) {
  const optional = ["obfuscation", "sequence_number", "logprobs", "usage"];
  return eventsOf(stream)
    .filter(({ type }) => type !== "ping")
    .map((event) => {
      const fields = Object.keys(event).filter((name) => !optional.includes(name));
      const inner = event.content_block ?? event.delta ?? event.item ?? event.part;
      return `${event.type} ${inner?.type ?? ""} ${fields.sort()}`;
    })
    .filter((line, index, lines) => line !== lines[index - 1]);
}

test.skipIf(!data).each([
  ["anthropic/text.sse", { text }],
  ["anthropic/thinking-tool-call.sse", { reasoning, calls: [bare] }],
  ["anthropic/parallel-tool-calls-no-args.sse", { calls: [bare, bare] }],
  ["anthropic/max-tokens-mid-tool-call.sse", { text, calls: [call], stop: "max_tokens" }],
  ["anthropic/refusal-handmade.chunks.txt", { stop: "refusal" }],
  ["openai-responses/text.sse", { text }],
  ["openai-responses/refusal.sse", { stop: "refusal" }],
  ["openai-responses/parallel-tool-calls.sse", { calls: [call, call] }],
  ["openai-responses/reasoning-tool-call.chunks.txt", { reasoning, calls: [call] }],
  ["openai-responses/max-tokens-mid-tool-call.sse", { calls: [call], stop: "max_tokens" }],
  ["openai-responses/error-quota.chunks.txt", { fault: "quota_in_stream" }],
])("streams the same events as the recording %s", async (file, reply) => {
  const [api] = file.split("/");
  const response = await (await serve([reply])).send(api, { ...minimal[api], ...shown[api], stream: true });
  expect(outline(await response.text())).toEqual(outline(readFileSync(join(data, "streams", file), "utf8")));
});

/** What each chunk carries, with repeats left out. */
const chunkOutline = (stream) =>
  eventsOf(stream)
    .map(({ choices: [choice], usage }) => {
      const filled = Object.keys(choice?.delta ?? {}).filter((name) => choice.delta[name]);
      const calls = (choice?.delta.tool_calls ?? []).map((part) => `${part.index} ${Object.keys(part).sort()}`);
      return `${filled} ${calls} ${choice?.finish_reason} ${Boolean(usage)}`;
    })
    .filter((line, index, lines) => line !== lines[index - 1]);

test.skipIf(!data).each([
  ["openai-text.sse", { text }],
  ["openai-refusal.sse", { stop: "refusal" }],
  ["openai-parallel-tool-calls.sse", { calls: [call, call] }],
  ["deepseek-reasoning-tool-call.chunks.txt", { reasoning, calls: [call] }],
])("streams the same chunks as the recording %s", async (file, reply) => {
  const { send } = await serve([reply], { dialect: file.split("-")[0] });
  const body = { ...minimal["openai-chat"], stream: true, stream_options: { include_usage: true } };
  const recorded = readFileSync(join(data, "streams/openai-chat", file), "utf8");
  expect(chunkOutline(await (await send("openai-chat", body)).text())).toEqual(chunkOutline(recorded));
});
