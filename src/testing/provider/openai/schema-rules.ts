import * as z from "zod";
import type { JsonSchema } from "../../../models/types.ts";
import { describesObject, optionalsOf, propertiesOf, subschemas } from "../json-schema.ts";
import { refuse } from "../refusal.ts";

/** The name of a tool or of a response format. */
export const schemaName = z.string().regex(/^[a-zA-Z0-9_-]{1,64}$/);

const limits = { properties: 5000, levels: 10, enumValues: 1000 };

export function checkStrict(schema: JsonSchema, param: string): void {
  const fail = (problem: string) => refuse(`Invalid schema for ${param}: ${problem}.`, { param });
  if (schema.type !== "object" || schema.anyOf) fail("the root must be of 'type: \"object\"', and no union");
  let [properties, enumValues] = [0, 0];
  for (const { node, path, depth } of subschemas(schema)) {
    const banned = ["allOf", "oneOf", "not", "if"].find((keyword) => keyword in node);
    if (banned) fail(`at ${path}, '${banned}' is not permitted`);
    if (Array.isArray(node.enum)) enumValues += node.enum.length;
    if (!describesObject(node)) continue;
    if (node.additionalProperties !== false) fail(`at ${path}, 'additionalProperties' must be supplied and be false`);
    const [optional] = optionalsOf(node);
    if (optional !== undefined) fail(`at ${path}, 'required' must include every property. Missing '${optional}'`);
    if (depth >= limits.levels) fail(`more than ${limits.levels} levels of nesting`);
    properties += propertiesOf(node).length;
  }
  if (properties > limits.properties) fail(`more than ${limits.properties} properties`);
  if (enumValues > limits.enumValues) fail(`more than ${limits.enumValues} enum values`);
}
