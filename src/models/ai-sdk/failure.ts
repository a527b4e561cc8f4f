import type { IncomingHttpHeaders } from "node:http";
import { codeOf, messageOf } from "../../base/errors.ts";
import { ModelError } from "../model-error.ts";
import { connectionFailure, responseFailure, streamFailure } from "../wire/failure.ts";
import { isRecord } from "../wire/json.ts";

/** The fields of the AI SDK's `APICallError`, some of which its errors from inside a stream have too. */
interface CallError {
  name?: string;
  url?: string;
  statusCode?: number;
  responseHeaders?: IncomingHttpHeaders;
  responseBody?: string;
  data?: unknown;
  cause?: unknown;
}

/** Bedrock names a fault inside a stream by its exception. */
const bedrockStatuses = new Map([
  ["throttlingException", 429],
  ["serviceUnavailableException", 503],
  ["validationException", 400],
]);

function systemErrorIn(error: unknown, depth = 0): NodeJS.ErrnoException | undefined {
  if (!(error instanceof Error) || depth > 4) return undefined;
  return typeof codeOf(error) === "string" ? error : systemErrorIn(error.cause, depth + 1);
}

/** What a provider threw or streamed, by the rules of Vera's own adapters. `streaming`: the response had begun. */
export function classify(error: unknown, streaming: boolean): ModelError {
  const { name = "", url, statusCode, responseHeaders = {}, responseBody, data, cause } = Object(error) as CallError;
  const message = messageOf(error);
  if (statusCode !== undefined && statusCode >= 300) {
    const body = responseBody || JSON.stringify(data ?? { message });
    return responseFailure(statusCode, responseHeaders, body);
  }
  if (!(error instanceof Error)) {
    const exception = Object.keys(Object(error)).find((key) => bedrockStatuses.has(key));
    const payload = isRecord(error) ? (exception ? error[exception] : (data ?? error)) : error;
    return streamFailure(payload, bedrockStatuses.get(exception ?? ""));
  }
  if (/^AI_Load(APIKey|Setting)Error$/.test(name) || /credential/i.test(message))
    return new ModelError("auth", message);
  if (name === "AI_TypeValidationError") return new ModelError("protocol", message);
  if (streaming || statusCode !== undefined) return streamFailure(data ?? { message });
  const unreached = systemErrorIn(error) ?? (url && cause instanceof Error ? cause : undefined);
  if (!unreached) return new ModelError("invalid_request", message);
  // `fetch` has a code of its own for a connection that the other side closed.
  if (codeOf(unreached) === "UND_ERR_SOCKET") return new ModelError("transient", message);
  return connectionFailure(unreached, url && URL.canParse(url) ? new URL(url).origin : "the provider");
}
