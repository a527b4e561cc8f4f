import type { Protocol } from "../protocol.ts";
import type { Problem } from "../refusal.ts";

export const errorBody = ({ message, type = "invalid_request_error", param, code }: Problem) => ({
  error: { message, type, param: param ?? null, code: code ?? null },
});

const quota = { status: 429, type: "insufficient_quota" };

export const faults: Protocol["faults"] = {
  overloaded: { status: 503, type: "server_error", code: "server_error", message: "Our servers are overloaded." },
  rate_limit: { status: 429, type: "requests", code: "rate_limit_exceeded", message: "Rate limit reached." },
  server_error: { status: 500, type: "server_error", message: "The server had an error processing your request." },
  quota: { ...quota, code: "insufficient_quota", message: "You exceeded your current quota." },
  no_credit: { ...quota, code: "credit_balance_exhausted", message: "You have no credits remaining." },
  bad_key: { status: 401, code: "invalid_api_key", message: "Incorrect API key provided." },
};

export const overflow: Protocol["overflow"] = (tokens, limit) => ({
  status: 400,
  code: "context_length_exceeded",
  message: `Your input exceeds the context window of this model: ${tokens} tokens, where ${limit} fit.`,
});

export const unknownModel = (model: string, status: number): Problem => ({
  status,
  code: "model_not_found",
  message: `The model '${model}' does not exist.`,
});
