import type { Definition, ParallelTask, Placed, Step, Task, Value } from "../definition.ts";
import { infer, type Variables } from "./infer.ts";
import {
  among,
  bool,
  dyn,
  int,
  itemOf,
  listOf,
  mapOf,
  oneOf,
  type Shape,
  shapeOfJson,
  shapeOfSchema,
  string,
} from "./shape.ts";
import { soleHole } from "./template.ts";

type Callees = (name: string) => Definition | undefined;

/** The shapes of what one workflow's expressions see. They follow `results.ts`. */
export class Typing {
  static readonly #known = new WeakMap<Definition, Typing>();
  readonly variables: Variables;
  readonly #definition: Definition;
  readonly #callees: Callees;
  readonly #vague: ReadonlySet<Placed>;
  readonly #branches = new Map<ParallelTask, Variables>();
  #output: Shape | undefined;

  /** The typing of a compiled workflow, which is worked out once. */
  static of(definition: Definition, callees: Callees): Typing {
    return Typing.#known.getOrInsertComputed(definition, () => new Typing(definition, callees, new Set()));
  }

  /** Nothing is assumed of the steps and branches in `vague`. */
  constructor(definition: Definition, callees: Callees, vague: ReadonlySet<Placed>) {
    this.#definition = definition;
    this.#callees = callees;
    this.#vague = vague;
    this.variables = new Map([
      ["inputs", mapOf(Object.entries(definition.inputs).map(([name, schema]) => [name, shapeOfSchema(schema)]))],
      ["steps", mapOf(definition.steps.map((step) => [step.id, this.#resultOf(step, { visits: int })]))],
      ["run", mapOf(Object.entries({ id: string, workflow: string }))],
    ]);
  }

  /** What the branch of an `each` sees. */
  within(task: ParallelTask): Variables {
    let variables = this.#branches.get(task);
    if (!variables) {
      const item = "each" in task ? itemOf(infer(task.each, this.variables).shape) : dyn;
      variables = new Map(this.variables).set("item", item).set("index", int);
      this.#branches.set(task, variables);
    }
    return variables;
  }

  shapeOf(value: Value, variables = this.variables): Shape {
    return shapeOfJson(value, (template) => {
      const hole = soleHole(template);
      return hole ? infer(hole.source, variables).shape : string;
    });
  }

  #outputShape(): Shape {
    this.#output ??= oneOf(
      this.#definition.steps.flatMap((step) =>
        step.type === "done" && step.output !== undefined ? this.shapeOf(step.output) : [],
      ),
    );
    return this.#output;
  }

  #resultOf(step: Step | Task, more: Record<string, Shape> = {}): Shape {
    if (this.#vague.has(step)) return dyn;
    return mapOf(Object.entries({ ok: bool, error: string, ...this.#fieldsOf(step), ...more }));
  }

  #fieldsOf(step: Step | Task): Record<string, Shape> {
    switch (step.type) {
      case "agent":
        return { text: string, ...(step.output && { output: shapeOfSchema(step.output) }) };
      case "check":
        return { exitCode: int, stdout: string, stderr: string, log: string, timedOut: bool };
      case "approval":
        return { reason: string };
      case "goal":
        return { text: string, verifiedBy: among(string, ["checks", "review", ""]), changes: listOf(string) };
      case "workflow": {
        const callee = this.#callees(step.workflow);
        return { output: callee ? Typing.of(callee, this.#callees).#outputShape() : dyn };
      }
      case "parallel":
        if ("each" in step) return { results: listOf(this.#resultOf(step.branch)) };
        return { branches: mapOf(step.branches.map((branch) => [branch.id, this.#resultOf(branch)])) };
      case "decision":
        return {
          next: among(
            string,
            step.decide.map(({ next }) => next),
          ),
        };
      default:
        return {};
    }
  }
}
