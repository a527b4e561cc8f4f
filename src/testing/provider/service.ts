import type { IncomingMessage, ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { messageOf } from "../../base/errors.ts";
import type { Api } from "../../models/settings.ts";
import type { Usage } from "../../models/types.ts";
import { draftReply, retryAfterOf } from "../draft.ts";
import { type Fault, type ReplyFields, type Script, ScriptPlayer, type SeenRequest, see } from "../script.ts";
import { CacheLedger, type Quote } from "./cache.ts";
import { sendBody, sendProblem, sendStream, streamProblem } from "./delivery.ts";
import type { Accepted, Answer, Protocol } from "./protocol.ts";
import { type Problem, Refusal, refuse } from "./refusal.ts";

export interface ServiceOptions {
  script: Script;
  /** The key that requests must carry. By default any key, or none, will do. */
  apiKey?: string;
  /** Replaces every model's context window. */
  contextTokens?: number;
  /** About how many deltas a reply is split into; 20 by default. */
  chunks?: number;
  /** The clock by which cache entries expire, in milliseconds. */
  now?: () => number;
  /** `false` leaves `requests` empty. Each one holds its whole history, which is too much for long runs. */
  record?: boolean;
}

export interface BilledUsage extends Usage {
  /** What the input cost, in tokens at the base price: reads count for less than one, writes for more. */
  inputCost: number;
}

export interface ProviderRequest extends SeenRequest {
  /** Set once the reply has started. */
  usage?: BilledUsage;
}

/** A request that broke a rule, or for which the script had no reply. A scripted fault is not one. */
export interface Rejection {
  /** Undefined for a request to an unknown path. */
  api: Api | undefined;
  status: number;
  message: string;
}

const maxBodyBytes = 32 * 1024 * 1024;

async function readJson(request: IncomingMessage): Promise<unknown> {
  const bytes = await buffer(request);
  if (bytes.length > maxBodyBytes) refuse("Request exceeds the maximum size", { status: 413 });
  return JSON.parse(bytes.toString());
}

/** Takes a request through the rules, the script and the bill, whatever its protocol. */
export class Service {
  readonly requests: ProviderRequest[] = [];
  readonly rejections: Rejection[] = [];
  readonly usage = { calls: 0, inputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0, outputTokens: 0, inputCost: 0 };
  readonly player: ScriptPlayer;
  readonly #options: ServiceOptions;
  readonly #now: () => number;
  readonly #cache: CacheLedger;

  constructor(options: ServiceOptions) {
    this.player = new ScriptPlayer(options.script);
    this.#options = options;
    this.#now = options.now ?? Date.now;
    this.#cache = new CacheLedger(this.#now);
  }

  async serve(protocol: Protocol, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const left = new AbortController();
    response.once("close", () => response.writableEnded || left.abort());
    try {
      await this.#answer(protocol, request, response, left.signal);
    } catch (error) {
      if (request.socket.destroyed) return;
      // A broken script is a 400 too, so that the client stops at once and shows the reason.
      const problem = error instanceof Refusal ? error.problem : { status: 400, message: messageOf(error) };
      this.rejections.push({ api: protocol.api, status: problem.status, message: problem.message });
      sendProblem(response, protocol, problem);
    }
  }

  async #answer(protocol: Protocol, request: IncomingMessage, response: ServerResponse, left: AbortSignal) {
    const { apiKey, contextTokens, chunks, record = true } = this.#options;
    const { api, keyOf } = protocol;
    const { headers } = request;
    const body = await readJson(request);
    if (apiKey !== undefined && keyOf && keyOf(headers) !== apiKey) throw new Refusal(protocol.faults.bad_key);
    const accepted = protocol.accept(body, headers);
    const { conversation, inputTokens, maxOutputTokens } = accepted;
    const window = contextTokens ?? accepted.contextTokens;
    if (inputTokens > window) throw new Refusal(protocol.overflow(inputTokens, window));

    const seen: ProviderRequest = see({ ...conversation, agent: conversation.model, api, headers, body });
    if (record) this.requests.push(seen);
    const quote = this.#cache.quote(`${api} ${seen.model}`, accepted.cache);
    const reply = await this.player.next(seen, left);
    left.throwIfAborted();

    const { fault } = reply;
    const problem = statusProblem(protocol, fault, accepted.stream, window);
    if (problem) return sendProblem(response, protocol, problem, retryAfterOf(reply));
    if (isSilent(reply)) return fault === "reset" ? void response.destroy() : undefined;

    const room = window - inputTokens;
    const spoken = accepted.reasons ? reply : { ...reply, reasoning: "" };
    const draft = draftReply(spoken, seen, Math.min(maxOutputTokens, room), chunks);
    const { outputTokens, reasoningTokens } = draft;
    const usage = this.#bill(accepted, quote, { outputTokens, reasoningTokens, ...reply.usage });
    seen.usage = usage;
    let stop: Answer["stop"] = fault === "failed_stop" ? "failed" : draft.stop;
    if (stop === "max_tokens" && outputTokens === room) stop = "window";
    const longWriteTokens = Math.min(quote.longWriteTokens, usage.cacheWriteTokens);
    const created = Math.floor(this.#now() / 1000);
    const rendering = accepted.render({ ...draft, stop, usage, longWriteTokens, created });
    if (accepted.stream) sendStream(response, rendering, fault, streamProblem(protocol, fault));
    else sendBody(response, rendering, fault);
  }

  #bill({ inputTokens, cache }: Accepted, quote: Quote, given: Partial<Usage> & Pick<Usage, "outputTokens">) {
    quote.commit();
    // A scripted input count has nothing to do with what the cache holds.
    const [cacheReadTokens, cacheWriteTokens] = "inputTokens" in given ? [0, 0] : [quote.readTokens, quote.writeTokens];
    const usage = { inputTokens, cacheReadTokens, cacheWriteTokens, ...given };
    const inputCost =
      usage.inputTokens +
      usage.cacheReadTokens * (cache.readPrice - 1) +
      usage.cacheWriteTokens * (quote.writePrice - 1);
    const billed = { ...usage, inputCost };
    this.usage.calls += 1;
    for (const key of ["inputTokens", "cacheReadTokens", "cacheWriteTokens", "outputTokens", "inputCost"] as const) {
      this.usage[key] += billed[key];
    }
    return billed;
  }
}

/** The error with which a fault answers before any reply starts. */
function statusProblem(protocol: Protocol, fault: Fault | undefined, stream: boolean, window: number) {
  if (fault === "overflow") return protocol.overflow(window + 1, window);
  const byFault: Partial<Record<Fault, Problem>> = protocol.faults;
  return (fault && byFault[fault]) ?? (stream ? undefined : streamProblem(protocol, fault));
}

/** With nothing to say first, a hang or a reset comes before the response's headers. */
const isSilent = ({ fault, text, json, reasoning, calls }: ReplyFields) =>
  (fault === "hang" || fault === "reset") && !(text || json || reasoning || calls);
