import { jsonSchemaOf } from "../base/schema.ts";
import type { Scope } from "../journal/scope.ts";
import type { UserMessage } from "../models/types.ts";
import type { RunContext } from "./agent.ts";
import type { Conversation } from "./conversation.ts";
import { consult, type Hooks, mutated, type Reroute } from "./hooks.ts";
import { converse, failed, type Loop, type LoopResult } from "./loop.ts";
import { user } from "./messages.ts";
import { stricter } from "./policy.ts";
import { Transcript } from "./transcript.ts";

/** A prompt whose `lead` is a message of its own, which other turns that begin with it read from the cache. */
export interface SplitPrompt {
  lead?: string | undefined;
  text: string;
}

export interface Turn<T> extends Partial<Omit<Loop<T>, "review">> {
  /** A function runs inside an effect, so it may look at the world. */
  prompt: string | (() => Promise<string | SplitPrompt>);
  /** Said before the prompt, unless the conversation holds it already. */
  preface?: readonly UserMessage[] | undefined;
  /** False where the preface states the output's schema, so that the request need not. */
  sendSchema?: boolean | undefined;
  hooks?: (Hooks & { reroute: Reroute }) | undefined;
}

/** The result of a `prompt` effect. */
export interface Opening {
  agent: string;
  preface: UserMessage[];
  lead?: UserMessage;
  prompt: UserMessage;
}

export const beforePrompt = ({ preface, lead }: Opening): UserMessage[] => (lead ? [...preface, lead] : preface);

export type TurnResult<T> = LoopResult<T> & { text: string };

/** From a prompt to the final reply. Calling it again with one conversation continues that. */
export async function runTurn<T = undefined>(
  scope: Scope,
  run: RunContext,
  conversation: Conversation,
  turn: Turn<T>,
): Promise<TurnResult<T>> {
  const { transcript = new Transcript(), output, hooks, preface = [], sendSchema = true } = turn;
  const { redact } = run.workspace;
  let { agent } = conversation;
  const context = {
    ...run,
    policy: { ...run.policy, posture: stricter(agent.posture ?? "full_access", run.policy.posture) },
  };
  const offered = agent.tools.map(({ name }) => name);
  const ending = (result: LoopResult<T>) => ({ ...result, text: transcript.text });

  const held = preface.filter(({ text }) => conversation.holding(text));
  const opening = await scope.effect<Opening>("prompt", "prompt", async () => {
    const given = typeof turn.prompt === "string" ? turn.prompt : await turn.prompt();
    const { lead, text }: SplitPrompt = typeof given === "string" ? { text: given } : given;
    return {
      agent: agent.name,
      preface: preface
        .filter((message) => !held.includes(message))
        .map((message) => ({ ...message, text: redact(message.text) })),
      ...(lead && { lead: { ...user(redact(lead)), shared: true } }),
      prompt: user(redact(text)),
    };
  });
  conversation.open([...held, ...beforePrompt(opening)], opening.prompt);
  const prompt = opening.prompt.text;

  if (hooks?.prepareTurn) {
    const { name: model, effort } = agent.route[0];
    const start = { prompt, agent: agent.name, tools: [...offered], model, effort };
    const decision = await consult(scope, "prepare", context, "prepareTurn", offered, () => hooks.prepareTurn?.(start));
    if (decision.power === "failed") return ending(failed("hook", decision.reason));
    if (decision.power === "block") return ending(failed("blocked", decision.reason));
    if (decision.power === "mutate") {
      agent = await mutated(scope, agent, decision, hooks.reroute);
      if (decision.context?.trim()) conversation.add(user(decision.context));
    }
  }
  conversation.cast(agent, output && sendSchema ? jsonSchemaOf(output.schema) : undefined);

  let continuations = 0;
  const review: Loop<T>["review"] = async (key, reply) => {
    const decision = await consult(scope, key, context, "beforeTurnEnds", offered, async () => {
      const decision = await hooks?.beforeTurnEnds?.({ prompt, reply, continuations });
      return continuations > 0 && decision?.power === "continue" ? undefined : decision;
    });
    if (decision.power === "failed") return { kind: "hook", message: decision.reason };
    if (decision.power !== "continue") return "final";
    continuations++;
    conversation.add(user(decision.context));
    transcript.startAfresh();
    return "more";
  };
  return ending(
    await converse(scope, context, conversation, { ...turn, transcript, review: hooks?.beforeTurnEnds && review }),
  );
}
