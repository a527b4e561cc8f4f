import type { JsonSchema } from "../types.ts";
import { bareSchema } from "./nodes.ts";

/**
 * A tool's input schema as providers take it: an object, with no union or intersection at its root. Such a root is
 * described to the model instead. Input is checked against the whole schema before a tool runs.
 */
export function toolSchema(inputSchema: JsonSchema): JsonSchema & { type: "object" } {
  const { anyOf, oneOf, allOf, ...rest } = bareSchema(inputSchema);
  const schema = { properties: {}, ...rest, type: "object" } as const;
  if (!anyOf && !oneOf && !allOf) return schema;
  const rule = `The input must match this JSON Schema: ${JSON.stringify({ anyOf, oneOf, allOf })}`;
  return { ...schema, description: `${rest.description ?? ""} ${rule}`.trimStart() };
}
