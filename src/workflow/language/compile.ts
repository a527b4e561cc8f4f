import type { Compiled, Definition } from "../definition.ts";
import { Typing } from "../expressions/typing.ts";
import { checkCall } from "./check-call.ts";
import { checkExpressions } from "./check-expressions.ts";
import { checkFlow } from "./check-flow.ts";
import type { Entry, Surroundings } from "./entry.ts";
import { type Heading, readWorkflow } from "./read-workflow.ts";

export type Outcome = Pick<Entry, "inputs" | "mistakes" | "compiled">;

/** A workflow that is called, or the reason why it cannot be. */
export type Callee = Outcome | { refusal: string; suggest: () => string };

/** Compiles one file. `calleeNamed` compiles those that it calls. */
export function compile(heading: Heading, surroundings: Surroundings, calleeNamed: (name: string) => Callee): Outcome {
  const draft = readWorkflow(heading, surroundings);
  const { definition, calls, report } = draft;
  const callees = new Map(
    [...new Set(calls.map(({ task }) => task.workflow))].map((name) => [name, calleeNamed(name)]),
  );
  const outcomes = [...callees.values()].filter((callee) => "mistakes" in callee);
  const called = new Map(
    outcomes.flatMap(({ compiled }): Definition[] => compiled ?? []).map((one) => [one.name, one]),
  );
  const typing = new Typing(definition, (name) => called.get(name), draft.vague);

  checkExpressions(draft, typing, checkFlow(draft));
  for (const call of calls) {
    const callee = callees.get(call.task.workflow);
    const target = called.get(call.task.workflow);
    if (callee && "refusal" in callee) report.add(call.node.offset, callee.refusal, callee.suggest);
    else if (target) checkCall(call, target, typing, report);
  }

  const mistakes = [...new Set([...report.mistakes, ...outcomes.flatMap((outcome) => outcome.mistakes)])];
  const compiled: Compiled = [definition, ...called.values()];
  return { inputs: definition.inputs, mistakes, ...(mistakes.length === 0 && { compiled }) };
}
