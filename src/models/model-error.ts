import { VeraError } from "../base/errors.ts";
import type { Usage } from "./types.ts";

/**
 * - `unavailable`: no connection, overload or a rate limit. Waiting cures it.
 * - `transient`: a server fault or a broken stream. Another try may cure it.
 * - `quota`: credit or a spending limit is used up.
 * - `overflow`: the request does not fit the context window.
 * - `auth`, `invalid_request`, `protocol` (a reply that cannot be understood): another try would end the same way.
 */
export type ModelErrorKind =
  "unavailable" | "transient" | "quota" | "overflow" | "auth" | "invalid_request" | "protocol";

export interface ModelErrorDetails extends ErrorOptions {
  status?: number | undefined;
  retryAfterMs?: number | undefined;
  /** What the provider reported before the call failed. */
  usage?: Usage | undefined;
  /** The model may have written more than arrived, and been paid for it. */
  mayBeBilled?: boolean | undefined;
}

/** One failed try at a model call. Its message never holds a key. */
export class ModelError extends VeraError {
  readonly kind: ModelErrorKind;
  readonly status: number | undefined;
  readonly retryAfterMs: number | undefined;
  readonly usage: Usage | undefined;
  readonly mayBeBilled: boolean | undefined;

  constructor(kind: ModelErrorKind, message: string, details: ModelErrorDetails = {}) {
    super(`model_${kind}`, message, details);
    this.kind = kind;
    this.status = details.status;
    this.retryAfterMs = details.retryAfterMs;
    this.usage = details.usage;
    this.mayBeBilled = details.mayBeBilled;
  }
}
