import type { Scope } from "../journal/scope.ts";
import type { ModelErrorKind } from "../models/model-error.ts";
import type { Message, ToolCall } from "../models/types.ts";
import type { RunContext } from "./agent.ts";
import type { Conversation } from "./conversation.ts";
import { answering, cutOffNotice, misfitNotice } from "./messages.ts";
import { callModel } from "./model-call.ts";
import { type Output, parseOutput } from "./output.ts";
import { runCalls } from "./tool-call.ts";
import type { Transcript } from "./transcript.ts";

export interface TurnError {
  kind: ModelErrorKind | "refusal" | "max_tokens" | "output" | "limit" | "blocked" | "hook";
  message: string;
}

export type LoopResult<T> =
  | { outcome: "completed"; reply: string; output: T }
  | { outcome: "stopped"; call: ToolCall }
  | { outcome: "failed"; error: TurnError };

export interface Loop<T> {
  transcript: Transcript;
  output?: Output<T> | undefined;
  maxModelCalls?: number | undefined;
  /** A successful call of this tool ends the turn. */
  stopTool?: string | undefined;
  /** Sees each reply without calls before it counts as final. It may add to the conversation, and ask for more. */
  review?: ((key: string, reply: string) => Promise<"final" | "more" | TurnError>) | undefined;
}

const defaultMaxModelCalls = 1000;
const maxCutOffsInARow = 3;

export const failed = (kind: TurnError["kind"], message: string) =>
  ({ outcome: "failed", error: { kind, message } }) as const;

/** The agent loop: calls the model, and the tools that it asks for, until there is a final reply. */
export async function converse<T>(
  scope: Scope,
  context: RunContext,
  conversation: Conversation,
  { transcript, output, stopTool, review, maxModelCalls = defaultMaxModelCalls }: Loop<T>,
): Promise<LoopResult<T>> {
  const { agent } = conversation;
  // Messages are recorded, so that a later Vera with other wording still rebuilds the history that the model saw.
  const say = async (key: string, message: Message) =>
    conversation.add(await scope.effect(key, "message", () => message));
  let cutOffs = 0;
  let misfits = 0;
  let toolChoice: "none" | undefined;

  for (let n = 1; n <= maxModelCalls; n++) {
    const reply = await scope.effect(`model.${n}`, "model", (effect) =>
      callModel(effect, context, conversation, { toolChoice, transcript }),
    );
    transcript.note(reply.substitutions);
    if ("error" in reply) return { outcome: "failed", error: reply.error };
    transcript.add(reply);
    if (reply.stop === "refusal") return failed("refusal", `The model refused. ${reply.refusal ?? ""}`.trim());
    const { message } = reply;
    conversation.commit(reply, message, reply.charge.usage);

    cutOffs = reply.stop === "max_tokens" ? cutOffs + 1 : 0;
    if (cutOffs > 0) {
      await say(`cut-off.${n}`, cutOffNotice(message));
      if (cutOffs === maxCutOffsInARow)
        return failed("max_tokens", "The model's replies keep running past the output limit.");
    } else if (message.calls.length > 0) {
      const outcomes = await runCalls(scope, `tool.${n}`, context, agent, message.calls);
      conversation.add(answering(message.calls, outcomes));
      const call = message.calls.find(({ name }, index) => name === stopTool && !outcomes[index]?.isError);
      if (call) return { outcome: "stopped", call };
    } else if (reply.stop !== "continue") {
      const verdict = (await review?.(`review.${n}`, message.text)) ?? "final";
      if (typeof verdict === "object") return { outcome: "failed", error: verdict };
      toolChoice = undefined;
      if (verdict === "more") continue;

      const parsed = output ? await scope.load(() => parseOutput(output, message.text)) : { value: undefined as T };
      if ("value" in parsed) return { outcome: "completed", reply: message.text, output: parsed.value };
      if (++misfits > (output?.retries ?? 0))
        return failed("output", `The reply is not the JSON that was asked for: ${parsed.problem}`);
      // Now only the answer is wanted, and some servers enforce a schema only when no call is allowed.
      if (agent.tools.length > 0) toolChoice = "none";
      await say(`misfit.${n}`, misfitNotice(parsed.problem));
    }
  }
  return failed("limit", `The agent had not finished after ${maxModelCalls} model calls.`);
}
