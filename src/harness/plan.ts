import * as z from "zod";

const text = z.string().trim().min(1);
const id = text.max(80);

const Criterion = z.object({ id, text });
export type Criterion = z.output<typeof Criterion>;

export const Step = z.object({
  id,
  action: text,
  dependsOn: z.array(id).default([]),
  checks: z
    .array(text.refine((line) => !line.includes("\0"), "must not hold a NUL character"))
    .max(20)
    .default([]),
  criteria: z.array(Criterion).min(1).max(30),
  /** A catalog agent, in place of the general one. */
  agent: id.optional(),
  deliverable: z.enum(["change", "answer"]).optional(),
});
/** The last two come only from a Markdown flow: agents that work in turn, and the least confidence that accepts it. */
export type Step = z.output<typeof Step> & { team?: string[] | undefined; minimumScore?: number | undefined };
/** A flow's step has its whole brief as its action, and begins with its title. */
export const titleOf = ({ action, team }: Step): string => (team ? (action.split("\n", 1)[0] as string) : action);

export type StepInput = z.input<typeof Step>;

const Plan = z.object({
  assumptions: z.array(z.string()).default([]),
  risk: z.enum(["low", "medium", "high"]).default("low"),
  steps: z.array(Step).max(50),
  waive: z.array(z.object({ step: id, criterion: id, reason: text })).optional(),
});
export type ExecutionPlan = Omit<z.output<typeof Plan>, "steps"> & { steps: Step[] };
export type PlanInput = z.input<typeof Plan>;

/** The schema of a first plan or, given the ids of the steps accepted so far, of a replan. */
export function planSchema(accepted?: readonly string[], agents: readonly string[] = []) {
  // The model is not shown a field that it has no use for.
  const steps = z.array(agents.length > 0 ? Step : Step.omit({ agent: true })).max(50);
  const shape = (accepted ? Plan : Plan.omit({ waive: true })).extend({ steps });
  return (shape as unknown as typeof Plan).superRefine(({ steps }, context) => {
    const complain = (path: (string | number)[], message: string) =>
      context.addIssue({ code: "custom", path: ["steps", ...path], message });
    const ids = steps.map((step) => step.id);
    if (steps.length === 0 && !accepted) complain([], "a plan needs at least one step");
    steps.forEach((step, at) => {
      if (ids.indexOf(step.id) < at) complain([at, "id"], `"${step.id}" is the id of an earlier step too`);
      if (new Set(step.criteria.map((criterion) => criterion.id)).size < step.criteria.length) {
        complain([at, "criteria"], "each criterion needs an id of its own");
      }
      if (step.agent !== undefined && !agents.includes(step.agent)) {
        complain([at, "agent"], `there is no agent "${step.agent}"; name one from <agents>, or leave this out`);
      }
      for (const needed of step.dependsOn) {
        if (!ids.includes(needed) && !accepted?.includes(needed))
          complain([at, "dependsOn"], `there is no step "${needed}"`);
      }
    });
    const ordered = inOrder(steps);
    const stuck = steps.filter((step) => !ordered.includes(step)).map((step) => step.id);
    if (stuck.length > 0) complain([], `these steps wait for each other in a circle: ${stuck.join(", ")}`);
  });
}

/** The planner's order, except that a step comes after those it depends on. Steps in a circle are left out. */
export function inOrder(steps: readonly Step[]): Step[] {
  const left = new Set(steps);
  const ordered: Step[] = [];
  for (;;) {
    const waiting = [...left];
    const next = waiting.find((step) => !waiting.some((other) => step.dependsOn.includes(other.id)));
    if (!next) return ordered;
    left.delete(next);
    ordered.push(next);
  }
}

/**
 * A replan cannot lose a criterion. Each one of the `open` steps that the new steps do not repeat, and that is not
 * waived, joins the step with its old step's id, or else the last.
 */
export function carryCriteria(
  open: readonly Step[],
  steps: readonly Step[],
  waive: ExecutionPlan["waive"] = [],
): Step[] {
  const carried = structuredClone(steps) as Step[];
  for (const step of open) {
    for (const criterion of step.criteria) {
      if (waive.some((waiver) => waiver.step === step.id && waiver.criterion === criterion.id)) continue;
      if (
        carried.some(({ criteria }) =>
          criteria.some(({ text }) => text.split(also).includes(criterion.text) || text === criterion.text),
        )
      )
        continue;
      if (carried.length === 0) carried.push({ ...step, action: leftOpen, dependsOn: [], checks: [], criteria: [] });
      const { criteria } = carried.find(({ id }) => id === step.id) ?? (carried.at(-1) as Step);
      const namesake = criteria.find(({ id }) => id === criterion.id);
      if (namesake) namesake.text += also + criterion.text;
      else criteria.push({ ...criterion });
    }
  }
  return carried;
}

const also = " And, from the earlier plan: ";
const leftOpen = "Meet the criteria that the earlier plan left open.";
