/** The provider-neutral shapes that pass between the agent loop and a model. All of them survive a JSON round trip. */

export type JsonSchema = Record<string, unknown>;

export const efforts = ["none", "low", "medium", "high", "xhigh", "max"] as const;
export type Effort = (typeof efforts)[number];

export interface ToolCall {
  id: string;
  name: string;
  /** The parsed arguments, or null where they were cut off or are not JSON; `rawInput` then holds their text. */
  input: unknown;
  rawInput?: string;
}

export interface UserMessage {
  role: "user";
  text: string;
  /** Other conversations start with this same message, so the cache needs an entry that ends here. */
  shared?: boolean;
}

export interface AssistantMessage {
  role: "assistant";
  text: string;
  calls: ToolCall[];
  /** What the provider needs back untouched (reasoning, signatures, phases). Any other provider is never sent it. */
  native?: { provider: string; data: unknown };
}

/** The answers to all the calls of the assistant message before it, in their order. */
export interface ToolMessage {
  role: "tool";
  results: { callId: string; text: string; isError?: boolean }[];
}

/** Never changed once made: adapters keep each message's encoding by its identity. */
export type Message = UserMessage | AssistantMessage | ToolMessage;

export interface ToolSpec {
  name: string;
  description: string;
  inputSchema: JsonSchema;
}

export interface ModelRequest {
  /** The provider's id for the model. */
  model: string;
  /** Who is asking, such as `planner`. It is not sent; a scripted model picks its script by it. */
  agent: string;
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** `none` forbids calls while the tools, and so the cached prefix, stay as they were. */
  toolChoice?: "none";
  /** The shape of the final reply. The adapter enforces it where the provider can, and else states it in the prompt. */
  output?: JsonSchema;
  effort?: Effort;
  maxOutputTokens: number;
}

export interface Usage {
  /** All input, cache reads and writes included. */
  inputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  /** All output, reasoning included. */
  outputTokens: number;
  reasoningTokens?: number;
}

export interface ModelReply {
  message: AssistantMessage;
  /**
   * Calls may run only after `tool_calls`. `max_tokens` means cut off, whatever the provider's own reason was.
   * `continue` asks for the same request again with this reply appended.
   */
  stop: "end" | "tool_calls" | "max_tokens" | "refusal" | "continue";
  /** The provider's own stop reason. */
  stopReason: string;
  /** The model that the provider says it ran. */
  model: string;
  /** Reasoning that the provider made visible. */
  reasoning?: string;
  refusal?: string;
  usage?: Usage;
  /** Set only where the request asked for an effort and the model was sent another one. Null: none could be sent. */
  effort?: Effort | null;
}

export interface Delta {
  type: "text" | "reasoning";
  delta: string;
}

export interface CallOptions {
  signal?: AbortSignal;
  /** Called once, when the response starts to stream. From then on other requests can read what this one cached. */
  onStart?: () => void;
  onDelta?: (delta: Delta) => void;
}

/** One provider's wire protocol. */
export interface ModelAdapter {
  /** The name before the slash in `provider/id`. */
  readonly provider: string;
  /** The model to use where none is named. */
  readonly defaultModel?: string | undefined;
  /** True where nobody chose `defaultModel`, so that a configured model of the same provider comes first. */
  readonly defaultIsPreset?: boolean;
  /** The seller's id in the bundled price data, for a provider that Vera has no preset for. */
  readonly pricedAs?: string | undefined;
  /** The keys that it sends, to be kept out of journals, logs and commands. */
  secrets?(): string[];
  /** Makes one try. It throws a `ModelError`, or the signal's reason once that is aborted. */
  complete(request: ModelRequest, options?: CallOptions): Promise<ModelReply>;
}

/** Dollars per million tokens. */
export interface Price {
  input: number;
  output: number;
  cacheRead?: number;
  cacheWrite?: number;
}

/** A model that is ready to call. */
export interface Model {
  /** `provider/id`. */
  readonly name: string;
  readonly id: string;
  readonly adapter: ModelAdapter;
  readonly effort?: Effort | undefined;
  readonly contextTokens: number;
  /** The output limit to ask for. */
  readonly maxOutputTokens: number;
  /** Dollars for one call with this usage; null where the price is not known. */
  cost(usage: Usage): number | null;
}

/** A model, then its fallbacks in order. */
export type Route = readonly [Model, ...Model[]];
