import type { Move } from "../../harness/flow.ts";
import { type ExecutionPlan, titleOf } from "../../harness/plan.ts";
import type { JournalRecord } from "../../journal/records.ts";
import { keyOf, newStep, type Outline, type OutlineFold, type OutlineStep, type Place } from "./outline.ts";

/** A goal or a Markdown flow, with every plan that it has had. It does one thing at a time, which owns each record. */
export class GoalOutline implements OutlineFold {
  readonly #intake = newStep("intake", "Intake", "intake", "Run the checks before any work");
  #steps = [this.#intake];
  #links: { from: OutlineStep; to: OutlineStep; label?: string }[] = [];
  #current = this.#intake;
  #plans = 0;
  /** A retry passes through planning without a plan, so a plan's step is made only once there is work on one. */
  #planning: Move | undefined;
  /** The steps of the latest plan that are not accepted, and then its last review. */
  #ahead: OutlineStep[] = [];

  constructor() {
    this.#begin(this.#intake);
  }

  apply(record: JournalRecord): Place {
    const key = keyOf(record) ?? "";
    if (record.type === "end" && record.kind === "state") this.#move(record.value as Move);
    else if (this.#planning && /\/plan\.\d+\//.test(key)) this.#beginPlan(this.#planning);
    if (record.type === "end" && record.kind === "plan") this.#adopt(record.value as ExecutionPlan);
    if (record.type === "stop" && record.status === "completed") this.#current.status = "done";
    const [, noun, count] = /\/(round|draft)\.(\d+)\//.exec(key) ?? [];
    if (noun === "draft") this.#current.tries = Number(count);
    return { step: this.#current.id, part: noun && `${noun === "round" ? "Round" : "Draft"} ${count}` };
  }

  outline(): Outline {
    const links = this.#links.map(({ from, to, label }) => ({ from: from.id, to: to.id, label, taken: to.tries > 0 }));
    return { steps: this.#steps, links };
  }

  #move(move: Move): void {
    const { state, step } = move;
    const [next] = this.#ahead;
    this.#planning = state === "planning" || state === "replanning" ? move : undefined;
    if (state === "planning") this.#intake.status = "done";
    if (state === "replanning") this.#current.status = "failed";
    if (state === "dispatching" && step !== undefined) {
      this.#current.status = "done";
      this.#ahead.shift();
    }
    if (next && (state === "executing" || (state === "critiquing" && step === undefined))) this.#begin(next);
  }

  #begin(step: OutlineStep): void {
    this.#current = step;
    step.status = "running";
    step.tries++;
  }

  #beginPlan({ why }: Move): void {
    const first = ++this.#plans === 1;
    const plan = newStep(
      `plan-${this.#plans}`,
      first ? "Plan" : `Plan ${this.#plans}`,
      "plan",
      why ?? "Find the steps",
    );
    if (!first) this.#current.status = "failed";
    const unused = this.#ahead.filter(({ tries }) => tries === 0);
    for (const step of unused) step.status = "dropped";
    const review = unused.find(({ type }) => type === "review");
    this.#steps = [...this.#steps.filter((step) => step !== review), plan];
    this.#links = this.#links.filter(({ to }) => to !== review);
    this.#links.push({ from: this.#current, to: plan, ...(!first && { label: "replan" }) });
    this.#ahead = [];
    this.#planning = undefined;
    this.#begin(plan);
  }

  #adopt({ steps }: ExecutionPlan): void {
    const plan = this.#current;
    plan.status = "done";
    const made = new Map<string, OutlineStep>();
    const ends = new Set([plan]);
    for (const step of steps) {
      const to = { ...newStep(`${this.#plans}.${step.id}`, step.id, "step", titleOf(step)), criteria: step.criteria };
      const needed = step.dependsOn.flatMap((id) => made.get(id) ?? []);
      for (const from of needed.length > 0 ? needed : [plan]) {
        this.#links.push({ from, to });
        ends.delete(from);
      }
      made.set(step.id, to);
      ends.add(to);
    }
    const review = newStep(`review-${this.#plans}`, "Last review", "review", "Judge the goal as a whole");
    for (const from of ends) this.#links.push({ from, to: review });
    this.#ahead = [...made.values(), review];
    this.#steps.push(...this.#ahead);
  }
}
