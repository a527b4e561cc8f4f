import type { JsonSchema } from "../types.ts";
import { isRecord, parseJson } from "../wire/json.ts";
import { admitsNull, branchesOf, literalsOf, propertiesOf, requiredOf, resolve, typesOf } from "./nodes.ts";

/** Stands for a value that does not have the shape of its schema, and so belongs to another branch of a union. */
const misfit = Symbol("misfit");

function hasType(value: unknown, type: unknown): boolean {
  if (value === null) return type === "null";
  if (Array.isArray(value)) return type === "array";
  return type === "integer" ? Number.isInteger(value) : type === typeof value;
}

function cleanObject(root: JsonSchema, node: JsonSchema, value: Record<string, unknown>): unknown {
  const properties = propertiesOf(node);
  const required = requiredOf(node);
  const entries = Object.entries(value).filter(
    ([key, part]) =>
      part !== null || !Object.hasOwn(properties, key) || required.includes(key) || admitsNull(root, properties[key]),
  );
  // Keys and tags are compared before anything nested, which keeps a recursive union from taking exponential time.
  const belongs = ([key, part]: [string, unknown]) =>
    Object.hasOwn(properties, key) && (literalsOf(properties[key])?.includes(part) ?? true);
  if (!required.every((key) => Object.hasOwn(value, String(key))) || !entries.every(belongs)) return misfit;
  const cleaned = entries.map(([key, part]) => [key, clean(root, properties[key], part)]);
  return cleaned.some(([, part]) => part === misfit) ? misfit : Object.fromEntries(cleaned);
}

function clean(root: JsonSchema, node: unknown, value: unknown): unknown {
  if (!isRecord(node)) return misfit;
  if (typeof node.$ref === "string") return clean(root, resolve(root, node.$ref), value);
  const branches = branchesOf(node);
  if (branches) {
    for (const branch of branches) {
      const cleaned = clean(root, branch, value);
      if (cleaned !== misfit) return cleaned;
    }
    return misfit;
  }
  if (!(literalsOf(node)?.includes(value) ?? typesOf(node).some((type) => hasType(value, type)))) return misfit;
  if (isRecord(value)) return cleanObject(root, node, value);
  if (!Array.isArray(value)) return value;
  const items = value.map((item) => clean(root, node.items, item));
  return items.includes(misfit) ? misfit : items;
}

/**
 * Removes the nulls that stand for optional properties which the model left out. Any other text, a reply that breaks
 * the schema included, is returned as it is, for the caller's own validation to judge.
 */
export function dropNulls(schema: JsonSchema, text: string): string {
  const value = parseJson(text);
  const cleaned = clean(schema, schema, value);
  if (cleaned === misfit) return text;
  const json = JSON.stringify(cleaned);
  return json === JSON.stringify(value) ? text : json;
}
