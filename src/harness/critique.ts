import { Conversation } from "../agent/conversation.ts";
import { runTurn, type Turn } from "../agent/turn.ts";
import type { Scope } from "../journal/scope.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import { readJsonReply } from "./json-reply.ts";
import type { Criterion } from "./plan.ts";
import { type Ruling, rule, Verdict } from "./verdict.ts";

/** The result of a `ruling` effect. */
export interface RecordedRuling extends Ruling {
  subject: "plan" | "step" | "goal";
}

const read = (text: string) => readJsonReply(text, { whole: true });

/** Asks a Challenger with a fresh context. Without a usable verdict there is no ruling, and never a pass. */
export async function critique(
  scope: Scope,
  { context, agents, goal: { limits } }: Harness,
  subject: RecordedRuling["subject"],
  criteria: readonly Criterion[],
  prompt: Turn<Verdict>["prompt"],
): Promise<Ruling | Failure> {
  const turn = {
    prompt,
    output: { schema: Verdict, retries: limits.outputRetries, read },
    maxModelCalls: limits.readerCalls,
  };
  const result = await runTurn(scope.child("challenger"), context, new Conversation(agents.challenger), turn);
  if (result.outcome !== "completed") {
    const why = result.outcome === "failed" ? result.error.message : "";
    return failure("limit", `The Challenger gave no usable verdict on the ${subject}. ${why}`);
  }
  return scope.effect<RecordedRuling>("ruling", "ruling", () => ({ subject, ...rule(result.output, criteria) }));
}
