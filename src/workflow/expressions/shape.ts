import { branchesOf, literalsOf, propertiesOf, resolve, typesOf } from "../../models/schema/nodes.ts";
import type { JsonSchema } from "../../models/types.ts";
import { isRecord } from "../../models/wire/json.ts";

/** What is known of a value before the run. A value of any shape may turn out to be null. */
export type Shape = PlainShape | { kind: "list" | "optional"; of: Shape } | MapShape;

interface PlainShape {
  kind: "dyn" | "null" | "string" | "int" | "double" | "bool";
  /** Every value that it can have, where those are listed. */
  choices?: readonly unknown[] | undefined;
}

interface MapShape {
  kind: "map";
  fields: ReadonlyMap<string, Shape>;
  /** The shape under any other key. Without it, there is no other key. */
  rest?: Shape | undefined;
}

export const dyn: Shape = { kind: "dyn" };
export const string: Shape = { kind: "string" };
export const int: Shape = { kind: "int" };
export const double: Shape = { kind: "double" };
export const bool: Shape = { kind: "bool" };
export const listOf = (of: Shape): Shape => ({ kind: "list", of });
export const mapOf = (fields: Iterable<readonly [string, Shape]>, rest?: Shape): Shape => ({
  kind: "map",
  fields: new Map(fields),
  rest,
});

export const choicesOf = (shape: Shape): PlainShape["choices"] => ("choices" in shape ? shape.choices : undefined);
/** The same shape with other choices, or with none. Lists and maps never have any. */
export const among = (shape: Shape, choices: PlainShape["choices"]): Shape =>
  "of" in shape || shape.kind === "map" ? shape : { kind: shape.kind, choices };

export const itemOf = (shape: Shape): Shape => (shape.kind === "list" ? shape.of : dyn);
export const fieldOf = (shape: Shape, key: string): Shape =>
  (shape.kind === "map" && (shape.fields.get(key) ?? shape.rest)) || dyn;

const isNumber = ({ kind }: Shape) => kind === "int" || kind === "double";
const isUnknown = ({ kind }: Shape) => kind === "dyn" || kind === "null";

/** Whether one value could have both shapes. */
export const overlap = (a: Shape, b: Shape): boolean =>
  a.kind === b.kind || isUnknown(a) || isUnknown(b) || (isNumber(a) && isNumber(b));

/** Shapes share their parts, so comparing them to any depth could take exponential time. */
const comparedLevels = 4;

function either(a: Shape, b: Shape, levels: number): Shape {
  if (a === b || b.kind === "null") return a;
  if (a.kind === "null") return b;
  if (a.kind !== b.kind || levels === 0) return dyn;
  if ("of" in a && "of" in b) return { kind: a.kind, of: either(a.of, b.of, levels - 1) };
  if (a.kind !== "map" || b.kind !== "map") {
    const [some, others] = [choicesOf(a), choicesOf(b)];
    return among(a, some && others && [...new Set([...some, ...others])]);
  }
  const fields = new Map(a.fields);
  for (const [key, shape] of b.fields) fields.set(key, either(a.fields.get(key) ?? shape, shape, levels - 1));
  return a.rest || b.rest ? mapOf([], dyn) : { kind: "map", fields };
}

/** The shape of a value that has one of these. */
export const oneOf = (shapes: Shape[]): Shape =>
  shapes.length === 0 ? dyn : shapes.reduce((a, b) => either(a, b, comparedLevels));

const words = {
  dyn: "a value",
  null: "null",
  string: "text",
  int: "a whole number",
  double: "a number",
  bool: "true or false",
  list: "a list",
  map: "a map",
  optional: "an optional value",
};

export const inWords = ({ kind }: Shape): string => words[kind];

/** The shape of JSON, given that of each string in it. */
export function shapeOfJson(value: unknown, ofString: (text: string) => Shape = () => string): Shape {
  const inner = (part: unknown) => shapeOfJson(part, ofString);
  if (typeof value === "string") return ofString(value);
  if (typeof value === "number") return Number.isSafeInteger(value) ? int : double;
  if (typeof value === "boolean") return bool;
  if (Array.isArray(value)) return listOf(oneOf(value.map(inner)));
  return isRecord(value) ? mapOf(Object.entries(value).map(([key, part]) => [key, inner(part)])) : { kind: "null" };
}

const scalars: Record<string, Shape> = { string, integer: int, number: double, boolean: bool, null: { kind: "null" } };

/** An object that lists `properties` is taken to have no others, unless it says so. */
export function shapeOfSchema(root: JsonSchema): Shape {
  const seen = new Map<unknown, Shape>();

  function ofType(node: JsonSchema, type: unknown): Shape {
    if (type === "array") return listOf(node.prefixItems ? dyn : of(node.items));
    if (type !== "object") return scalars[String(type)] ?? dyn;
    const fields = Object.entries(propertiesOf(node)).map(([key, part]) => [key, of(part)] as const);
    if (node.patternProperties || node.allOf || branchesOf(node)) return mapOf(fields, dyn);
    const others = node.additionalProperties ?? fields.length === 0;
    return mapOf(fields, others ? of(others) : undefined);
  }

  function ofNode(node: JsonSchema): Shape {
    if (typeof node.$ref === "string") return of(resolve(root, node.$ref));
    const literals = literalsOf(node);
    const shape = node.type
      ? oneOf(typesOf(node).map((type) => ofType(node, type)))
      : oneOf(literals?.map((literal) => shapeOfJson(literal)) ?? branchesOf(node)?.map(of) ?? []);
    return literals ? among(shape, literals) : shape;
  }

  function of(node: unknown): Shape {
    // A schema that refers to itself meets the `dyn` that stands for it meanwhile.
    if (isRecord(node) && !seen.has(node)) seen.set(node, dyn).set(node, ofNode(node));
    return seen.get(node) ?? dyn;
  }

  return of(root);
}
