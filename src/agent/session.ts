import type { JournalRecord } from "../journal/records.ts";
import type { Message, ToolCall } from "../models/types.ts";
import type { ToolResult } from "../tools/tool.ts";
import type { Conversation } from "./conversation.ts";
import type { HookOutcome } from "./hooks.ts";
import { answering, mayHaveRun, user } from "./messages.ts";
import type { ModelOutcome } from "./model-call.ts";
import { beforePrompt, type Opening } from "./turn.ts";

/** A session's journal has one scope for each turn. */
export const turnKey = (attempt: number): string => `turn.${attempt}`;

type Effect = { name: string; kind: string; value: unknown };

/**
 * Rebuilds a session's history from its records, without running any turn again. A turn that the model never answered
 * is left out, so that a blocked or oversized prompt does not reach it later.
 */
export function foldSession(records: readonly JournalRecord[], conversation: Conversation): void {
  const turns = new Map<string, Effect[]>();
  for (const record of records) {
    if (record.type !== "end") continue;
    const [turn = "", name = "", ...deeper] = record.key.split("/");
    if (deeper.length > 0) continue;
    if (!turns.has(turn)) turns.set(turn, []);
    turns.get(turn)?.push({ name, kind: record.kind, value: record.value });
  }
  for (const effects of turns.values()) if (effects.some(replyOf)) foldTurn(effects, conversation);
}

function replyOf({ kind, value }: Effect) {
  const outcome = value as ModelOutcome;
  return kind === "model" && !("error" in outcome) && outcome.stop !== "refusal" ? outcome : undefined;
}

function foldTurn(effects: readonly Effect[], conversation: Conversation): void {
  let calls: readonly ToolCall[] = [];
  let results: ToolResult[] = [];
  // A turn that was aborted or killed may have left calls without their results.
  const answer = () => {
    if (calls.length > 0)
      conversation.add(
        answering(
          calls,
          calls.map((_, at) => results[at] ?? { text: mayHaveRun, isError: true }),
        ),
      );
    [calls, results] = [[], []];
  };
  for (const effect of effects) {
    const { name, kind, value } = effect;
    const reply = replyOf(effect);
    if (kind === "prompt") conversation.open(beforePrompt(value as Opening), (value as Opening).prompt);
    if (kind === "tool") results[Number(name.split(".").at(-1))] = value as ToolResult;
    if (kind === "hook") {
      const { context } = value as HookOutcome & { context?: string };
      if (context?.trim()) conversation.add(user(context));
    }
    if (kind === "message") {
      // The notice of a cut-off reply answers that reply's calls itself.
      calls = [];
      conversation.add(value as Message);
    }
    if (reply) {
      answer();
      conversation.commit(reply, reply.message, reply.charge.usage);
      calls = reply.message.calls;
    }
  }
  answer();
}
