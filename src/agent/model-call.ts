import type { Effect } from "../journal/scope.ts";
import { ModelError, type ModelErrorKind } from "../models/model-error.ts";
import { retryDelay } from "../models/retry.ts";
import type { Delta, Message, Model, ModelReply, ModelRequest, Usage } from "../models/types.ts";
import type { RunContext } from "./agent.ts";
import { leastOutputTokens } from "./budget.ts";
import { queueForCache } from "./cache-warming.ts";
import { tokensIn } from "./compaction.ts";
import type { Conversation, Prelude } from "./conversation.ts";
import type { Amount, Charge } from "./spend.ts";

/** The intent, marks and result of a `model` effect. */
export interface ModelIntent {
  agent: string;
  model: string;
  reserve: Amount;
}

export interface FailedTry {
  model: string;
  error: { kind: ModelErrorKind; message: string };
  charge?: Charge | undefined;
  /** The reply broke off, so the budget counts the whole reservation. */
  forfeit?: true | undefined;
  /** How long until the same model is tried again; absent when it is not. */
  retryInMs?: number | undefined;
}

/** Something ran in place of what was asked for. `from` and `to` are models, or efforts. */
export interface Substitution {
  kind: "model" | "effort";
  from: string;
  to: string;
  reason: string;
}

export interface ModelReplied extends Prelude, Pick<ModelReply, "message" | "stop" | "refusal"> {
  agent: string;
  model: string;
  charge: Charge;
  substitutions?: Substitution[] | undefined;
}

export type ModelOutcome =
  | ModelReplied
  | { agent: string; error: { kind: ModelErrorKind | "limit"; message: string }; substitutions?: Substitution[] };

interface CallOptions extends Pick<ModelRequest, "toolChoice"> {
  /** Gets the text as it streams, so that an abort does not lose it. */
  transcript: { partial: string };
}

const triesPerModel = 6;
/** A run that cannot wait out an outage gives up rather than obey a longer `Retry-After`. */
const longestShortWaitMs = 120_000;
const pauseBetweenRoundsMs = 30_000;

/** Gets one reply: through retries, compaction after an overflow, and the route's fallbacks. */
export async function callModel(
  effect: Effect,
  context: RunContext,
  conversation: Conversation,
  options: CallOptions,
): Promise<ModelOutcome> {
  const { route, name: agent } = conversation.agent;
  // Before the first reply, an unreachable provider is more likely a wrong address than an outage.
  const patient = context.durable && context.budget.spend.replies > 0;
  const substitutions: Substitution[] = [];
  const current = () => route[conversation.routeIndex] as Model;
  for (;;) {
    const errors: ModelError[] = [];
    for (let tried = 0; tried < route.length; tried++) {
      const result = await callOne(effect, context, conversation, options, patient && route.length === 1);
      if (!(result instanceof ModelError)) {
        return substitutions.length > 0
          ? { ...result, substitutions: [...substitutions, ...(result.substitutions ?? [])] }
          : result;
      }
      errors.push(result);
      if (!isOutage(result) && result.kind !== "quota") break;
      const from = current().name;
      conversation.routeIndex = (conversation.routeIndex + 1) % route.length;
      if (tried + 1 < route.length)
        substitutions.push({ kind: "model", from, to: current().name, reason: result.message });
    }
    const { kind, message } = errors.at(-1) as ModelError;
    if (patient && errors.some((error) => error.kind === "unavailable") && errors.every(mayPass)) {
      await effect.sleep(pauseBetweenRoundsMs);
      continue;
    }
    // A model that took this conversation before and refuses it now would refuse it on every resume too.
    const hopeless = kind === "overflow" || (kind === "invalid_request" && conversation.hasReplyFrom(current()));
    if (!context.durable || hopeless || (context.handlesFailures && kind !== "quota"))
      return { agent, error: { kind, message }, substitutions };
    return kind === "quota" ? effect.pause({ reason: "quota", summary: message }) : effect.fail(message);
  }
}

const isOutage = ({ kind }: ModelError) => kind === "unavailable" || kind === "transient";
const mayPass = (error: ModelError) => isOutage(error) || error.kind === "quota";

/** Tries the conversation's current model until it replies, or its last error stands. */
async function callOne(
  effect: Effect,
  context: RunContext,
  conversation: Conversation,
  { toolChoice, transcript }: CallOptions,
  patient: boolean,
): Promise<ModelOutcome | ModelError> {
  const { name: agent, system, route } = conversation.agent;
  const model = route[conversation.routeIndex] as Model;
  const { tools, output, hash } = conversation.prefix;
  let overflowed = false;
  let faults = 0;
  for (let tries = 1; ; tries++) {
    const { prelude, messages, inputTokens } = conversation.draft(model, context.notices, overflowed);
    const maxOutputTokens = await reserve(effect, context, agent, model, inputTokens);
    if (typeof maxOutputTokens === "string") return { agent, error: { kind: "limit", message: maxOutputTokens } };
    const request = {
      model: model.id,
      agent,
      system,
      messages,
      tools,
      toolChoice,
      output,
      effort: model.effort,
      maxOutputTokens,
    };
    const onStart = await queueForCache(model, hash, messages, effect.signal);
    const charge = (usage: Usage): Charge => ({ usage, usd: model.cost(usage) });
    const estimate = (outputTokens: number) => ({ inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0 });
    let streamed = 0;
    try {
      const onDelta = (delta: Delta) => {
        onStart();
        if (delta.type === "text") transcript.partial += delta.delta;
        streamed += delta.delta.length;
        context.onDelta?.(delta, { key: effect.key, agent });
      };
      const reply = await model.adapter.complete(request, { signal: effect.signal, onStart, onDelta }).finally(onStart);
      const { message, stop, refusal, usage = estimate(tokensIn(message)) } = reply;
      return {
        agent,
        model: model.name,
        ...prelude,
        message,
        stop,
        refusal,
        charge: charge(usage),
        substitutions: effortSubstitution(model, reply),
      };
    } catch (error) {
      if (!(error instanceof ModelError) || effect.signal.aborted) throw error;
      transcript.partial = "";
      const delay = retryDelay(error, tries);
      const waitsOut = patient && error.kind === "unavailable";
      const compacts: boolean = error.kind === "overflow" && !overflowed && hasCut(conversation, model, messages);
      const retries = waitsOut || (isOutage(error) && ++faults < triesPerModel && delay <= longestShortWaitMs);
      const used = error.usage ?? (streamed > 0 ? estimate(Math.ceil(streamed / 3)) : undefined);
      const retryInMs = retries ? Math.max(delay, tries > triesPerModel ? 1000 : 0) : compacts ? 0 : undefined;
      const failure = { kind: error.kind, message: context.workspace.redact(error.message) };
      const forfeit = streamed > 0 || error.mayBeBilled || undefined;
      effect.mark({
        model: model.name,
        error: failure,
        charge: used && charge(used),
        forfeit,
        retryInMs,
      } satisfies FailedTry);
      if (retryInMs === undefined) return new ModelError(failure.kind, failure.message, { cause: error });
      overflowed ||= compacts;
      await effect.sleep(retryInMs);
    }
  }
}

function effortSubstitution({ name, effort: from }: Model, { effort }: ModelReply): Substitution[] | undefined {
  if (!from || effort === undefined) return undefined;
  return [{ kind: "effort", from, to: effort ?? "default", reason: `${name} does not take the effort "${from}".` }];
}

/** Whether compacting would make the request shorter than the one that was refused. */
function hasCut(conversation: Conversation, model: Model, refused: readonly Message[]): boolean {
  const { prelude, messages } = conversation.draft(model, [], true);
  return prelude.reset?.cut !== undefined && tokensIn(messages) < tokensIn(refused);
}

/** Records a reservation for the call, and returns how many tokens its reply may take, or why a cap forbids it. */
async function reserve(effect: Effect, { budget, caps }: RunContext, agent: string, model: Model, inputTokens: number) {
  const wanted = Math.min(model.maxOutputTokens, Math.max(model.contextTokens - inputTokens, leastOutputTokens));
  for (;;) {
    const offer = budget.offer(model, inputTokens, wanted, caps);
    // No flag raises a cap, so there is nothing to pause for.
    if (offer.fits === "never" && offer.capped) return offer.summary;
    if (offer.fits === "never") return effect.pause({ reason: "budget", summary: offer.summary, limit: offer.limit });
    if (offer.fits === "now") {
      await effect.begin({ agent, model: model.name, reserve: offer.reserve } satisfies ModelIntent);
      return offer.outputTokens;
    }
    await budget.nextSettlement(effect.signal);
  }
}
