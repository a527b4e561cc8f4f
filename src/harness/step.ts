import type { RunContext } from "../agent/agent.ts";
import { Conversation } from "../agent/conversation.ts";
import { runTurn } from "../agent/turn.ts";
import type { Scope } from "../journal/scope.ts";
import { runChecks } from "./checks.ts";
import type { Flow } from "./flow.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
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
  const { goal } = harness;
  const [step, ...later] = progress.open as [Step, ...Step[]];
  const checks = [
    ...new Set([...step.checks, ...(later.length === 0 ? goal.checks.map(({ command }) => command) : [])]),
  ];
  const setback = (summary: string, detail: string, fingerprint?: string) =>
    ({ status: "setback", summary: `Step ${step.id}: ${summary}`, detail, fingerprint }) as const;

  await flow.to("executing", { step: step.id });
  const untried = checks.filter((command) => !progress.before.has(command));
  const results = await runChecks(scope.child("before"), harness, untried, { before: true });
  const refused = results.filter(({ status }) => status === "refused");
  for (const result of results) if (result.status !== "refused") progress.before.set(result.command, result);
  if (refused.length > 0) return setback("One of its checks may not run.", describeChecks(refused));
  if (untried.length > 0) await look(scope, "tree", harness);
  const passedAtFirst = progress.baseline.filter(({ status }) => status === "passed").map(({ command }) => command);
  const proofs = checks.filter(
    (command) => progress.before.get(command)?.status === "failed" && !passedAtFirst.includes(command),
  );

  const agent =
    step.agent === undefined ? harness.agents.worker : await scope.load(() => harness.castWorker(step.agent as string));
  const conversation = new Conversation(agent);
  const context: RunContext = {
    ...harness.context,
    afterChanges(scope, key, results) {
      for (const { details } of results) if (details?.wrote) progress.written.add(details.wrote);
      // With the tree on record, a resumed run can tell what others changed while it was stopped.
      return look(scope, key, harness);
    },
  };
  let prompt = stepBrief(goal.text, step, checks, progress);
  let lastFingerprint: string | undefined;
  for (let round = 1; ; round++) {
    const at = scope.child(`round.${round}`);
    const turn = await runTurn(at.child("worker"), context, conversation, {
      prompt,
      maxModelCalls: goal.agents.find(({ name }) => name === step.agent)?.maxModelCalls ?? goal.limits.workerCalls,
      stopTool: reportBlocked.name,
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
      written: [...progress.written],
      objection: progress.objection,
      prompt: (evidence) => stepReview(goal.text, { ...progress, open: [step, ...later] }, { ...evidence, proofs }),
    });
    if (result.status === "failed") return result;
    if (result.status === "upheld") {
      return { ...result, status: "accepted", step, proofs, reply: turn.reply, isAnswer: isAnswer(result.changes) };
    }

    progress.objection = result.objection ?? progress.objection;
    const { next, summary, detail, fingerprint } = result;
    if (next === "replan" || round > harness.goal.limits.reworks || fingerprint === lastFingerprint)
      return setback(summary, detail, fingerprint);
    await flow.to("executing", { step: step.id, why: summary });
    prompt = reworkRequest(summary, detail);
    lastFingerprint = fingerprint;
  }
}
