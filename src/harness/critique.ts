import { Conversation } from "../agent/conversation.ts";
import { runTurn, type SplitPrompt } from "../agent/turn.ts";
import { paragraphs } from "../base/prompt-text.ts";
import type { Scope } from "../journal/scope.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import { readJsonReply } from "./json-reply.ts";
import type { Finding } from "./lessons/lessons.ts";
import type { Criterion, Step } from "./plan.ts";
import { attackAngles } from "./prompts/challenger.ts";
import { lessonsIn, type Ruling, rule, Verdict } from "./verdict.ts";

/** The result of a `ruling` effect. */
export interface RecordedRuling extends Ruling {
  subject: "plan" | "step" | "goal";
}

const read = (text: string) => readJsonReply(text, { whole: true });

/** What is under review. Lessons are kept and found by it. */
export interface Review {
  subject: RecordedRuling["subject"];
  step?: Step | undefined;
  criteria: readonly Criterion[];
}

/** Asks a Challenger with a fresh context. Without a usable verdict there is no ruling, and never a pass. */
export async function critique(
  scope: Scope,
  harness: Harness,
  review: Review,
  describe: () => SplitPrompt | Promise<SplitPrompt>,
): Promise<Ruling | Failure> {
  const { context, agents, goal, lessons } = harness;
  const { subject, step, criteria } = review;
  const turn = {
    // Lessons reach only the prompt. The ruling is made from the verdict and the criteria alone.
    prompt: async () => {
      const recalled = await lessons?.recall({ ...topicOf(harness, review), exact: goal.flow !== undefined });
      const { lead, text } = await describe();
      return { lead, text: paragraphs(text, attackAngles(recalled ?? [])) };
    },
    output: { schema: Verdict, retries: goal.limits.outputRetries, read },
    maxModelCalls: goal.limits.readerCalls,
  };
  const result = await runTurn(scope.child("challenger"), context, new Conversation(agents.challenger), turn);
  if (result.outcome !== "completed") {
    const why = result.outcome === "failed" ? result.error.message : "";
    return failure("limit", `The Challenger gave no usable verdict on the ${subject}. ${why}`);
  }
  const ruling = await scope.effect<RecordedRuling>("ruling", "ruling", () => ({
    subject,
    ...rule(result.output, criteria, step?.minimumScore),
  }));
  await learn(scope, harness, review, lessonsIn(ruling));
  return ruling;
}

const topicOf = ({ goal, context }: Harness, { subject, step }: Omit<Review, "criteria">) => ({
  runId: context.runId,
  step: step?.id ?? subject,
  about: paragraphs(goal.text, step?.action),
});

export async function learn(
  scope: Scope,
  harness: Harness,
  review: Omit<Review, "criteria">,
  findings: Finding[],
): Promise<void> {
  if (findings.length === 0) return;
  const { redact } = harness.context.workspace;
  const masked = findings.map(({ text, evidence }) => ({ text: redact(text), evidence: redact(evidence) }));
  await scope.effect("lessons", "lessons", async () => {
    await harness.lessons?.record({ ...topicOf(harness, review), findings: masked });
    return masked.length;
  });
}
