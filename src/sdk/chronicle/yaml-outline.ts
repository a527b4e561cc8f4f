import type { JournalRecord } from "../../journal/records.ts";
import type { Branch, Definition, Step } from "../../workflow/definition.ts";
import { labelOf, type VisitRow } from "../../workflow/trail.ts";
import type { RunEvent } from "../events.ts";
import type { RunStatus } from "../run-summary.ts";
import { keyOf, newStep, type Outline, type OutlineFold, type OutlineStep, type Place } from "./outline.ts";

const statuses = { running: "running", ok: "done", failed: "failed", stopped: "stopped" } as const;

/** An id has no dot or hyphen, so this is the step or branch that a key's segment belongs to. */
const idIn = (segment: string | undefined = "") => /^\w*/.exec(segment)?.[0] ?? "";

const branchesOf = (step: Step): Branch[] => ("branches" in step ? step.branches : []);

function aboutOf(step: Step | Branch): string {
  switch (step.type) {
    case "agent":
      return step.instructions ?? step.agent ?? "";
    case "check":
      return step.run;
    case "goal":
      return step.goal;
    case "workflow":
      return step.workflow;
    case "parallel":
      return "each" in step ? `for each of ${step.each}` : `${step.require} of ${step.branches.length} branches`;
    case "decision":
      return step.decide
        .map(({ when, next }) => `${when === undefined ? "otherwise" : `if ${when}`} → ${next}`)
        .join("; ");
    case "done":
      return "";
    default:
      return step.message ?? "";
  }
}

/** A YAML workflow: its pinned definition, and the way that the run has taken through it. */
export class YamlOutline implements OutlineFold {
  readonly #definition: Definition;
  readonly #defined: Map<string, Step>;
  readonly #steps = new Map<string, OutlineStep>();
  /** As `from to`. */
  readonly #taken = new Set<string>();
  /** Each visit in words, by its path. */
  readonly #parts = new Map<string, string>();
  #current: string | undefined;
  /** Where the latest visit leads. */
  #next: string | undefined;

  constructor(definition: Definition) {
    this.#definition = definition;
    this.#defined = new Map(definition.steps.map((step) => [step.id, step]));
    this.#next = definition.start;
    const add = (id: string, step: Step | Branch) =>
      this.#steps.set(id, newStep(id, step.id, step.type, aboutOf(step)));
    for (const step of definition.steps) {
      add(step.id, step);
      for (const branch of branchesOf(step)) add(`${step.id}.${branch.id}`, branch);
    }
  }

  apply(record: JournalRecord, events: readonly RunEvent[]): Place | undefined {
    for (const event of events) if (event.type === "visit") this.#visit(event.visit);
    const key = keyOf(record)?.replace(/\.(?:begin|end)$/, "");
    if (key === undefined) return undefined;
    const segments = key.split("/");
    const part = segments.map((_, at) => this.#parts.get(segments.slice(0, at + 1).join("/"))).findLast(Boolean);
    const step = part === undefined ? this.#current : this.#stepAt(segments);
    return step === undefined ? undefined : { step, part };
  }

  outline(status: RunStatus): Outline {
    const last = this.#defined.get(this.#next ?? "");
    const ended = (last?.type === "done" && status === "completed") || (last?.type === "fail" && status === "failed");
    const reached = ended ? last : undefined;
    const steps = [...this.#steps.values()].map(
      (step): OutlineStep =>
        step.id === reached?.id ? { ...step, status: reached.type === "done" ? "done" : "failed", tries: 1 } : step,
    );
    const links = this.#definition.steps.flatMap((step) => {
      const link = (from: string, to: string, label?: string) => ({
        from,
        to,
        label,
        taken: this.#taken.has(`${step.id} ${to}`) || (to === reached?.id && step.id === this.#current),
      });
      if (step.type === "decision")
        return [...new Set(step.decide.map(({ next }) => next))].map((to) => link(step.id, to));
      if (!("success" in step)) return [];
      const branches = branchesOf(step).map(({ id }) => `${step.id}.${id}`);
      const forks = step.failure !== undefined && step.failure !== step.success;
      return [
        ...branches.map((to) => ({ from: step.id, to, taken: this.#steps.get(to)?.status !== "open" })),
        ...(branches.length > 0
          ? branches.map((from) => link(from, step.success))
          : [link(step.id, step.success, forks ? "success" : undefined)]),
        ...(forks ? [link(step.id, step.failure as string, "failure")] : []),
      ];
    });
    return { steps, links };
  }

  #stepAt([first, second]: readonly string[]): string {
    const branch = `${idIn(first)}.${idIn(second)}`;
    return this.#steps.has(branch) ? branch : idIn(first);
  }

  #visit({ path, item, type, status, detail }: VisitRow): void {
    this.#parts.set(path, labelOf(path, item));
    const segments = path.split("/");
    const id = this.#stepAt(segments);
    const step = this.#steps.get(id);
    // Anything deeper is an item of an `each`, or a step of a called workflow.
    if (!step || segments.length > id.split(".").length) return;
    step.status = statuses[status];
    if (status === "running" || type === "decision") step.tries++;
    const defined = this.#defined.get(id);
    if (!defined) return;
    if (this.#next === id) this.#taken.add(`${this.#current} ${id}`);
    this.#current = id;
    if ("success" in defined)
      this.#next = status === "ok" ? defined.success : status === "failed" ? defined.failure : undefined;
    else this.#next = status === "ok" ? detail : undefined;
  }
}
