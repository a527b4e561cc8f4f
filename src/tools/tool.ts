import { VeraError } from "../base/errors.ts";
import type { ToolSpec } from "../models/types.ts";
import type { Location, Placement } from "../workspace/types.ts";

/**
 * What a call wants to do. The permission gate judges this and nothing else.
 * `name` is the tool's, for `allow` and `deny` rules to match.
 */
export type Access =
  | { kind: "read" | "write"; location?: Location; name?: string }
  | { kind: "shell"; line: string; network: boolean }
  | { kind: "external"; name: string };

export interface ToolResult {
  /** For the model. */
  text: string;
  isError?: boolean;
  /** For a screen; the model never sees it. */
  details?: { diff?: string; exitCode?: number; wrote?: string };
}

/**
 * A call passes through three stages, so that nothing is read before the gate allows it, a person can see exactly what
 * would happen, and the journal holds the intent before anything changes: `open`, `prepare`, `run`.
 * Any stage may throw a `ToolError`.
 */
export interface Tool extends ToolSpec {
  /** The widest access that a call can ask for. `read` calls of one reply run at the same time. */
  access: Access["kind"];
  /** Checks the model's arguments. It opens no file. */
  open(input: unknown): Call | Promise<Call>;
  /**
   * Finds out what became of an action that a crash cut off, from its `intent`: its result if it took place, or
   * undefined if it did not. Without this, a `read` tool runs again, and any other is reported as possibly partly run.
   */
  settle?(intent: unknown): Promise<ToolResult | undefined>;
}

export interface Call {
  /** One line, such as `edit src/parser.ts`. */
  summary: string;
  access: Access;
  /** Works out the action. It changes nothing. */
  prepare(): Action | Promise<Action>;
}

export interface Action {
  /** The whole diff or command, for the person who is asked. */
  preview?(): string;
  /** Journalled before `run`, and handed to `settle` after a crash. */
  intent?: unknown;
  run(context: { signal: AbortSignal; placement: Placement }): Promise<ToolResult>;
}

/** A failure that the model can act on. Its message becomes the call's result. */
export class ToolError extends VeraError {
  constructor(message: string, options?: ErrorOptions) {
    super("tool_error", message, options);
  }
}
