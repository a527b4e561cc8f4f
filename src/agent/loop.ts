import type { Scope } from "../journal/scope.ts";
import type { ModelErrorKind } from "../models/model-error.ts";
import type { AssistantMessage, Message, ToolCall } from "../models/types.ts";
import type { ToolResult } from "../tools/tool.ts";
import type { RunContext } from "./agent.ts";
import type { Conversation } from "./conversation.ts";
import { callModel } from "./model-call.ts";
import { jsonSchemaOf, type Output, parseOutput } from "./output.ts";
import { stricter } from "./policy.ts";
import { runCalls, type ToolOutcome } from "./tool-call.ts";

export interface Turn<T> {
  /** A function runs inside an effect, so it may look at the world. */
  prompt: string | (() => Promise<string>);
  output?: Output<T> | undefined;
  maxModelCalls?: number | undefined;
  /** A successful call of this tool ends the turn. */
  stopTool?: string | undefined;
  /** Runs after each reply whose calls could have changed the workspace. It may await only the scope. */
  afterChanges?: ((scope: Scope, key: string, outcomes: readonly ToolOutcome[]) => Promise<unknown>) | undefined;
}

export interface TurnError {
  kind: ModelErrorKind | "refusal" | "max_tokens" | "output" | "limit";
  message: string;
}

/** `text` is all the visible text of the turn, and `reply` the last of it. */
export type TurnResult<T> = { text: string } & (
  | { outcome: "completed"; reply: string; output: T }
  | { outcome: "stopped"; call: ToolCall }
  | { outcome: "failed"; error: TurnError }
);

const defaultMaxModelCalls = 500;
const maxCutOffsInARow = 3;

/** The agent loop: from a prompt to the final reply. Calling it again with one conversation continues that. */
export async function runTurn<T = undefined>(
  scope: Scope,
  run: RunContext,
  conversation: Conversation,
  { prompt, output, stopTool, afterChanges, maxModelCalls = defaultMaxModelCalls }: Turn<T>,
): Promise<TurnResult<T>> {
  const { tools, posture = run.policy.posture } = conversation.agent;
  const context = { ...run, policy: { ...run.policy, posture: stricter(posture, run.policy.posture) } };
  const texts: string[] = [];
  const text = () => texts.join("\n\n");
  const failed = (error: TurnError) => ({ outcome: "failed", text: text(), error }) as const;
  // Messages are recorded, so that a later Vera with other wording still rebuilds the history that the model saw.
  const say = async (key: string, message: () => Message | Promise<Message>) =>
    conversation.add(await scope.effect(key, "message", message));

  await say("prompt", async () => user(run.workspace.redact(typeof prompt === "string" ? prompt : await prompt())));
  let cutOffs = 0;
  let misfits = 0;
  for (let n = 1; n <= maxModelCalls; n++) {
    // After a reply that did not fit, only the answer is wanted. Some servers enforce a schema only then.
    const toolChoice = misfits > 0 && tools.length > 0 ? ("none" as const) : undefined;
    const reply = await scope.effect(`model.${n}`, "model", (effect) =>
      callModel(effect, context, conversation, { output: output && jsonSchemaOf(output.schema), toolChoice }),
    );
    if ("error" in reply) return failed(reply.error);
    if (reply.stop === "refusal")
      return failed({ kind: "refusal", message: `The model refused. ${reply.refusal ?? ""}`.trim() });
    const { message } = reply;
    conversation.commit(reply, message, reply.charge.usage);
    if (message.text) texts.push(message.text);

    cutOffs = reply.stop === "max_tokens" ? cutOffs + 1 : 0;
    if (cutOffs > 0) {
      await say(`cut-off.${n}`, () => cutOffNotice(message));
      if (cutOffs === maxCutOffsInARow)
        return failed({ kind: "max_tokens", message: "The model's replies keep running past the output limit." });
    } else if (message.calls.length > 0) {
      const outcomes = await runCalls(scope, `tool.${n}`, context, tools, message.calls);
      conversation.add(answering(message.calls, outcomes));
      const changing = message.calls.some((call) =>
        tools.some((tool) => tool.name === call.name && tool.access !== "read"),
      );
      if (changing) await afterChanges?.(scope, `changes.${n}`, outcomes);
      const call = message.calls.find(({ name }, index) => name === stopTool && !outcomes[index]?.isError);
      if (call) return { outcome: "stopped", text: text(), call };
    } else if (reply.stop !== "continue") {
      const parsed = output ? parseOutput(output, message.text) : { value: undefined as T };
      if ("value" in parsed) return { outcome: "completed", text: text(), reply: message.text, output: parsed.value };
      if (++misfits > (output?.retries ?? 0))
        return failed({ kind: "output", message: `The reply is not the JSON that was asked for: ${parsed.problem}` });
      await say(`misfit.${n}`, () =>
        user(`That reply cannot be used: ${parsed.problem}\nSend the whole corrected JSON, and nothing else.`),
      );
    }
  }
  return failed({ kind: "limit", message: `The agent had not finished after ${maxModelCalls} model calls.` });
}

const user = (text: string): Message => ({ role: "user", text });

const answering = (calls: readonly ToolCall[], results: readonly ToolResult[]): Message => ({
  role: "tool",
  results: results.map(({ text, isError }, index) => ({ callId: (calls[index] as ToolCall).id, text, isError })),
});

/** No call of a cut-off reply runs, not even a complete one, but each still needs its result. */
function cutOffNotice({ calls }: AssistantMessage): Message {
  const why = "Your reply was cut off at the output limit";
  if (calls.length === 0) return user(`${why}. Give it again from the start, and make it shorter.`);
  const text = `${why}, so none of its calls ran. Send them again in smaller pieces.`;
  return answering(
    calls,
    calls.map(() => ({ text, isError: true })),
  );
}
