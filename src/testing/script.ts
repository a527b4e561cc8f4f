import { setTimeout as sleep } from "node:timers/promises";
import { oneLine, plural } from "../base/text.ts";
import { ModelError } from "../models/model-error.ts";
import type { Api } from "../models/settings.ts";
import type { JsonSchema, Message, ToolSpec, Usage } from "../models/types.ts";

/** Every way in which a script can make a call fail. docs/testing.md says what each one does. */
export const faults = [
  "overloaded",
  "overloaded_in_stream",
  "cut_off",
  "reset",
  "failed_stop",
  "rate_limit",
  "server_error",
  "quota",
  "no_credit",
  "quota_in_stream",
  "overflow",
  "bad_key",
  "hang",
] as const;
export type Fault = (typeof faults)[number];

export interface ScriptedCall {
  name: string;
  input?: unknown;
  /** Sent in place of `input`, for arguments that are not JSON. */
  rawInput?: string;
}

export interface ReplyFields {
  text?: string;
  /** Sent as JSON text, after `text`. */
  json?: unknown;
  reasoning?: string;
  calls?: readonly ScriptedCall[];
  /** `max_tokens` also cuts the arguments of the last call in half. */
  stop?: "max_tokens" | "refusal";
  fault?: Fault;
  /** The wait that a fault asks for. `rate_limit` asks for one second unless this says otherwise. */
  retryAfterMs?: number;
  /** The time before the reply starts. */
  delayMs?: number;
  /** Replaces the estimated counts. */
  usage?: Partial<Usage>;
}

export type ScriptedReply = string | ReplyFields;

/** A request as a script sees it, the same whichever way it arrived. */
export interface SeenRequest {
  /** Who is asking. HTTP does not carry that, so there it is the model id. */
  agent: string;
  model: string;
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  output?: JsonSchema | undefined;
  toolChoice?: "none" | undefined;
  /** The number of assistant messages so far. */
  turn: number;
  /** The text of everything after the last assistant message: prompts and tool results. */
  lastText: string;
  /** Over HTTP only. */
  api?: Api;
  /** Over HTTP only. */
  headers?: Record<string, string | string[] | undefined>;
  /** Over HTTP only: the parsed JSON, as it was sent. */
  body?: unknown;
}

export type Responder = (request: SeenRequest) => ScriptedReply | Promise<ScriptedReply>;
export type ScriptEntry = ScriptedReply | Responder;
/** Entries that are used once each, in order, or one function that answers every request. */
export type AgentScript = readonly ScriptEntry[] | Responder;
/** One script for everyone, or one per agent, where the key `*` stands for all the others. */
export type Script = AgentScript | Readonly<Record<string, AgentScript>>;

const anyAgent = "*";

const unscripted = (problem: string, request: SeenRequest) =>
  new ModelError("invalid_request", `${problem} The request ended with: "${oneLine(request.lastText, 200)}"`);

const resolve = (entry: ScriptEntry, request: SeenRequest) => (typeof entry === "function" ? entry(request) : entry);

/**
 * Answers each request with the entry at its `turn`. Unlike a list it keeps no position, so a retry, a new
 * conversation or a restarted process gets the same answer to the same request.
 */
export function byTurn(entries: readonly ScriptEntry[]): Responder {
  return (request) => {
    const entry = entries[request.turn];
    if (entry !== undefined) return resolve(entry, request);
    const has = plural(entries.length, "turn");
    throw unscripted(
      `The script has ${has} for "${request.agent}", which asked for turn ${request.turn + 1}.`,
      request,
    );
  };
}

/** Adds what is derived from the messages. */
export function see<Given extends { messages: readonly Message[] }>(request: Given) {
  const { messages } = request;
  const lastText = messages
    .slice(messages.findLastIndex(({ role }) => role === "assistant") + 1)
    .flatMap((message) => (message.role === "tool" ? message.results.map(({ text }) => text) : message.text))
    .join("\n");
  const turn = messages.reduce((count, { role }) => count + Number(role === "assistant"), 0);
  return { ...request, messages: [...messages], turn, lastText };
}

/** Keeps the position in each list of a script. */
export class ScriptPlayer {
  readonly #scripts: Map<string, AgentScript>;
  readonly #calls = new Map<string, number>();

  constructor(script: Script) {
    const shared = typeof script === "function" || Array.isArray(script);
    this.#scripts = new Map(Object.entries(shared ? { [anyAgent]: script } : script));
    for (const [key, value] of this.#scripts) {
      if (typeof value !== "function" && !Array.isArray(value)) {
        throw new TypeError(`The script for "${key}" must be a list of replies or a function.`);
      }
    }
  }

  /** The reply to a request, once its delay has passed. Throws a permanent error where the script has none. */
  async next(request: SeenRequest, signal?: AbortSignal): Promise<ReplyFields> {
    const given = await resolve(this.#take(request), request);
    const reply = typeof given === "string" ? { text: given } : given;
    if (!reply) throw unscripted(`The script's function returned no reply for "${request.agent}".`, request);
    if (reply.fault && !faults.includes(reply.fault)) {
      throw unscripted(`"${reply.fault}" is not a fault. Use one of: ${faults.join(", ")}.`, request);
    }
    if (reply.delayMs) await sleep(reply.delayMs, undefined, { signal });
    return reply;
  }

  assertDone(): void {
    const problems = [...this.#scripts].flatMap(([key, script]) => {
      const calls = this.#calls.get(key) ?? 0;
      if (typeof script === "function" || calls === script.length) return [];
      const whose = key === anyAgent ? "The script" : `The script for "${key}"`;
      return `${whose} expected ${plural(script.length, "call")} and got ${calls}.`;
    });
    if (problems.length > 0) throw new Error(problems.join("\n"));
  }

  #take(request: SeenRequest): ScriptEntry {
    const { agent } = request;
    const key = this.#scripts.has(agent) ? agent : anyAgent;
    const script = this.#scripts.get(key);
    if (!script) {
      throw unscripted(
        `There is no script for "${agent}", only for: ${[...this.#scripts.keys()].join(", ")}.`,
        request,
      );
    }
    if (typeof script === "function") return script;
    const calls = (this.#calls.get(key) ?? 0) + 1;
    this.#calls.set(key, calls);
    const entry = script[calls - 1];
    if (entry !== undefined) return entry;
    throw unscripted(`The script ends after ${plural(script.length, "call")}; "${agent}" made call ${calls}.`, request);
  }
}
