import type { Protocol } from "../protocol.ts";
import type { Problem } from "../refusal.ts";

const types: Record<number, string> = {
  401: "authentication_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  500: "api_error",
  529: "overloaded_error",
};

export const errorBody = ({ status, message, code }: Problem) => ({
  type: "error",
  error: { type: types[status] ?? "invalid_request_error", message, ...(code && { details: { error_code: code } }) },
  request_id: "req_scripted",
});

export const faults: Protocol["faults"] = {
  overloaded: { status: 529, message: "Overloaded" },
  rate_limit: { status: 429, message: "This request would exceed your organization's rate limit." },
  server_error: { status: 500, message: "Internal server error" },
  quota: { status: 429, message: "Your spend limit has been reached.", code: "enforced_spend_limit_reached" },
  no_credit: { status: 400, message: "Your credit balance is too low to access the Anthropic API." },
  bad_key: { status: 401, message: "invalid x-api-key" },
};

export const overflow: Protocol["overflow"] = (tokens, limit) => ({
  status: 400,
  message: `prompt is too long: ${tokens} tokens > ${limit} maximum`,
});
