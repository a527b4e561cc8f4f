import { Conversation } from "../agent/conversation.ts";
import { runTurn } from "../agent/loop.ts";
import type { Scope } from "../journal/scope.ts";
import { runChecks } from "./checks.ts";
import type { Flow } from "./flow.ts";
import { type Failure, failure, type Harness, limits } from "./harness.ts";
import type { Step } from "./plan.ts";
import { type AcceptedStep, acceptedTree, type Progress, type Setback } from "./progress.ts";
import { stepReview } from "./prompts/challenger.ts";
import { describeChecks } from "./prompts/sections.ts";
import { reworkRequest, stepBrief } from "./prompts/worker.ts";
import { reportBlocked } from "./roles.ts";
import { look } from "./tree.ts";
import { verify } from "./verification.ts";

export type StepOutcome = ({ status: "accepted" } & AcceptedStep) | ({ status: "setback" } & Setback) | Failure;

/** Works on the first open step until it is accepted, or its plan has to change. */
export async function workStep(scope: Scope, harness: Harness, progress: Progress, flow: Flow): Promise<StepOutcome> {
  const { goal, context } = harness;
  const [step, ...later] = progress.open as [Step, ...Step[]];
  const checks = [
    ...new Set([...step.checks, ...(later.length === 0 ? goal.checks.map(({ command }) => command) : [])]),
  ];
  const setback = (summary: string, detail: string, fingerprint?: string) =>
    ({ status: "setback", summary: `Step ${step.id}: ${summary}`, detail, fingerprint }) as const;

  await flow.to("executing", { step: step.id });
  const untried = checks.filter((command) => !progress.firstResults.has(command));
  const before = await runChecks(scope.child("before"), harness, untried);
  const refused = before.filter(({ status }) => status === "refused");
  for (const result of before) if (result.status !== "refused") progress.firstResults.set(result.command, result);
  if (refused.length > 0) return setback("One of its checks may not run.", describeChecks(refused));
  if (untried.length > 0) await look(scope, "tree", harness);

  const conversation = new Conversation(harness.agents.worker);
  let prompt = stepBrief(goal.text, step, checks, progress);
  let lastFingerprint: string | undefined;
  for (let round = 1; ; round++) {
    const at = scope.child(`round.${round}`);
    const turn = await runTurn(at.child("worker"), context, conversation, {
      prompt,
      maxModelCalls: limits.workerCalls,
      stopTool: reportBlocked.name,
      // With the tree on record, a resumed run can tell what others changed while it was stopped.
      afterChanges: (scope, key) => look(scope, key, harness),
    });
    if (turn.outcome === "stopped") return failure("blocked", (turn.call.input as { reason: string }).reason);
    if (turn.outcome === "failed") return setback("Its agent did not finish.", turn.error.message);

    await flow.to("critiquing", { step: step.id });
    const isAnswer = (changes: readonly unknown[]) =>
      (step.deliverable ?? (changes.length > 0 ? "change" : "answer")) === "answer";
    const result = await verify(at, harness, {
      subject: "step",
      from: acceptedTree(progress),
      checks,
      criteria: step.criteria,
      answer: (changes) => (isAnswer(changes) ? turn.reply : undefined),
      prompt: (evidence) =>
        stepReview(
          goal.text,
          { ...progress, open: [step, ...later] },
          { ...evidence, firstResults: progress.firstResults },
        ),
    });
    if (result.status === "failed") return result;
    if (result.status === "upheld") {
      return { ...result, status: "accepted", step, reply: turn.reply, isAnswer: isAnswer(result.changes) };
    }

    const { next, summary, detail, fingerprint } = result;
    if (next === "replan" || round > limits.reworks || fingerprint === lastFingerprint)
      return setback(summary, detail, fingerprint);
    await flow.to("executing", { step: step.id, why: summary });
    prompt = reworkRequest(summary, detail);
    lastFingerprint = fingerprint;
  }
}
