import type { IncomingHttpHeaders } from "node:http";
import type { Api } from "../../models/settings.ts";
import type { Usage } from "../../models/types.ts";
import type { Draft } from "../draft.ts";
import type { SeenRequest } from "../script.ts";
import type { CachePlan } from "./cache.ts";
import type { Problem } from "./refusal.ts";

/** The faults that are an error body and nothing else. */
type StatusFault = "overloaded" | "rate_limit" | "server_error" | "quota" | "no_credit" | "bad_key";

export interface Answer extends Omit<Draft, "stop"> {
  /** `window`: cut off by the context window. `failed`: the protocol's stop reason that asks for another try. */
  stop: Draft["stop"] | "window" | "failed";
  usage: Usage;
  /** The cache writes that have the longer lifetime. */
  longWriteTokens: number;
  /** Seconds since the epoch. */
  created: number;
}

/** One server-sent event. A stream fault strikes after half of those that are deltas. */
export interface Frame {
  text: string;
  delta?: boolean;
}

export const frame = (data: unknown, event?: string): Frame => ({
  text: `${event ? `event: ${event}\n` : ""}data: ${JSON.stringify(data)}\n\n`,
});

export const asDelta = ({ text }: Frame): Frame => ({ text, delta: true });

export interface Rendering {
  body: unknown;
  frames(): Frame[];
  /** How many of the frames come before any content. */
  openingFrames: number;
  /** How a stream that has sent this many frames reports an error. */
  errorFrames(problem: Problem, sent: number): Frame[];
}

/** A request that passed its protocol's rules. */
export interface Accepted {
  conversation: Pick<SeenRequest, "model" | "system" | "messages" | "tools" | "output" | "toolChoice">;
  stream: boolean;
  /** Whether the model reasons under these settings. */
  reasons: boolean;
  inputTokens: number;
  contextTokens: number;
  maxOutputTokens: number;
  cache: CachePlan;
  render(answer: Answer): Rendering;
}

export interface Protocol {
  api: Api;
  /** The key that a request carries, or undefined. Left out where the service wants none. */
  keyOf?: ((headers: IncomingHttpHeaders) => unknown) | undefined;
  /** Throws a `Refusal` for whatever the real service refuses. */
  accept(body: unknown, headers: IncomingHttpHeaders): Accepted;
  faults: Record<StatusFault, Problem>;
  overflow(tokens: number, limit: number): Problem;
  errorBody(problem: Problem): unknown;
}

export const bearerOf = (headers: IncomingHttpHeaders) => headers.authorization?.match(/^Bearer (.+)$/i)?.[1];
