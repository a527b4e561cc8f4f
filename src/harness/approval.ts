import { bullets, paragraphs } from "../base/prompt-text.ts";
import { plural } from "../base/text.ts";
import type { Question } from "../journal/records.ts";
import type { Goal } from "./harness.ts";
import type { ExecutionPlan, Step } from "./plan.ts";
import { describeSteps } from "./prompts/sections.ts";

/** What to ask a person before work on a plan begins, if anything. `open` are the steps of the plan it replaces. */
export function planQuestion(
  goal: Goal,
  plan: ExecutionPlan,
  open: readonly Step[],
): Omit<Question, "type"> | undefined {
  const waivers = (plan.waive ?? []).flatMap(({ step, criterion, reason }) => {
    const dropped = open.find(({ id }) => id === step)?.criteria.find(({ id }) => id === criterion);
    return dropped ? [`"${dropped.text}", because: ${reason}`] : [];
  });
  const reasons = [
    goal.reviewPlan && "you asked to review the plan",
    plan.risk === "high" && "the Planner rates its risk as high",
    waivers.length > 0 && "it gives up criteria of the earlier plan",
  ].filter((reason) => reason !== false);
  if (reasons.length === 0) return undefined;
  return {
    summary: `a plan of ${plural(plan.steps.length, "step")}`,
    reason: reasons.join(", and "),
    detail: paragraphs(
      describeSteps(plan.steps),
      plan.assumptions.length > 0 && `It assumes:\n${bullets(plan.assumptions)}`,
      waivers.length > 0 && `It gives up:\n${bullets(waivers)}`,
    ),
  };
}
