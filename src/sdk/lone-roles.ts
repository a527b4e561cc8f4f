import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as z from "zod";
import { runPlainly } from "../agent/run-agent.ts";
import { UsageError, VeraError } from "../base/errors.ts";
import type { CheckResult } from "../harness/checks.ts";
import { critique } from "../harness/critique.ts";
import type { Failure, Harness } from "../harness/harness.ts";
import { intake } from "../harness/orchestrator.ts";
import { type ExecutionPlan, type PlanInput, planSchema, Step, type StepInput } from "../harness/plan.ts";
import { draftPlan } from "../harness/planner.ts";
import { planCriterion, planReview, stepReview } from "../harness/prompts/challenger.ts";
import type { Ruling } from "../harness/verdict.ts";
import { verify } from "../harness/verification.ts";
import type { Scope } from "../journal/scope.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import { withNewGoal } from "./preparation.ts";
import { type RuntimeOptions, requireKnown, runtimeOptions } from "./setup.ts";

/** The Planner and the Challenger on their own. No run is stored, and where there is no result these reject. */

export interface RoleOptions extends RuntimeOptions {
  /** The goal's own checks. */
  checks?: readonly string[] | undefined;
  signal?: AbortSignal | undefined;
}

export function planFromPrompt(goal: string, options: RoleOptions = {}): Promise<ExecutionPlan> {
  return alone(goal, options, async (scope, harness) => {
    const progress = await intake(scope.child("intake"), harness);
    return "status" in progress ? progress : draftPlan(scope, harness, progress);
  });
}

export async function critiquePlan(goal: string, plan: PlanInput, options: RoleOptions = {}): Promise<Ruling> {
  const prompt = planReview(
    goal,
    parsed(
      "plan",
      planSchema(
        undefined,
        plan?.steps?.flatMap?.((step) => step?.agent ?? []),
      ),
      plan,
    ),
    [],
  );
  return alone(goal, options, (scope, harness) =>
    critique(scope, harness, { subject: "plan", criteria: [planCriterion] }, () => prompt),
  );
}

export interface StepCritique {
  decision: Ruling["decision"];
  checks: CheckResult[];
  /** Absent when a check did not pass, since no Challenger is asked then. */
  ruling?: Ruling | undefined;
}

export async function critiqueStep(
  goal: string,
  work: { step: StepInput; diff?: string; answer?: string },
  options: RoleOptions = {},
): Promise<StepCritique> {
  const step = parsed("step", Step, work.step);
  return alone(goal, options, async (scope, harness) => {
    const result = await verify(scope, harness, {
      subject: "step",
      checks: [...new Set([...step.checks, ...(options.checks ?? [])])],
      criteria: step.criteria,
      answer: () => work.answer,
      prompt: (evidence) =>
        stepReview(
          goal,
          { open: [step], assumptions: [] },
          { ...evidence, diff: work.diff ?? "(Not given. Read the files.)" },
        ),
    });
    if (result.status === "failed") return result;
    return { decision: result.ruling?.decision ?? "rework", checks: result.checked.results, ruling: result.ruling };
  });
}

function parsed<T>(what: string, schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new UsageError(`bad_${what}`, `This is not a valid ${what}:\n${z.prettifyError(error)}`);
  return data;
}

async function alone<T extends object>(
  goal: string,
  options: RoleOptions,
  program: (scope: Scope, harness: Harness) => Promise<T | Failure>,
): Promise<T> {
  requireKnown(options, [...runtimeOptions, "checks", "signal"]);
  return withNewGoal(
    { runId: "alone", text: goal, checks: options.checks },
    options,
    async ({ casting, ...prepared }) => {
      const { workspace, permissions: policy, setup } = casting;
      const folder = await mkdtemp(join(tmpdir(), "vera-snapshots-"));
      try {
        const snapshots = openSnapshots(workspace.root, folder);
        const run = await runPlainly(
          { workspace, policy, budget: setup.config.budget, signal: options.signal },
          (scope, context) => program(scope, { ...prepared, context, snapshots, lessons: undefined, era: "alone" }),
        );
        if ("error" in run) throw new VeraError(run.error.kind, run.error.message);
        if ("status" in run.value) throw new VeraError(run.value.reason, run.value.message);
        return run.value;
      } finally {
        await rm(folder, { recursive: true, force: true });
      }
    },
  );
}
