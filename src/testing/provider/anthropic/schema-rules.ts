import type { JsonSchema } from "../../../models/types.ts";
import { describesObject, isRecursive, optionalsOf, subschemas } from "../json-schema.ts";
import { refuse } from "../refusal.ts";
import type { Claude } from "./models.ts";
import type { MessagesRequest } from "./request.ts";

const unsupported = new Set(
  `oneOf not minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength
  maxItems uniqueItems contains minContains maxContains`.split(/\s+/),
);
const standard = new Set(
  `$schema $id $ref $defs $anchor $comment definitions type enum const anyOf allOf if then else
  properties required additionalProperties patternProperties propertyNames minProperties maxProperties
  dependentRequired dependentSchemas unevaluatedProperties items prefixItems minItems unevaluatedItems
  pattern format contentEncoding contentMediaType title description default examples deprecated
  readOnly writeOnly`.split(/\s+/),
);

/** The parts of a schema that the service compiles into a grammar. */
function checkStrict(schema: JsonSchema, where: string, model: Claude): JsonSchema[] {
  if (isRecursive(schema)) refuse(`${where}: recursive schemas are not supported`);
  return [...subschemas(schema)].map(({ node, path }) => {
    const fail = (problem: string) => refuse(`${where}: at ${path}, ${problem}`);
    if (describesObject(node) && node.additionalProperties !== false) fail("'additionalProperties' must be false");
    if (Number(node.minItems) > 1) fail("'minItems' values other than 0 or 1 are not supported");
    for (const key of Object.keys(node)) {
      if (unsupported.has(key) || (model.version >= 5.6 && !standard.has(key))) fail(`'${key}' is not supported`);
    }
    return node;
  });
}

function checkCount(count: number, limit: number, what: string): void {
  if (count > limit) refuse(`Schemas contain too many ${what} (${count}); the limit for a request is ${limit}.`);
}

export function checkSchemas({ tools, output_config: { format } }: MessagesRequest, model: Claude): void {
  const nodes = format ? checkStrict(format.schema, "output_config.format.schema", model) : [];
  for (const [index, { input_schema: schema, strict }] of tools.entries()) {
    const where = `tools.${index}.input_schema`;
    if (schema.type !== "object") refuse(`${where}.type: Input should be 'object'`);
    if (schema.anyOf || schema.oneOf || schema.allOf) {
      refuse(`${where}: input_schema does not support oneOf, allOf, or anyOf at the top level`);
    }
    if (strict) nodes.push(...checkStrict(schema, where, model));
  }
  checkCount(tools.filter(({ strict }) => strict).length, 20, "strict tools");
  checkCount(nodes.flatMap(optionalsOf).length, 24, "optional parameters");
  checkCount(nodes.filter(({ anyOf, type }) => anyOf || Array.isArray(type)).length, 16, "union types");
}
