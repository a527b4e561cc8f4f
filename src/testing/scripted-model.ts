import { setTimeout as sleep } from "node:timers/promises";
import { unlessAborted } from "../base/aborting.ts";
import { ModelError, type ModelErrorKind } from "../models/model-error.ts";
import type { CallOptions, Delta, Message, ModelAdapter, ModelReply, ModelRequest } from "../models/types.ts";
import { type Draft, draftReply, firstHalf, parseCall, retryAfterOf, tokensOf } from "./draft.ts";
import { historyProblem } from "./history.ts";
import { type Fault, type Script, ScriptPlayer, type SeenRequest, see } from "./script.ts";

export interface ScriptedModelOptions {
  /** `scripted` by default. */
  provider?: string;
  /** `model` by default. */
  defaultModel?: string;
  /** A request with more input than this overflows. There is no limit by default. */
  contextTokens?: number;
  /** About how many deltas a reply is split into; 20 by default. */
  chunks?: number;
}

/** What an adapter makes of each fault. Those without a status strike after the stream has begun. */
const failures: Record<Exclude<Fault, "hang">, { kind: ModelErrorKind; status?: number }> = {
  overloaded: { kind: "unavailable", status: 529 },
  overloaded_in_stream: { kind: "unavailable" },
  cut_off: { kind: "transient" },
  reset: { kind: "transient" },
  failed_stop: { kind: "transient" },
  rate_limit: { kind: "unavailable", status: 429 },
  server_error: { kind: "transient", status: 500 },
  quota: { kind: "quota", status: 429 },
  no_credit: { kind: "quota", status: 402 },
  quota_in_stream: { kind: "quota" },
  overflow: { kind: "overflow", status: 400 },
  bad_key: { kind: "auth", status: 401 },
};

const messageTokens = new WeakMap<Message, number>();

function tokensOfMessage(message: Message): number {
  let tokens = messageTokens.get(message);
  if (tokens === undefined) {
    const texts = message.role === "tool" ? message.results.map(({ text }) => text) : [message.text];
    const calls = message.role === "assistant" ? message.calls.map(({ input }) => JSON.stringify(input)) : [];
    tokens = tokensOf([...texts, ...calls].join(""));
    messageTokens.set(message, tokens);
  }
  return tokens;
}

function inputTokensOf({ system, tools, messages }: ModelRequest): number {
  const fixed = tokensOf(system + tools.map((tool) => JSON.stringify(tool)).join(""));
  return messages.reduce((sum, message) => sum + tokensOfMessage(message), fixed);
}

const deltasOf = (draft: Draft): Delta[] =>
  (["reasoning", "text"] as const).flatMap((type) => draft.pieces(draft[type]).map((delta) => ({ type, delta })));

/** Keeps the process alive, as an open connection would. */
async function hang(signal: AbortSignal | undefined): Promise<never> {
  for (;;) await sleep(60_000, undefined, { signal });
}

/** A model that runs in this process and says what its script says. */
export class ScriptedModel implements ModelAdapter {
  readonly provider: string;
  readonly defaultModel: string;
  /** Every request so far, oldest first. */
  readonly requests: SeenRequest[] = [];
  readonly #player: ScriptPlayer;
  readonly #options: ScriptedModelOptions;

  constructor(script: Script, options: ScriptedModelOptions = {}) {
    this.provider = options.provider ?? "scripted";
    this.defaultModel = options.defaultModel ?? "model";
    this.#player = new ScriptPlayer(script);
    this.#options = options;
  }

  async complete(request: ModelRequest, { signal, onStart, onDelta }: CallOptions = {}): Promise<ModelReply> {
    signal?.throwIfAborted();
    const seen = see(request);
    this.requests.push(seen);
    const inputTokens = this.#admit(request);
    const reply = await unlessAborted(this.#player.next(seen, signal), signal);
    const draft = draftReply(reply, seen, request.maxOutputTokens, this.#options.chunks);
    const stream = (deltas: Delta[]) => {
      onStart?.();
      for (const delta of deltas) {
        onDelta?.(delta);
        signal?.throwIfAborted();
      }
    };

    if (reply.fault) {
      const failure = reply.fault === "hang" ? undefined : failures[reply.fault];
      if (!failure?.status) stream(firstHalf(deltasOf(draft)));
      if (!failure) return unlessAborted(hang(signal), signal);
      const details = { status: failure.status, retryAfterMs: retryAfterOf(reply) };
      throw new ModelError(failure.kind, `The script failed this call with "${reply.fault}".`, details);
    }

    const { text, reasoning, stop, outputTokens, reasoningTokens } = draft;
    const refused = stop === "refusal";
    stream(refused ? [] : deltasOf(draft));
    const calls = draft.calls.map((call) => parseCall({ ...call, id: `call_${call.id}` }));
    return {
      message: { role: "assistant", text: refused ? "" : text, calls },
      stop,
      stopReason: stop,
      model: request.model,
      ...(reasoning && { reasoning }),
      ...(refused && { refusal: text }),
      usage: {
        inputTokens,
        cacheReadTokens: 0,
        cacheWriteTokens: 0,
        outputTokens,
        ...(reasoning && { reasoningTokens }),
        ...reply.usage,
      },
    };
  }

  /** Throws unless each list of the script got exactly as many calls as it has entries. */
  assertDone(): void {
    this.#player.assertDone();
  }

  /** Refuses what a provider would refuse, and else returns the size of the input. */
  #admit(request: ModelRequest): number {
    const problem = historyProblem(request.messages);
    if (problem) {
      throw new ModelError("invalid_request", `"${request.agent}" sent an invalid history: ${problem}`, {
        status: 400,
      });
    }
    const tokens = inputTokensOf(request);
    const { contextTokens = Infinity } = this.#options;
    if (tokens <= contextTokens) return tokens;
    throw new ModelError("overflow", `${tokens} tokens do not fit a window of ${contextTokens}.`, { status: 400 });
  }
}
