import type { JsonSchema } from "../types.ts";
import { isRecord } from "../wire/json.ts";

// A schema comes from the caller, so each of these readers expects any shape.

export const propertiesOf = (node: JsonSchema): JsonSchema => (isRecord(node.properties) ? node.properties : {});

export const requiredOf = (node: JsonSchema): unknown[] => (Array.isArray(node.required) ? node.required : []);

export const typesOf = (node: JsonSchema): unknown[] => [node.type ?? []].flat();

export function branchesOf(node: JsonSchema): unknown[] | undefined {
  const branches = node.anyOf ?? node.oneOf;
  return Array.isArray(branches) ? branches : undefined;
}

export function literalsOf(node: unknown): unknown[] | undefined {
  if (!isRecord(node)) return undefined;
  if ("const" in node) return [node.const];
  return Array.isArray(node.enum) ? node.enum : undefined;
}

/** What a `$ref` into the same schema points to. */
export function resolve(root: JsonSchema, ref: string): unknown {
  const [start, ...path] = ref.split("/");
  const step = (node: unknown, key: string) =>
    isRecord(node) ? node[key.replaceAll("~1", "/").replaceAll("~0", "~")] : undefined;
  return start === "#" ? path.reduce(step, root) : undefined;
}

export function admitsNull(root: JsonSchema, node: unknown, followed: string[] = []): boolean {
  if (!isRecord(node)) return false;
  const ref = node.$ref;
  if (typeof ref === "string")
    return !followed.includes(ref) && admitsNull(root, resolve(root, ref), [...followed, ref]);
  const branches = branchesOf(node);
  if (branches) return branches.some((branch) => admitsNull(root, branch, followed));
  return literalsOf(node)?.includes(null) ?? typesOf(node).includes("null");
}

/** A schema without its `$schema`, which constrains nothing and which some servers refuse. */
export function bareSchema({ $schema: _, ...schema }: JsonSchema): JsonSchema {
  return schema;
}
