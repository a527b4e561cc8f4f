import { paragraphs } from "../base/prompt-text.ts";
import { plural } from "../base/text.ts";
import type { Scope } from "../journal/scope.ts";
import type { DecisionStep, Definition, DoneStep, FailStep, Step, TaskStep } from "./definition.ts";
import { Facts } from "./expressions/facts.ts";
import type { DecisionResult, WorkflowResult } from "./results.ts";
import type { Decided } from "./trail.ts";
import { describeFault, type Visit, visitOf } from "./visit.ts";
import { type How, type Outcome, type Setting, succeeded } from "./work.ts";

export type Ended = Outcome<WorkflowResult>;

const stepsById = new WeakMap<Definition, Map<string, Step>>();

const failed = (error: string, how: Omit<Outcome, "result"> = {}): Ended => ({ ...how, result: { ok: false, error } });

/** One pass through a workflow's steps. After a failure it can go on, from the step that failed. */
export class Walk {
  readonly #setting: Setting;
  readonly #steps: Map<string, Step>;
  readonly #visits = new Map<string, number>();
  #at: string;
  /** The latest task, unless it succeeded. */
  #unfinished: { step: TaskStep; visit: Visit } | undefined;
  /** A failure that was routed, and that a caller's `retries` must not overrule either. */
  #refusal: Pick<Outcome, "reason" | "noRetry"> | undefined;

  constructor(definition: Definition, inputs: Record<string, unknown>, around: Omit<Setting, "definition" | "facts">) {
    const facts = new Facts(definition, around.host.definitions, inputs, { id: around.context.runId });
    this.#setting = { ...around, definition, facts, item: undefined };
    this.#steps = stepsById.getOrInsertComputed(
      definition,
      ({ steps }) => new Map(steps.map((step) => [step.id, step])),
    );
    this.#at = definition.start;
  }

  /** Each call has the limits on visits afresh. */
  async go(scope: Scope): Promise<Ended> {
    const admit = allowanceOf(this.#setting.definition);
    this.#refusal = undefined;
    const ended = this.#unfinished && (await this.#work(scope, this.#unfinished, { resumed: true }));
    if (ended) return ended;
    for (;;) {
      const step = this.#steps.get(this.#at) as Step;
      if (step.type === "done" || step.type === "fail") return this.#end(step);
      const refusal = admit(step);
      if (refusal) {
        this.#unfinished = undefined;
        return failed(refusal, { reason: "limit" });
      }
      const visits = (this.#visits.get(step.id) ?? 0) + 1;
      this.#visits.set(step.id, visits);
      const name = `${step.id}.${visits}`;
      const ended = await (step.type === "decision"
        ? this.#decide(scope, name, step)
        : this.#work(scope, { step, visit: visitOf(step, name, this.#setting) }, { resumed: false }));
      if (ended) return ended;
    }
  }

  async #work(scope: Scope, task: { step: TaskStep; visit: Visit }, how: How): Promise<Ended | undefined> {
    const { step, visit } = task;
    this.#unfinished = task;
    const { result, files, ...failure } = await visit(scope, how);
    const next = result.ok ? step.success : failure.fatal ? undefined : step.failure;
    if (next === undefined) return failed(`${step.id}: ${result.error}`, failure);
    if (failure.noRetry) this.#refusal = { reason: failure.reason, noRetry: true };
    if (result.ok || failure.final) this.#unfinished = undefined;
    return this.#move(step, result, next);
  }

  /** The choice is recorded, so that a replay takes the same way whatever has become of the expression library. */
  async #decide(scope: Scope, name: string, step: DecisionStep): Promise<Ended | undefined> {
    const { facts, definition } = this.#setting;
    const { path } = scope.child(name);
    const decided = await scope.effect<Decided>(name, "decision", () => {
      try {
        const rule = step.decide.find(({ when }) => when === undefined || facts.holds(when));
        return { path, next: rule?.next as string };
      } catch (error) {
        return { path, error: describeFault(error, definition, step) };
      }
    });
    if ("error" in decided) return this.#giveUp(`${step.id}: ${decided.error}`, true);
    const result: DecisionResult = { ...succeeded, next: decided.next };
    return this.#move(step, result, decided.next);
  }

  #move(step: Step, result: Outcome["result"], next: string): undefined {
    this.#setting.facts.set(step, result, this.#visits.get(step.id) as number);
    this.#at = next;
  }

  #end(step: DoneStep | FailStep): Ended {
    const { facts, definition } = this.#setting;
    try {
      if (step.type === "done") return { result: { ...succeeded, output: facts.value(step.output ?? null) } };
      return this.#giveUp(paragraphs(facts.text(step.message ?? "")) || `It reached the step "${step.id}".`, false);
    } catch (error) {
      return this.#giveUp(`${step.id}: ${describeFault(error, definition, step)}`, true);
    }
  }

  /** Going on means trying the task that led here again, if that failed. One that succeeded is never repeated. */
  #giveUp(error: string, fatal: boolean): Ended {
    return failed(error, { ...this.#refusal, fatal, final: !this.#unfinished });
  }
}

/** Returns a function that counts a visit, or says which limit forbids it. */
function allowanceOf({ limits }: Definition): (step: TaskStep | DecisionStep) => string | undefined {
  const used = new Map<string, number>();
  let total = 0;
  return ({ id, maxVisits }) => {
    const visits = (used.get(id) ?? 0) + 1;
    used.set(id, visits);
    if (visits > maxVisits) return `The step "${id}" has had ${plural(maxVisits, "visit")}, which is its maxVisits.`;
    if (++total > limits.steps)
      return `The workflow has taken ${plural(limits.steps, "step")}, which is its limits.steps.`;
    return undefined;
  };
}
