import type { JsonSchema } from "../../models/types.ts";

const isObject = (value: unknown): value is JsonSchema => typeof value === "object" && value !== null;

const holdOne = ["items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"];
const holdMany = ["properties", "patternProperties", "anyOf", "oneOf", "allOf", "prefixItems", "$defs", "definitions"];

export interface Subschema {
  node: JsonSchema;
  path: string;
  /** How many objects enclose it. */
  depth: number;
}

/** A schema and all that it holds. References are not followed. */
export function* subschemas(node: unknown, path = "#", depth = 0): Generator<Subschema> {
  if (!isObject(node)) return;
  yield { node, path, depth };
  for (const keyword of holdOne) yield* subschemas(node[keyword], `${path}/${keyword}`, depth);
  for (const keyword of holdMany) {
    for (const [name, child] of Object.entries(node[keyword] ?? {})) {
      yield* subschemas(child, `${path}/${keyword}/${name}`, depth + Number(keyword === "properties"));
    }
  }
}

export const describesObject = (node: JsonSchema): boolean =>
  [node.type].flat().includes("object") || "properties" in node;

export const propertiesOf = (node: JsonSchema): string[] => Object.keys(node.properties ?? {});

export const optionalsOf = (node: JsonSchema): string[] =>
  propertiesOf(node).filter((name) => !(Array.isArray(node.required) && node.required.includes(name)));

export function isRecursive(root: JsonSchema): boolean {
  const byPath = new Map([...subschemas(root)].map(({ path, node }) => [path, node]));
  const entered = new Set<string>();
  const cleared = new Set<string>();
  const loops = (path: string): boolean => {
    if (entered.has(path)) return !cleared.has(path);
    entered.add(path);
    for (const { node } of subschemas(byPath.get(path))) {
      if (typeof node.$ref === "string" && loops(node.$ref)) return true;
    }
    cleared.add(path);
    return false;
  };
  return loops("#");
}
