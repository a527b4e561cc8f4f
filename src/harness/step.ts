import type { Scope } from "../journal/scope.ts";
import { runChecks } from "./checks.ts";
import { crewFor } from "./crew.ts";
import type { Flow } from "./flow.ts";
import { type Failure, failure, type Harness } from "./harness.ts";
import type { Step } from "./plan.ts";
import { type AcceptedStep, acceptedTree, type Progress, type Setback } from "./progress.ts";
import { stepReview } from "./prompts/challenger.ts";
import { describeChecks } from "./prompts/sections.ts";
import { reworkRequest, stepBrief } from "./prompts/worker.ts";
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
  if (untried.length > 0) await look(scope, "tree", harness);
  if (refused.length > 0) return setback("One of its checks may not run.", describeChecks(refused));
  const passedAtFirst = progress.baseline.filter(({ status }) => status === "passed").map(({ command }) => command);
  const proofs = checks.filter(
    (command) => progress.before.get(command)?.status === "failed" && !passedAtFirst.includes(command),
  );

  const guards = checks.filter((command) => progress.before.get(command)?.status === "passed");
  for (const command of guards) progress.guards.add(command);
  // After a setback, a new check is first run on work that was not accepted, and that work may be why it fails.
  const mayGuard = (command: string) =>
    guards.includes(command) || (progress.setback !== undefined && untried.includes(command));
  const standards = checks.flatMap((command) => progress.standards.ofStep(command, mayGuard(command)));

  const crew = await crewFor(scope, harness, progress, step);
  let prompt = stepBrief(goal.text, step, checks, progress);
  let lastFingerprint: string | undefined;
  for (let round = 1; ; round++) {
    const at = scope.child(`round.${round}`);
    const turn = await crew(at, prompt);
    if (turn.outcome === "failed") return setback("Its agent did not finish.", turn.why);
    if (turn.outcome !== "completed") return failure(turn.outcome === "blocked" ? "blocked" : "rejected", turn.why);

    await flow.to("critiquing", { step: step.id });
    const isAnswer = (changes: readonly unknown[]) =>
      (step.deliverable ?? (changes.length > 0 ? "change" : "answer")) === "answer";
    const result = await verify(at, harness, {
      subject: "step",
      step,
      standards,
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
      return {
        ...result,
        status: "accepted",
        step,
        proofs,
        standards,
        reply: turn.reply,
        isAnswer: isAnswer(result.changes),
      };
    }

    progress.objection = result.objection ?? progress.objection;
    const { next, summary, detail, fingerprint } = result;
    const stalled = fingerprint === lastFingerprint;
    // A flow has no other plan to try, so an unsure verdict sends its step back too.
    if ((next === "replan" && !goal.flow) || round > goal.limits.reworks || stalled)
      return { ...setback(summary, detail, fingerprint), stalled };
    await flow.to("executing", { step: step.id, why: summary });
    prompt = reworkRequest(summary, detail);
    lastFingerprint = fingerprint;
  }
}
