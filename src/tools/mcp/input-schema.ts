import { propertiesOf, requiredOf, typesOf } from "../../models/schema/nodes.ts";
import { toolSchema } from "../../models/schema/tool-schema.ts";
import type { JsonSchema } from "../../models/types.ts";
import { isRecord } from "../../models/wire/json.ts";

const holdsSchemas = /^(items|prefixItems|additionalProperties|contains|not|if|then|else|(any|one|all)Of)$/;
const namesSchemas = /^(properties|patternProperties|\$defs|definitions)$/;
/** Anthropic refuses a request in which any tool has an argument with another kind of name. */
const argumentName = /^[\w.-]{1,64}$/;

const mapValues = (record: JsonSchema, change: (value: unknown, key: string) => unknown) =>
  Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value, key)]));

/** Rewrites the forms of older drafts, which Anthropic refuses, and gives each array the `items` that OpenAI wants. */
function modern(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(modern);
  if (!isRecord(node)) return node;
  const schema = mapValues(node, (value, key) => {
    if (namesSchemas.test(key) && isRecord(value)) return mapValues(value, modern);
    return holdsSchemas.test(key) ? modern(value) : value;
  });
  if (Array.isArray(schema.items)) Object.assign(schema, { prefixItems: schema.items, items: {} });
  if (typesOf(schema).includes("array")) schema.items ??= {};
  if (!Array.isArray(schema.required)) delete schema.required;
  for (const [flag, bound] of Object.entries({ exclusiveMinimum: "minimum", exclusiveMaximum: "maximum" })) {
    if (schema[flag] === true && bound in schema) schema[flag] = schema[bound];
    else if (typeof schema[flag] === "boolean") delete schema[flag];
  }
  return schema;
}

/**
 * A server's input schema in a form that every provider takes, since one bad tool fails the whole request. What cannot
 * be sent is described. The server checks the arguments against its own schema.
 */
export function portableSchema(given: JsonSchema): JsonSchema {
  const { not, enum: literals, ...schema }: JsonSchema = toolSchema(modern(given) as JsonSchema);
  const properties = Object.entries(propertiesOf(schema));
  const odd = properties.filter(([name]) => !argumentName.test(name));
  if (!not && !literals && odd.length === 0) return schema;
  const required = requiredOf(schema);
  const rule = JSON.stringify({ not, enum: literals, properties: Object.fromEntries(odd), required });
  return {
    ...schema,
    properties: Object.fromEntries(properties.filter(([name]) => argumentName.test(name))),
    required: required.filter((name) => argumentName.test(String(name))),
    ...(odd.length > 0 && { additionalProperties: true }),
    description: `${schema.description ?? ""} The input must also match this JSON Schema: ${rule}`.trimStart(),
  };
}
