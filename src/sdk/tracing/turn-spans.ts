import type { Context } from "@opentelemetry/api";
import type { HookOutcome } from "../../agent/hooks.ts";
import { user } from "../../agent/messages.ts";
import type { FailedTry, ModelIntent, ModelOutcome } from "../../agent/model-call.ts";
import type { ToolIntent, ToolOutcome } from "../../agent/tool-call.ts";
import { beforePrompt, type Opening } from "../../agent/turn.ts";
import type { Message, ToolCall } from "../../models/types.ts";
import type { Content } from "./content.ts";
import { agentLabel, chargeAttributes, chatLabel, finishReasons, toolLabel } from "./conventions.ts";
import { completed, type EffectRecord, type Fold, failed, scopeOfKey } from "./fold.ts";
import { type Part, type SpanTree, turnId } from "./span-tree.ts";

interface Turn {
  part: Part;
  /** Those of the latest reply. */
  calls: readonly ToolCall[];
  /** What the next model call is the first to send. */
  unsent: Message[];
}

/** By run id, the tool calls in this process that are waiting for a run. */
const callers = new Map<string, Context>();

export const callerOf = (runId: string): Context | undefined => callers.get(runId);

/** The name of a tool that does not exist is the model's own text. */
const isMadeUp = ({ name, text }: ToolOutcome) => text.startsWith(`There is no tool "${name.slice(0, 20)}`);

/** Spans for turns, their model calls and their tool calls. `rootTurn` is the scope of a turn that is the whole run. */
export function turnSpans(tree: SpanTree, content: Content | undefined, rootTurn: string | undefined): Fold {
  const turns = new WeakMap<Part, Turn>();

  function turnAround(key: string): Turn {
    const part = tree.get(turnId(scopeOfKey(key))) ?? tree.root;
    return turns.getOrInsert(part, { part, calls: [], unsent: [] });
  }

  const say = (key: string, ...messages: Message[]) => void (content && turnAround(key).unsent.push(...messages));
  const callAt = (key: string) => turnAround(key).calls[Number(key.slice(key.lastIndexOf(".") + 1))];
  const beginTool = (key: string, name = callAt(key)?.name ?? "unknown") =>
    tree.begin(key, toolLabel(name, callAt(key)?.id));

  function onPrompt(key: string, opening: Opening): void {
    const scope = scopeOfKey(key);
    if (scope !== rootTurn) tree.begin(turnId(scope), agentLabel(opening.agent));
    say(key, ...beforePrompt(opening), opening.prompt);
  }

  function onHook(key: string, outcome: HookOutcome): void {
    const { part } = turnAround(key);
    if (outcome.power === "block" || outcome.power === "failed")
      part.resting = failed(outcome.power === "block" ? "blocked" : "hook", content?.text(outcome.reason));
    else if ("context" in outcome && outcome.context) say(key, user(outcome.context));
  }

  function onModel(record: EffectRecord): void {
    const { key } = record;
    const turn = turnAround(key);
    if (record.type === "begin") {
      const { model, agent } = record.intent as ModelIntent;
      turn.part.resting = undefined;
      tree.begin(key, chatLabel(model, agent));
    } else if (record.type === "mark") {
      const { error, charge, retryInMs } = record.data as FailedTry;
      const attributes = { ...(charge && chargeAttributes(charge)), "vera.retry_in_ms": retryInMs };
      tree.end(tree.get(key), { ...failed(error.kind, content?.text(error.message)), attributes });
    } else onReply(key, turn, record.value as ModelOutcome);
  }

  function onReply(key: string, turn: Turn, outcome: ModelOutcome): void {
    if ("error" in outcome) {
      turn.part.resting = failed(outcome.error.kind, content?.text(outcome.error.message));
      return;
    }
    const { message, stop, charge, reset, notices } = outcome;
    const attributes = {
      ...chargeAttributes(charge),
      "gen_ai.response.finish_reasons": [finishReasons[stop]],
      "gen_ai.input.messages": content?.messages([...turn.unsent, ...(notices?.texts ?? []).map((text) => user(text))]),
      "gen_ai.output.messages": content?.messages([message], finishReasons[stop]),
      "vera.compacted": reset?.cut && true,
    };
    tree.end(tree.get(key), { ...completed, attributes });
    Object.assign(turn, { calls: message.calls, unsent: [] });
    if (stop === "refusal") turn.part.resting = failed("refusal");
    else if (message.calls.length === 0) turn.part.resting = completed;
  }

  function onToolBegin(key: string, { runId }: ToolIntent): void {
    const part = beginTool(key);
    if (!runId || !part.open) return;
    callers.set(runId, part.open.context);
    part.onEnd = () => callers.delete(runId);
  }

  function onToolEnd(key: string, outcome: ToolOutcome): void {
    const { name, text, isError } = outcome;
    const call = callAt(key);
    const madeUp = isError && isMadeUp(outcome);
    const attributes = content && {
      "gen_ai.tool.call.arguments": content.text(call && (call.rawInput ?? JSON.stringify(call.input))),
      "gen_ai.tool.call.result": content.text(text),
    };
    const how = isError ? failed(madeUp ? "unknown_tool" : "tool_error") : completed;
    tree.end(beginTool(key, madeUp ? "unknown" : name), { ...how, attributes });
    if (call) say(key, { role: "tool", results: [{ callId: call.id, text }] });
  }

  return (record) => {
    const { key, kind } = record;
    if (kind === "model") return onModel(record);
    if (record.type === "begin" && kind === "tool") return onToolBegin(key, record.intent as ToolIntent);
    if (record.type !== "end") return;
    if (kind === "tool") onToolEnd(key, record.value as ToolOutcome);
    else if (kind === "subagent") beginTool(scopeOfKey(key));
    else if (kind === "prompt") onPrompt(key, record.value as Opening);
    else if (kind === "hook") onHook(key, record.value as HookOutcome);
    else if (kind === "message") say(key, record.value as Message);
  };
}
