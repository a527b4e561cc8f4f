import type { ASTNode } from "@marcbachmann/cel-js";
import { didYouMean } from "../../base/spelling.ts";
import { faultOf, functionNames, programOf, syntaxOf } from "./cel.ts";
import { comparisonFaults, type Fault, patternFaults } from "./literals.ts";
import { resultOf, sampleOf, scalars } from "./samples.ts";
import { among, bool, dyn, int, inWords, itemOf, listOf, mapOf, oneOf, overlap, type Shape } from "./shape.ts";

export type Variables = ReadonlyMap<string, Shape>;

export interface Inference {
  shape: Shape;
  faults: Fault[];
  references: Reference[];
}

/** A place where an expression names a step. */
export interface Reference {
  step: string;
  offset: number;
  /** Where `steps.<id>` ends. */
  end: number;
  /** Whether evaluating the expression is sure to fail if what is read here is absent. */
  certain: boolean;
  /** Whether it goes on to read `output`, other than to ask if that is there. */
  needsOutput?: boolean;
}

interface Walk extends Omit<Inference, "shape"> {
  variables: Variables;
  /** What `steps` is wherever no macro has rebound that name. */
  steps: Shape | undefined;
  certain: boolean;
  /** The argument of the `has()` that this is in. */
  tested?: ASTNode;
}

type Node<Op> = Extract<ASTNode, { op: Op }>;

const constants = /^(int|uint|double|bool|string|bytes|list|map|null_type|type|cel|optional|google)$/;

function fault(walk: Walk, offset: number, message: string, suggest: () => string): Shape {
  walk.faults.push({ offset, message, suggest });
  return dyn;
}

const unsure = (walk: Walk): Walk => ({ ...walk, certain: false });
const optional = (of: Shape): Shape => (of.kind === "optional" ? of : { kind: "optional", of });
const present = (shape: Shape) => (shape.kind === "optional" ? shape.of : shape);

function misfit(walk: Walk, node: ASTNode, what: string, operands: Shape[]): Shape {
  const advice = operands.some(({ kind }) => kind === "optional")
    ? "End the optional value with .orValue(…)."
    : "Check the operands, or convert one with string(), int(), double() or toJson().";
  return fault(walk, node.start, `${what} does not apply to ${operands.map(inWords).join(" and ")}.`, () => advice);
}

/** What to say where a value stands in place of a condition. */
export const conditionAdvice = "Compare it with something, as in x != '' or size(x) > 0.";

function condition(node: ASTNode, walk: Walk): Shape {
  const shape = visit(node, walk);
  if (!overlap(shape, bool))
    fault(walk, node.start, `This is ${inWords(shape)}, and a condition is needed.`, () => conditionAdvice);
  return bool;
}

function field(node: Node<"." | ".?" | "[]" | "[?]">, owner: Shape, key: string, walk: Walk): Shape {
  const offset = typeof node.args[1] === "string" ? node.end - key.length : node.args[1].start;
  const name = node.input.slice(node.args[0].start, node.args[0].end);
  if (owner.kind === "dyn") return dyn;
  if (owner.kind !== "map") {
    const advice = /^(length|size)$/.test(key)
      ? `Write size(${name}).`
      : "Only maps have fields; fromJson() reads text.";
    return fault(walk, offset, `${name} is ${inWords(owner)}, so it has no field "${key}".`, () => advice);
  }
  const shape = owner.fields.get(key) ?? owner.rest;
  if (shape && owner === walk.steps)
    walk.references.push({ step: key, offset, end: node.end, certain: walk.certain && !node.op.includes("?") });
  const parent = walk.references.at(-1);
  if (shape && key === "output" && parent?.end === node.args[0].end)
    parent.needsOutput = node !== walk.tested && !node.op.includes("?") && !node.args[0].op.includes("?");
  if (shape) return shape;
  return fault(walk, offset, `${name} has no field "${key}".`, () =>
    key === "output" && owner.fields.has("text") && !owner.fields.has("changes")
      ? 'Give that agent an "output" schema, or read "text".'
      : didYouMean(key, owner.fields.keys(), "fields"),
  );
}

function element(node: Node<"." | ".?" | "[]" | "[?]">, owner: Shape, walk: Walk): Shape {
  const key = node.args[1];
  if (typeof key === "string") return field(node, owner, key, walk);
  if (key.op === "value" && typeof key.args === "string") return field(node, owner, key.args, walk);
  const index = visit(key, walk);
  if (owner.kind === "map") return (owner.fields.size === 0 && owner.rest) || dyn;
  const fits = owner.kind === "dyn" || (owner.kind === "list" && overlap(index, int));
  return fits ? itemOf(owner) : misfit(walk, node, "[ ]", [owner, index]);
}

function binary(node: ASTNode, left: Shape, right: Shape, walk: Walk): Shape {
  const { op } = node;
  let shape: Shape | undefined;
  if (op === "==" || op === "!=") shape = overlap(left, right) ? bool : undefined;
  else if (op === "in") shape = /dyn|list|map/.test(right.kind) && overlap(left, itemOf(right)) ? bool : undefined;
  else if (op === "+" && left.kind === "list" && right.kind === "list") shape = oneOf([left, right]);
  else shape = resultOf(`${sampleOf(left)} ${op} ${sampleOf(right)}`);
  if (shape) walk.faults.push(...comparisonFaults(node, left, right));
  return shape ?? misfit(walk, node, `"${op}"`, [left, right]);
}

function apply(node: ASTNode, name: string, receiver: Shape | undefined, args: ASTNode[], walk: Walk): Shape {
  const shapes = args.map((arg) => visit(arg, walk));
  const shape = resultOf(`${receiver ? `(${sampleOf(receiver)}).` : ""}${name}(${shapes.map(sampleOf).join(", ")})`);
  if (shape && name === "matches") walk.faults.push(...args.slice(-1).flatMap(patternFaults));
  if (shape) return shape;
  if (functionNames().has(name)) return misfit(walk, node, `${name}()`, receiver ? [receiver, ...shapes] : shapes);
  return fault(walk, node.start, `There is no function ${name}().`, () =>
    didYouMean(name, functionNames(), "functions"),
  );
}

const binding = (walk: Walk, name: string, shape: Shape): Walk => ({
  ...walk,
  variables: new Map(walk.variables).set(name, shape),
});

function method(node: Node<"rcall">, walk: Walk): Shape {
  const [name, target, args] = node.args;
  const [first, second] = args;
  const last = args.at(-1);
  if (target.op === "id" && target.args === "optional") return optional(first ? visit(first, walk) : dyn);
  const receiver = visit(target, walk);
  if (receiver.kind === "optional") {
    if (name === "value") return receiver.of;
    if (name === "orValue" && first) return oneOf([receiver.of, visit(first, unsure(walk))]);
    if (name === "or" && first) return oneOf([receiver, visit(first, unsure(walk))]);
  }
  if (first?.op !== "id" || !second || !last) return apply(node, name, receiver, args, walk);
  if (name === "bind") return visit(last, binding(walk, first.args, visit(second, walk)));
  if (!/^(all|exists|exists_one|filter|map)$/.test(name)) return apply(node, name, receiver, args, walk);
  if (!/dyn|list|map/.test(receiver.kind)) return misfit(walk, node, `${name}()`, [receiver]);
  const inner = binding(unsure(walk), first.args, itemOf(receiver));
  if (name !== "map" || second !== last) condition(second, inner);
  if (name === "map") return listOf(visit(last, inner));
  return name === "filter" ? listOf(itemOf(receiver)) : bool;
}

function mapLiteral(node: Node<"map">, walk: Walk): Shape {
  const fields: [string, Shape][] = [];
  for (const [key, value] of node.args) {
    visit(key, walk);
    const shape = visit(value, walk);
    if (key.op !== "value" || typeof key.args !== "string") continue;
    fields.push([key.args, shape]);
    if (/^(__proto__|constructor|prototype)$/.test(key.args))
      fault(walk, key.start, `A CEL map literal cannot have the key "${key.args}".`, () => "Write the map in YAML.");
  }
  return fields.length > 0 && fields.length === node.args.length ? mapOf(fields) : mapOf([], dyn);
}

function variable({ args: name, start }: Node<"id">, walk: Walk): Shape {
  const shape = walk.variables.get(name);
  if (shape || constants.test(name)) return shape ?? dyn;
  return fault(walk, start, `Nothing is named "${name}" here.`, () => {
    if (name === "item" || name === "index") return 'Only the "branch" of a step with "each" has it.';
    const [owner] = [...walk.variables].find(([, known]) => known.kind === "map" && known.fields.has(name)) ?? [];
    return owner ? `Did you mean "${owner}.${name}"?` : didYouMean(name, walk.variables.keys(), "names");
  });
}

function visit(node: ASTNode, walk: Walk): Shape {
  switch (node.op) {
    case "value":
      return node.args === null ? { kind: "null" } : (scalars[typeof node.args] ?? dyn);
    case "id":
      return variable(node, walk);
    case ".":
    case ".?":
    case "[]":
    case "[?]": {
      const owner = visit(node.args[0], walk);
      const shape = element(node, present(owner), walk);
      return node.op.includes("?") || owner.kind === "optional" ? optional(shape) : shape;
    }
    case "call": {
      const [name, args] = node.args;
      if (name !== "has") return apply(node, name, undefined, args, walk);
      // `has(steps.a)` is a guard, but `has(steps.a.b)` fails as `steps.a` does.
      for (const arg of args)
        visit(arg, arg.op === "." && arg.args[0].op === "id" ? unsure(walk) : { ...walk, tested: arg });
      return bool;
    }
    case "rcall":
      return method(node, walk);
    case "list":
      return listOf(oneOf(node.args.map((item) => visit(item, walk))));
    case "map":
      return mapLiteral(node, walk);
    case "?:":
      condition(node.args[0], walk);
      return oneOf(node.args.slice(1).map((choice) => visit(choice, unsure(walk))));
    case "&&":
    case "||":
      // Either side can settle the answer, and CEL then ignores an error on the other.
      for (const side of node.args) condition(side, unsure(walk));
      return bool;
    case "!_":
      return condition(node.args, walk);
    case "-_": {
      const shape = visit(node.args, walk);
      return overlap(shape, int) ? among(shape, undefined) : misfit(walk, node, '"-"', [shape]);
    }
    default:
      return binary(node, visit(node.args[0], walk), visit(node.args[1], walk), walk);
  }
}

function syntaxAdvice(source: string, message: string): string {
  if (/^Exceeded/.test(message)) return "Split it into smaller expressions.";
  if (/^has\(\)/.test(message)) return "has() takes a path of plain names, such as has(steps.test).";
  if (/\s(and|or)\s|\bnot\s/.test(source)) return 'CEL writes "and", "or" and "not" as &&, || and !.';
  if (/===|!==|[^=!<>]=[^=]/.test(source)) return "CEL compares with == and !=.";
  return "Expressions are CEL, such as steps.test.ok && size(inputs.files) > 0.";
}

/**
 * Works out an expression's shape and finds its faults. The library's own checker knows only nominal types, stops at
 * its first fault, and does not look inside `has()` or after `.?`.
 */
export function infer(source: string, variables: Variables): Inference {
  const walk: Walk = { variables, steps: variables.get("steps"), certain: true, faults: [], references: [] };
  let shape = dyn;
  try {
    shape = visit(syntaxOf(source), walk);
    if (walk.faults.length === 0) programOf(source);
  } catch (error) {
    const { message, offset } = faultOf(error);
    fault(walk, offset, `This expression is not valid (${message}).`, () => syntaxAdvice(source, message));
  }
  return { shape: walk.faults.length > 0 ? dyn : shape, faults: walk.faults, references: walk.references };
}
