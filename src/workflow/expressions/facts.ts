import { VeraError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { isRecord } from "../../models/wire/json.ts";
import type { Compiled, Definition, Expression, ParallelTask, Step, Template, Value } from "../definition.ts";
import type { Result } from "../results.ts";
import { faultOf, programOf } from "./cel.ts";
import { dyn, fieldOf, inWords, shapeOfJson } from "./shape.ts";
import { partsOf, soleHole } from "./template.ts";
import { Typing } from "./typing.ts";
import { meter, toCel, toPlain } from "./values.ts";

/** An expression could not be evaluated on what the run holds. */
export class ExpressionError extends VeraError {}

function explained<T>(source: string, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof ExpressionError) throw cause;
    const problem = oneLine(faultOf(cause).message, 500).replace(
      /^No such key: (\w+)$/,
      '"$1" is absent, as a step is before it runs and an output is after a failure; test for it with has()',
    );
    throw new ExpressionError("bad_expression", `Cannot evaluate \`${oneLine(source, 200)}\`: ${problem}`, { cause });
  }
}

const unlike = (value: unknown, wanted: string) =>
  new Error(`it gave ${inWords(shapeOfJson(toPlain(value)))}, and must give ${wanted}`);

/** What one workflow's expressions see as it runs, and their evaluation. */
export class Facts {
  readonly #definition: Definition;
  readonly #all: Compiled;
  readonly #typing: Typing;
  #context: { steps: Map<string, unknown>; inputs: unknown; run: unknown; item?: unknown; index?: bigint };

  constructor(definition: Definition, all: Compiled, inputs: Record<string, unknown>, run: { id: string }) {
    this.#definition = definition;
    this.#all = all;
    this.#typing = Typing.of(definition, (name) => all.find((other) => other.name === name));
    this.#context = {
      steps: new Map(),
      inputs: toCel(inputs, this.#typing.variables.get("inputs")),
      run: { id: run.id, workflow: definition.name },
    };
  }

  /** Records a step's latest visit. */
  set(step: Step, result: Result, visits: number): void {
    const shape = fieldOf(this.#typing.variables.get("steps") ?? dyn, step.id);
    this.#context.steps.set(step.id, toCel({ visits, ...result }, shape));
  }

  /** The view of one branch of an `each`. It shares the steps' results with this one. */
  withItem(task: ParallelTask, item: unknown, index: number): Facts {
    const facts = new Facts(this.#definition, this.#all, {}, { id: "" });
    facts.#context = {
      ...this.#context,
      item: toCel(item, this.#typing.within(task).get("item")),
      index: BigInt(index),
    };
    return facts;
  }

  text(template: Template): string {
    return explained(template, () => this.#render(template, meter()));
  }

  /** Plain JSON. */
  value(value: Value): unknown {
    const count = meter();
    const fill = (part: Value): unknown => {
      if (typeof part === "string") return explained(part, () => this.#typed(part, count));
      if (Array.isArray(part)) return part.map(fill);
      return isRecord(part) ? Object.fromEntries(Object.entries(part).map(([key, item]) => [key, fill(item)])) : part;
    };
    return fill(value);
  }

  holds(expression: Expression): boolean {
    return this.#evaluate(expression, (value) => {
      if (typeof value !== "boolean") throw unlike(value, "true or false");
      return value;
    });
  }

  /** Plain JSON. */
  list(expression: Expression): unknown[] {
    return this.#evaluate(expression, (value) => {
      if (!Array.isArray(value)) throw unlike(value, "a list");
      return toPlain(value) as unknown[];
    });
  }

  #evaluate<T>(source: Expression, convert: (value: unknown) => T): T {
    return explained(source, () => convert(programOf(source)(this.#context)));
  }

  #render(template: Template, count: (bytes: number) => void): string {
    const counted = (text: string) => {
      count(Buffer.byteLength(text));
      return text;
    };
    const show = (value: unknown) =>
      counted(typeof value === "string" || typeof value === "bigint" ? String(value) : JSON.stringify(toPlain(value)));
    return partsOf(template)
      .map((part) => (typeof part === "string" ? counted(part) : this.#evaluate(part.source, show)))
      .join("");
  }

  #typed(template: Template, count: (bytes: number) => void): unknown {
    const hole = soleHole(template);
    return hole ? this.#evaluate(hole.source, (value) => toPlain(value, count)) : this.#render(template, count);
  }
}
