import { Conversation } from "../agent/conversation.ts";
import { runTurn, type Turn } from "../agent/turn.ts";
import type { Scope } from "../journal/scope.ts";
import { planQuestion } from "./approval.ts";
import { critique } from "./critique.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import { readJsonReply } from "./json-reply.ts";
import { carryCriteria, type ExecutionPlan, inOrder, planSchema } from "./plan.ts";
import { acceptedTree, type Progress } from "./progress.ts";
import { planCriterion, planReview } from "./prompts/challenger.ts";
import { planRequest, revisionRequest } from "./prompts/planner.ts";
import { namePaths } from "./tree.ts";
import { findingsOf } from "./verdict.ts";

const listedFiles = 200;

/** The Planner's first message: the goal, what its checks say, the files, and for a replan what went wrong. */
async function openingRequest(harness: Harness, progress: Progress): Promise<string> {
  const { snapshots, goal } = harness;
  const tree = progress.setback ? await snapshots.take() : progress.base;
  const files = await snapshots.files(tree, listedFiles);
  const unaccepted = progress.setback ? namePaths(await snapshots.changes(acceptedTree(progress), tree)) : "";
  return planRequest(goal.text, progress.baseline, progress, { files, unaccepted });
}

/** Gets a well-formed plan from the Planner, with its steps in order and the open criteria carried into it. */
export async function draftPlan(
  scope: Scope,
  harness: Harness,
  progress: Progress,
  conversation = new Conversation(harness.agents.planner),
  prompt: Turn<unknown>["prompt"] = () => openingRequest(harness, progress),
): Promise<ExecutionPlan | Failure> {
  const schema = planSchema(
    progress.setback && progress.accepted.map(({ step }) => step.id),
    harness.goal.agents.map(({ name }) => name),
  );
  const output = {
    schema,
    retries: harness.goal.limits.outputRetries,
    read: (text: string) => readJsonReply(text, { whole: false }),
  };
  const turn = await runTurn(scope.child("planner"), harness.context, conversation, {
    prompt,
    output,
    maxModelCalls: harness.goal.limits.readerCalls,
  });
  if (turn.outcome !== "completed") {
    return failure("limit", `The Planner gave no usable plan. ${turn.outcome === "failed" ? turn.error.message : ""}`);
  }
  return scope.effect("draft", "draft", () => {
    // Only a person can waive a criterion.
    const waive = harness.context.unattended ? undefined : turn.output.waive;
    return { ...turn.output, waive, steps: carryCriteria(progress.open, inOrder(turn.output.steps), waive) };
  });
}

/** Drafts and revises until the Challenger, and a person where one is needed, accept a plan. */
export async function settlePlan(scope: Scope, harness: Harness, progress: Progress): Promise<ExecutionPlan | Failure> {
  const conversation = new Conversation(harness.agents.planner);
  let request: string | undefined;
  for (let draft = 1, turnedDown = 0; ; draft++) {
    const at = scope.child(`draft.${draft}`);
    const plan = await draftPlan(at, harness, progress, conversation, request);
    if ("status" in plan) return plan;

    const review = planReview(harness.goal.text, plan, progress.baseline, progress);
    const ruling = await critique(at, harness, { subject: "plan", criteria: [planCriterion] }, () => review);
    if ("status" in ruling) return ruling;
    if (ruling.decision !== "accept") {
      const findings = findingsOf(ruling);
      if (++turnedDown > harness.goal.limits.planRevisions) {
        return failure(
          "limit",
          `The Challenger turned down ${turnedDown} plans. Of the last it said: ${findings.join(" ")}`,
        );
      }
      request = revisionRequest("reviewer", findings);
      continue;
    }

    const question = planQuestion(harness.goal, plan, progress.open);
    const { approved, reason } = question ? await at.wait("approval", question) : { approved: true, reason: undefined };
    if (approved) return at.effect("plan", "plan", () => plan);
    if (!reason) return failure("rejected", "A person rejected the plan.");
    request = revisionRequest("person", [reason]);
  }
}
