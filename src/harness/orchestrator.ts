import { clip } from "../base/text.ts";
import type { Ending } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import { runChecks } from "./checks.ts";
import { Flow } from "./flow.ts";
import { planOfFlow } from "./flow-plan.ts";
import { goalReport } from "./goal-report.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import { lastReview } from "./last-review.ts";
import { settlePlan } from "./planner.ts";
import { type AcceptedStep, accept, acceptedTree, byCommand, type Progress } from "./progress.ts";
import { Standards } from "./standards.ts";
import { workStep } from "./step.ts";
import { look } from "./tree.ts";

export interface Orchestra extends Harness {
  /** Runs in an effect once a step is accepted, so perhaps twice. `from` is the tree before that step. */
  afterStep?: ((step: AcceptedStep, from: string) => Promise<void>) | undefined;
}

/** The harness as a program: Plan, Act, Critique, Replan. Each retry of a failed run goes on with fresh allowances. */
export async function pursueGoal(scope: Scope, harness: Orchestra): Promise<Ending> {
  const pursuit = pursuitOf(harness);
  for (let tries = 1; ; tries++) {
    const ending = await pursuit(scope.child(`try.${tries}`), harness.era);
    if (ending.status === "completed" || tries > scope.retries) return ending;
  }
}

/** Each call is one try at the goal, which keeps the accepted steps of the tries before it. */
export function pursuitOf(cast: Omit<Orchestra, "era">): (scope: Scope, era: string) => Promise<Ending> {
  let progress: Progress | undefined;
  return async (scope, era) => {
    const harness = { ...cast, era };
    const flow = await Flow.begin(scope);
    const taken = progress ?? (await intake(scope.child("intake"), harness));
    progress = "status" in taken ? undefined : taken;
    const ending = "status" in taken ? taken : await pursue(scope, harness, taken, flow);
    flow.end(ending.status);
    return ending;
  };
}

/** Runs the goal's checks before anything is planned, and notes the tree that work begins on. */
export async function intake(scope: Scope, harness: Harness): Promise<Progress | Failure> {
  // What the checks themselves change is then part of the run's diff, and can be undone.
  if (harness.goal.checks.length > 0) await look(scope, "tree-before-checks", harness);
  const results = await runChecks(
    scope,
    harness,
    harness.goal.checks.map(({ command }) => command),
    { before: true },
  );
  const refused = results.find(({ status }) => status === "refused");
  if (refused) {
    const advice =
      "No person gave it: a model did, or a project config that awaits `vera trust`. Resume to be asked again.";
    return failure("rejected", `The check \`${refused.command}\` may not run. ${refused.output} ${advice}`);
  }
  const { tree } = await look(scope, "tree", harness);
  const nothingYet = {
    written: new Set<string>(),
    standards: new Standards(harness.goal, tree),
    guards: new Set<string>(),
    accepted: [],
    open: [],
    assumptions: [],
    needsPlan: true,
  };
  return { base: tree, baseline: results, before: byCommand(results), ...nothingYet };
}

async function pursue(scope: Scope, harness: Orchestra, progress: Progress, flow: Flow): Promise<Ending> {
  const { goal } = harness;
  const seen = new Set<string>();
  await flow.to("planning");
  for (let plans = 1; ; plans++) {
    const at = scope.child(`plan.${plans}`);
    if (progress.needsPlan) {
      const plan = await (goal.flow
        ? planOfFlow(at, goal, goal.flow.steps, progress)
        : settlePlan(at, harness, progress));
      if ("status" in plan) return plan;
      Object.assign(progress, { open: plan.steps, assumptions: plan.assumptions, needsPlan: false });
    }

    const outcome = await carryOut(at, harness, progress, flow);
    if (outcome.status !== "setback") return outcome;
    const { summary, fingerprint } = outcome;
    progress.setback = outcome;
    // If the run fails here, a retry gives the open step another go, or plans afresh when none is open.
    progress.needsPlan = progress.open.length === 0;
    if (goal.flow && !progress.needsPlan)
      return failure(outcome.stalled ? "stalled" : "limit", `${summary}\n${clip(outcome.detail, 1500)}`);
    if (fingerprint && seen.has(fingerprint)) return failure("stalled", `A new plan changed nothing. ${summary}`);
    if (plans > goal.limits.replans) return failure("limit", `The goal is not met after ${plans} plans. ${summary}`);
    if (fingerprint) seen.add(fingerprint);
    progress.needsPlan = true;
    await flow.to("replanning", { why: summary });
  }
}

async function carryOut(scope: Scope, harness: Orchestra, progress: Progress, flow: Flow) {
  await flow.to("dispatching");
  while (progress.open.length > 0) {
    const at = scope.child(`step.${progress.accepted.length + 1}`);
    const outcome = await workStep(at, harness, progress, flow);
    if (outcome.status !== "accepted") return outcome;
    const [{ afterStep }, from] = [harness, acceptedTree(progress)];
    if (afterStep) await at.effect("hand-over", "files", () => afterStep(outcome, from));
    accept(progress, outcome);
    await flow.to("dispatching", { step: outcome.step.id });
  }

  await flow.to("critiquing");
  const review = await lastReview(scope, harness, progress);
  if (review.status === "failed") return review;
  if (review.status === "refuted") {
    return { ...review, status: "setback", summary: `Last review: ${review.summary}` } as const;
  }
  const result = goalReport(harness.goal, progress, review);
  // A check that has turned from failing to passing may show a change that no snapshot does.
  const unchanged = result.changes.length === 0 && result.checks.every(({ role }) => role === "guard");
  return { status: "completed", reason: unchanged ? "no_change" : undefined, result } as const;
}
