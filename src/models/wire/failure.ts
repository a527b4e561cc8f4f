import type { IncomingHttpHeaders } from "node:http";
import { oneLine } from "../../base/text.ts";
import { ModelError, type ModelErrorKind } from "../model-error.ts";
import type { Usage } from "../types.ts";
import type { Endpoint } from "./endpoint.ts";
import { isRecord, parseJson } from "./json.ts";

/** Providers share statuses between faults that need different answers, and tell them apart only by these words. */
const quotaSigns =
  /insufficient_quota|credit_balance_exhausted|spend_limit_(exceeded|reached)|organization_usage_limit_exceeded|credit balance is too low|billing_error|Insufficient Balance|PerDay|\bdaily quota/;
const overflow =
  /prompt (is )?too long|input is too long|request_too_large|context_length_exceeded|exceeds the context window|maximum context length|input token count.{0,80}exceeds the maximum|exceed_context_size_error/i;
const overload = /overloaded/i;
const badKey = /API_KEY_INVALID|API key not valid/;
const llamaWithoutTools = /--jinja/;

/** An error inside a stream has no status of its own. These are the ones that its type or code stands for. */
const statusByName = new Map<unknown, number>([
  ["invalid_request_error", 400],
  ["invalid_prompt", 400],
  ["authentication_error", 401],
  ["invalid_api_key", 401],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["rate_limit_error", 429],
  ["rate_limit_exceeded", 429],
  ["slow_down", 429],
  ["server_error", 500],
]);

function kindOf(status: number, text: string, retryAfterMs: number | undefined): ModelErrorKind {
  if (quotaSigns.test(text)) return "quota";
  if (status === 402) return retryAfterMs === undefined ? "quota" : "unavailable";
  if (status === 429 || status === 503 || status === 529) return "unavailable";
  if (status === 413 || overflow.test(text)) return "overflow";
  if (status === 401 || status === 403 || badKey.test(text)) return "auth";
  if (llamaWithoutTools.test(text)) return "invalid_request";
  return status >= 500 || status === 408 || status === 409 ? "transient" : "invalid_request";
}

/** The `x-should-retry` header settles whether to try again, but cannot make room or credit appear. */
function advised(kind: ModelErrorKind, shouldRetry: unknown): ModelErrorKind {
  if (shouldRetry === "true" && kind === "invalid_request") return "transient";
  if (shouldRetry === "false" && (kind === "transient" || kind === "unavailable")) return "invalid_request";
  return kind;
}

function retryAfter(headers: IncomingHttpHeaders, body: string): number | undefined {
  const header = headers["retry-after"] || undefined;
  const waits = [
    Number(headers["retry-after-ms"] || undefined),
    Number(header) * 1000,
    Date.parse(header ?? "") - Date.now(),
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000, // Gemini says it in the body.
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** The error in a body or an event: under `error`, or flat, and from Gemini inside an array. */
function errorIn(payload: unknown): Record<string, unknown> {
  const outer = Array.isArray(payload) ? payload[0] : payload;
  const inner = isRecord(outer) ? (outer.error ?? outer) : outer;
  return isRecord(inner) ? inner : { message: inner };
}

function wording(error: Record<string, unknown>, whole: string): string {
  if (typeof error.message !== "string") return whole;
  const name = [error.code, error.type].find((part) => typeof part === "string" && part !== "error");
  // OpenRouter's own message says only that the provider behind it failed.
  const upstream = isRecord(error.metadata) && typeof error.metadata.raw === "string" ? ` ${error.metadata.raw}` : "";
  return `${error.message}${name ? ` (${name})` : ""}${upstream}`;
}

/** An error that arrived under status 200. One whose cause is not known counts as having the status `otherwise`. */
export function streamFailure(payload: unknown, otherwise = 500): ModelError {
  const error = errorIn(payload);
  const text = JSON.stringify(error);
  const numeric = Number(error.code) >= 400 && Number(error.code) < 600 ? Number(error.code) : undefined;
  const named = overload.test(text) ? 503 : (statusByName.get(error.code) ?? statusByName.get(error.type));
  const status = numeric ?? named ?? otherwise;
  const retryAfterMs = retryAfter({}, text);
  return new ModelError(kindOf(status, text, retryAfterMs), wording(error, text), { retryAfterMs });
}

/** The failure that a response stands for when it is not an event stream. */
export function responseFailure(status: number, headers: IncomingHttpHeaders, body: string): ModelError {
  const payload = parseJson(body);
  if (status < 300) {
    if ([payload].flat().some((part) => isRecord(part) && part.error)) return streamFailure(payload);
    const type = headers["content-type"] ?? "untyped";
    const message = `The reply is ${type}, not an event stream. Check the provider's base URL and api. It began: ${body}`;
    return new ModelError("protocol", message, { status });
  }
  if (status < 400) {
    const message = `HTTP ${status} points to ${headers.location}. Redirects are not followed; correct the base URL.`;
    return new ModelError("invalid_request", message, { status });
  }
  if (status === 407) {
    return new ModelError("auth", "HTTP 407: the proxy wants a user name and password in its URL.", { status });
  }
  const retryAfterMs = retryAfter(headers, body);
  const kind = advised(kindOf(status, body, retryAfterMs), headers["x-should-retry"]);
  return new ModelError(kind, `HTTP ${status}: ${wording(errorIn(payload), body)}`, { status, retryAfterMs });
}

/** A failure to get any response from `origin`. */
export function connectionFailure(error: NodeJS.ErrnoException, origin: string): ModelError {
  const code = error.code ?? "";
  const message = `Could not reach ${origin}: ${error.message || code}.`;
  if (/CERT|SSL|EPROTO|UNABLE_TO_VERIFY|^HPE_/.test(code)) {
    const advice = "Check the base URL; NODE_EXTRA_CA_CERTS adds a private certificate authority.";
    return new ModelError("protocol", `${message} ${advice}`, { cause: error });
  }
  return new ModelError(code === "ECONNRESET" || code === "EPIPE" ? "transient" : "unavailable", message, {
    cause: error,
  });
}

const messageLimit = 800;
/** Anything shorter is a placeholder for a server that checks no key, and hiding it would garble the message. */
const shortestSecret = 4;

/** The failure as callers see it: on one line, with the model's name, and with no key that the server echoed. */
export function presentable(
  error: ModelError,
  endpoint: Pick<Endpoint, "provider" | "secrets" | "keySource">,
  model: string,
  usage: Usage | undefined,
  hadOutput?: boolean,
): ModelError {
  const { kind, status, retryAfterMs, cause } = error;
  const secrets = endpoint.secrets.filter((secret) => secret.length >= shortestSecret);
  const text = secrets.reduce((text, secret) => text.replaceAll(secret, "[redacted]"), error.message);
  const advice = kind === "auth" && status !== 407 ? ` Check ${endpoint.keySource}.` : "";
  const message = `${endpoint.provider}/${model}: ${oneLine(text, messageLimit)}${advice}`;
  return new ModelError(kind, message, {
    status,
    retryAfterMs,
    usage,
    mayBeBilled: error.mayBeBilled || hadOutput,
    ...(cause !== undefined && { cause }),
  });
}
