import { inspect } from "node:util";
import { describe, expect, test } from "vitest";
import { ModelError } from "../../src/adapters.ts";
import { retryDelay } from "../../src/models/retry.ts";
import { adapters, ask, connect, failureOf, KEY, openStream, replyTo, saying, sse, streaming } from "./loopback.ts";

async function failureFor(status, body, headers = {}) {
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const { adapter } = await connect("openai-chat", (response) => response.writeHead(status, headers).end(text));
  return failureOf(adapter.complete(ask()));
}

describe("a response that is not a stream", () => {
  test.each([
    [400, { message: "max_tokens: too large" }, "invalid_request"],
    [404, { message: "model: nope" }, "invalid_request"],
    [401, { message: "invalid key" }, "auth"],
    [403, { message: "forbidden" }, "auth"],
    [400, { message: "API key not valid. Please pass a valid API key." }, "auth"],
    [402, { message: "Insufficient Balance" }, "quota"],
    [400, { message: "Your credit balance is too low" }, "quota"],
    [429, { message: "x", details: { error_code: "enforced_spend_limit_reached" } }, "quota"],
    [429, { message: "x", details: { error_code: "contract_spend_limit_reached" } }, "quota"],
    [429, { message: "x", type: "insufficient_quota" }, "quota"],
    [429, { message: "x", code: "credit_balance_exhausted" }, "quota"],
    [429, { message: "x", code: "project_spend_limit_exceeded" }, "quota"],
    [429, { message: "x", code: "organization_usage_limit_exceeded" }, "quota"],
    [429, { message: "You exceeded your current quota", details: [{ quotaId: "RequestsPerDay" }] }, "quota"],
    [429, { message: "You exceeded your current quota", details: [{ quotaId: "RequestsPerMinute" }] }, "unavailable"],
    [429, { message: "x", code: "slow_down" }, "unavailable"],
    [503, { message: "Loading model" }, "unavailable"],
    [529, { message: "Overloaded" }, "unavailable"],
    [408, { message: "x" }, "transient"],
    [409, { message: "x" }, "transient"],
    [500, { message: "x" }, "transient"],
    [504, { message: "x" }, "transient"],
    [500, { message: "tools param requires --jinja flag" }, "invalid_request"],
    [400, { message: "prompt is too long: 9 tokens > 8 maximum" }, "overflow"],
    [413, { message: "x" }, "overflow"],
    [400, { message: "x", code: "context_length_exceeded" }, "overflow"],
    [400, { message: "Your input exceeds the context window" }, "overflow"],
    [400, { message: "This endpoint's maximum context length is 8" }, "overflow"],
    [400, { message: "The input token count (9) exceeds the maximum number" }, "overflow"],
    [400, { message: "x", type: "exceed_context_size_error" }, "overflow"],
    [500, { message: "prompt too long" }, "overflow"],
  ])("%i %j is %s", async (status, error, kind) => {
    const failure = await failureFor(status, { error });
    expect(failure).toBeInstanceOf(ModelError);
    expect(failure).toMatchObject({ kind, status, message: expect.stringContaining(error.message) });
  });

  test.each([
    [402, { "retry-after": "3" }, "unavailable"],
    [400, { "x-should-retry": "true" }, "transient"],
    [500, { "x-should-retry": "false" }, "invalid_request"],
    [307, { location: "/elsewhere" }, "invalid_request"],
    [200, { "content-type": "text/html" }, "protocol"],
  ])("%i with %j is %s", async (status, headers, kind) => {
    expect((await failureFor(status, "<html>", headers)).kind).toBe(kind);
  });

  test("an error is found inside an array, as a bare string, and under status 200", async () => {
    expect((await failureFor(400, [{ error: { message: "Bad." } }])).message).toBe("local/some-model: HTTP 400: Bad.");
    expect((await failureFor(404, { error: "Gone." })).message).toBe("local/some-model: HTTP 404: Gone.");
    expect((await failureFor(200, { error: { code: 429, message: "Slow." } })).kind).toBe("unavailable");
  });

  test("an endless error body is cut short", async () => {
    const { adapter } = await connect("anthropic", (response) => response.writeHead(502).write("x".repeat(200_000)));
    const error = await failureOf(adapter.complete(ask()));
    expect(error.kind).toBe("transient");
    expect(error.message.length).toBeLessThan(1000);
  });
});

describe("an error inside a stream", () => {
  test.each([
    ["anthropic", { type: "error", error: { type: "overloaded_error", message: "x" } }, "unavailable"],
    ["anthropic", { type: "error", error: { type: "api_error", message: "x" } }, "transient"],
    ["anthropic", { type: "error", error: { type: "invalid_request_error", message: "x" } }, "invalid_request"],
    ["anthropic", { type: "message_start" }, "protocol"],
    ["anthropic", '{"type":', "transient"],
    ["openai-responses", { type: "error", code: "rate_limit_exceeded", message: "x" }, "unavailable"],
    ["openai-responses", { type: "error", error: { code: "insufficient_quota", message: "x" } }, "quota"],
    ["openai-responses", { type: "error", error: { code: "context_length_exceeded", message: "x" } }, "overflow"],
    ["openai-responses", { type: "response.failed", response: { error: { code: "server_error" } } }, "transient"],
    ["openai-responses", { type: "response.failed", response: { error: { code: "bio_policy" } } }, "invalid_request"],
    ["openai-chat", { error: { code: 502, message: "x" } }, "transient"],
    ["openai-chat", { choices: [{ error: { code: 402, message: "x" } }] }, "quota"],
  ])("%s %j is %s", async (api, event, kind) => {
    expect((await failureOf(replyTo(api, [event, ...saying[api]("Hi")]))).kind).toBe(kind);
  });
});

describe("the connection", () => {
  test("a server that is down is unavailable, and is named", async () => {
    const { adapter, close, url } = await connect("anthropic", () => {});
    await close();
    const error = await failureOf(adapter.complete(ask()));
    expect(error).toMatchObject({ kind: "unavailable", message: expect.stringContaining(url) });
  });

  test.each([
    ["is reset", (response) => response.destroy(), /Could not reach/],
    ["is reset in the stream", (response) => openStream(response).write(": hi\n\n", () => response.destroy()), /ended/],
    ["stays silent", () => {}, /sent nothing/, 30],
    ["falls silent in the stream", (response) => openStream(response).write(": hi\n\n"), /sent nothing/, 30],
  ])("one that %s is transient", async (_, answer, message, idleTimeoutMs = undefined) => {
    const { adapter } = await connect("anthropic", answer, { idleTimeoutMs });
    const error = await failureOf(adapter.complete(ask()));
    expect(error).toMatchObject({ kind: "transient", message: expect.stringMatching(message) });
    // The model may have been reasoning unseen.
    expect(error.mayBeBilled).toBe(!/reach/.test(error.message));
  });

  test("a whole reply stands although the server never ends the response", async () => {
    const { adapter } = await connect("anthropic", (response) =>
      openStream(response).write(sse(saying.anthropic("Hi"))),
    );
    expect((await adapter.complete(ask())).message.text).toBe("Hi");
  });

  test("an abort throws the signal's reason and hangs up, and nothing is sent afterwards", async () => {
    const [controller, reason, hungUp] = [new AbortController(), new Error("Stop."), Promise.withResolvers()];
    const { adapter, requests } = await connect("openai-chat", (response) => {
      openStream(response)
        .on("close", hungUp.resolve)
        .write(sse(saying["openai-chat"]("Hi")));
    });
    const options = { signal: controller.signal, onDelta: () => controller.abort(reason) };
    await expect(adapter.complete(ask(), options)).rejects.toBe(reason);
    await hungUp.promise;
    await expect(adapter.complete(ask(), options)).rejects.toBe(reason);
    expect(requests).toHaveLength(1);
  });

  test("a listener's own error reaches the caller as it is", async () => {
    const { adapter } = await connect("anthropic", streaming(saying.anthropic("Hi")));
    await expect(adapter.complete(ask(), { onDelta: () => JSON.parse("{") })).rejects.toBeInstanceOf(SyntaxError);
  });
});

describe.each(Object.keys(adapters))("keys, with %s", (api) => {
  test.each([
    ["an error body", (response, echo) => response.writeHead(401).end(JSON.stringify({ error: { message: echo } }))],
    ["a page", (response, echo) => response.writeHead(200).end(echo)],
    ["an error event", (response, message) => streaming([{ type: "error", error: { message } }])(response)],
    ["a broken event", (response, echo) => streaming([echo])(response)],
  ])("one that is echoed in %s shows nowhere", async (_, answer) => {
    const echo = (response, { headers }) => answer(response, `${headers.authorization} ${headers["x-api-key"]}`);
    const { adapter } = await connect(api, echo, { headers: { "X-Api-Key": "gateway-secret" } });
    const error = await failureOf(adapter.complete(ask()));
    expect(error.message).toContain("Bearer [redacted] [redacted]");
    const shown = inspect([error, adapter], { depth: null, showHidden: true }) + JSON.stringify([error, adapter]);
    expect(shown).not.toMatch(/sk-test|gateway-secret/);
    expect(adapter.secrets()).toEqual([KEY, "gateway-secret"]);
  });

  test("one that cannot be a header is refused without being shown", async () => {
    const { adapter } = await connect(api, () => {}, { apiKey: "sk-one\nsk-two" });
    const error = await failureOf(adapter.complete(ask()));
    expect(error.kind).toBe("invalid_request");
    expect(inspect(error)).not.toContain("sk-one");
  });
});

describe("retryDelay", () => {
  test.each([
    [{ "retry-after-ms": "1500", "retry-after": "9" }, "", 1500],
    [{ "retry-after": "90" }, "", 90_000],
    [{ "retry-after": "0.25" }, "", 250],
    [{ "retry-after": "Thu, 01 Jan 1998 00:00:00 GMT" }, "", 0],
    [{ "retry-after": "Fri, 01 Jan 2500 00:00:00 GMT" }, "", 3_600_000],
    [{}, [{ error: { details: [{ retryDelay: "37s" }] } }], 37_000],
  ])("honours %j %j", async (headers, body, delay) => {
    expect(retryDelay(await failureFor(429, body, headers), 1)).toBe(delay);
  });

  test("otherwise doubles from half a second to 30 seconds, less up to a quarter", async () => {
    const error = await failureFor(429, "", { "retry-after": "soon" });
    for (const [failures, most] of Object.entries({ 1: 500, 2: 1000, 6: 16_000, 7: 30_000, 5000: 30_000 })) {
      const delays = Array.from({ length: 50 }, () => retryDelay(error, Number(failures)));
      expect(Math.min(...delays)).toBeGreaterThanOrEqual(most * 0.75);
      expect(Math.max(...delays)).toBeLessThanOrEqual(most);
      expect(new Set(delays).size).toBeGreaterThan(1);
    }
  });

  test("a server that keeps asking for no wait is not hammered", () => {
    expect(retryDelay(new ModelError("unavailable", "x", { retryAfterMs: 0 }), 2)).toBeGreaterThanOrEqual(750);
  });
});
