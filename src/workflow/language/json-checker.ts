import * as z from "zod";
import { describeMisfit } from "../../base/schema.ts";
import { oneLine } from "../../base/text.ts";
import { bareSchema, typesOf } from "../../models/schema/nodes.ts";
import type { JsonSchema } from "../../models/types.ts";
import { isRecord } from "../../models/wire/json.ts";

interface Checker {
  /** Gives the value with the schema's defaults filled in, or throws. */
  parse(value: unknown): unknown;
  toJSONSchema(): JsonSchema;
}

/** zod would take an object's inherited `constructor` or `toString` for a property that it has. */
function withoutPrototypes(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutPrototypes);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(([key, part]) => [key, withoutPrototypes(part)]);
  return Object.setPrototypeOf(Object.fromEntries(entries), null);
}

/** Takes only the defaults from what zod gives back, since it reorders keys and drops `__proto__`. */
function withDefaults(given: unknown, parsed: unknown): unknown {
  if (Array.isArray(given) && Array.isArray(parsed)) return given.map((item, at) => withDefaults(item, parsed[at]));
  if (!isRecord(given) || !isRecord(parsed)) return given === undefined ? parsed : given;
  const kept = Object.entries(given).map(([key, part]) => [key, withDefaults(part, parsed[key])]);
  return Object.fromEntries([...kept, ...Object.entries(parsed).filter(([key]) => !Object.hasOwn(given, key))]);
}

const holdsSchemas = /^(items|prefixItems|additionalProperties|contains|propertyNames|(any|one|all)Of)$/;
const namesSchemas = /^(properties|patternProperties|\$defs|definitions)$/;
/** Where one of these stands beside other rules, zod may apply only some of them. */
const exclusive = ["$ref", "enum", "const", "anyOf", "oneOf", "allOf"];

/** The same rules, in the forms that zod enforces in full. */
function spelledOut(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(spelledOut);
  if (!isRecord(node)) return node;
  const entries = Object.entries(node).map(([key, value]): [string, unknown] => {
    if (namesSchemas.test(key) && isRecord(value))
      return [
        key === "definitions" ? "$defs" : key,
        Object.fromEntries(Object.entries(value).map(([name, part]) => [name, spelledOut(part)])),
      ];
    if (key === "$ref") return [key, String(value).replace("#/definitions/", "#/$defs/")];
    return [key, holdsSchemas.test(key) ? spelledOut(value) : value];
  });
  // Without `items`, zod ignores `minItems` and `maxItems`.
  if (typesOf(node).includes("array") && !("items" in node)) entries.push(["items", {}]);
  const rules = entries.filter(([key]) => exclusive.includes(key));
  if (rules.length + (node.type ? 1 : 0) < 2) return Object.fromEntries(entries);
  const allOf = rules.map((rule) => Object.fromEntries([rule]));
  return { ...Object.fromEntries(entries.filter((entry) => !rules.includes(entry))), allOf };
}

const checkers = new WeakMap<JsonSchema, Checker>();

/** Checks values against a JSON Schema, and describes itself with that very schema. */
export function checkerOf(schema: JsonSchema): Checker {
  let checker = checkers.get(schema);
  if (!checker) {
    const type = z.fromJSONSchema(spelledOut(bareSchema(schema)) as JsonSchema, { registry: z.registry() });
    checker = {
      parse: (value) => withDefaults(value, type.parse(withoutPrototypes(value))),
      toJSONSchema: () => schema,
    };
    checkers.set(schema, checker);
  }
  return checker;
}

/** Why a value does not fit a schema, or undefined if it does. */
export function misfitOf(schema: JsonSchema, value: unknown): string | undefined {
  try {
    checkerOf(schema).parse(value);
    return undefined;
  } catch (error) {
    return oneLine(describeMisfit(error).replace(/(^|; )the whole: /g, "$1"), 500);
  }
}
