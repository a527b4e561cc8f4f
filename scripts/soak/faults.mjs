// Every way in which a model call fails: those that the strict provider plays, and answers that are written out here.
import { faults as scripted } from "../../dist/testing.js";

const retryAfterMs = 20;

const status =
  (code, message, headers = { "retry-after-ms": retryAfterMs }) =>
  (response) =>
    response
      .writeHead(code, { "content-type": "application/json", ...headers })
      .end(JSON.stringify({ error: { message } }));

const stream =
  (...events) =>
  (response) =>
    response
      .writeHead(200, { "content-type": "text/event-stream" })
      .end(events.map((event) => `data: ${typeof event === "string" ? event : JSON.stringify(event)}\n\n`).join(""));

const claudeStops = (stop_reason, text = "Half a") =>
  stream(
    { type: "message_start", message: { usage: { input_tokens: 0 } } },
    { type: "content_block_start", index: 0, content_block: { type: "text", text } },
    { type: "message_delta", delta: { stop_reason } },
    { type: "message_stop" },
  );
const incomplete = (reason) => stream({ type: "response.incomplete", response: { incomplete_details: { reason } } });
const chatStops = (finish_reason) => stream({ choices: [{ delta: { content: "Half a" }, finish_reason }] }, "[DONE]");

/** Trying again cures these. */
const passing = {
  any: {
    ...Object.fromEntries([408, 409, 502, 503, 504].map((code) => [`status_${code}`, status(code, "Try again.")])),
    status_402_with_wait: status(402, "Too many requests are in flight."),
    broken_event: stream('{"type":"mess'),
    empty_stream: stream(),
  },
  anthropic: {
    api_error_in_stream: stream({ type: "error", error: { type: "api_error", message: "Internal error." } }),
  },
  "openai-responses": {
    flat_error_in_stream: stream({ type: "error", code: "rate_limit_exceeded", message: "Slow down." }),
  },
  "openai-chat": { no_finish_reason: chatStops(null), no_resources: chatStops("insufficient_system_resource") },
};

/** These may stop a run, or end a conversation. */
const grave = {
  any: {
    status_400: status(400, "The request is not valid.", {}),
    status_402: status(402, "Insufficient Balance", {}),
    status_403: status(403, "This key may not use the model.", {}),
    status_404: status(404, "There is no such model.", {}),
    status_413: status(413, "request_too_large", {}),
  },
  anthropic: {
    // A real one ends in a server tool's block, which the strict provider lacks. Text there would count as a prefill.
    pause_turn: claudeStops("pause_turn", ""),
    window_exceeded: claudeStops("model_context_window_exceeded"),
    unknown_stop: claudeStops("something_new"),
  },
  "openai-responses": {
    max_messages: incomplete("max_messages"),
    steered: incomplete("steered"),
    reasoning_deadline: incomplete("reasoning_deadline_exceeded"),
    content_filter: incomplete("content_filter"),
    unknown_stop: incomplete("something_new"),
  },
  "openai-chat": { content_filter: chatStops("content_filter"), unknown_stop: chatStops("something_new") },
};

const graveScripted = ["quota", "no_credit", "quota_in_stream", "overflow", "bad_key"];

/** Each fault has either `fields` to add to the scripted reply, or an `answer` that stands in for the provider. */
export function faultsOf(api) {
  const written = (table, isGrave) =>
    Object.entries({ ...table.any, ...table[api] }).map(([name, answer]) => ({ name, isGrave, answer }));
  return [
    ...scripted.map((name) => ({ name, isGrave: graveScripted.includes(name), fields: { fault: name, retryAfterMs } })),
    ...["max_tokens", "refusal"].map((name) => ({ name, isGrave: true, fields: { stop: name } })),
    ...written(passing, false),
    ...written(grave, true),
  ];
}
