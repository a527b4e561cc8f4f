import * as z from "zod";
import { UsageError } from "../base/errors.ts";
import { describeMisfit } from "../base/schema.ts";
import { didYouMean } from "../base/spelling.ts";
import { oneLine } from "../base/text.ts";
import { typesOf } from "../models/schema/nodes.ts";
import type { JsonSchema } from "../models/types.ts";
import { isRecord, parseJson } from "../models/wire/json.ts";
import type { Definition } from "./definition.ts";
import { inWords, shapeOfSchema } from "./expressions/shape.ts";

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

/** zod ignores `minItems` and `maxItems` on an array that has no `items`. */
const withItems = (_: string, node: unknown) =>
  isRecord(node) && typesOf(node).includes("array") && ("minItems" in node || "maxItems" in node)
    ? { items: {}, ...node }
    : node;

const checkers = new WeakMap<JsonSchema, Checker>();

/** Checks values against a JSON Schema, and describes itself with that very schema. */
export function checkerOf(schema: JsonSchema): Checker {
  let checker = checkers.get(schema);
  if (!checker) {
    const type = z.fromJSONSchema(JSON.parse(JSON.stringify(schema, withItems)), { registry: z.registry() });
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

export const isRequired = (schema: JsonSchema): boolean => !Object.hasOwn(schema, "default");

/** The inputs of a run, with defaults filled in. Its error names every input that is wrong. */
export function resolveInputs(definition: Definition, given: Record<string, unknown>): Record<string, unknown> {
  const names = Object.keys(definition.inputs);
  const values = new Map(Object.entries(given).filter(([, value]) => value !== undefined));
  const problems = [...values.keys()]
    .filter((name) => !names.includes(name))
    .map((name) => `There is no input ${JSON.stringify(name)}. ${didYouMean(name, names, "inputs")}`);
  const resolved = Object.entries(definition.inputs).map(([name, schema]) => {
    const value = values.has(name) ? values.get(name) : structuredClone(schema.default);
    const about = typeof schema.description === "string" ? ` (${oneLine(schema.description, 200)})` : "";
    const misfit = value === undefined ? undefined : misfitOf(schema, value);
    if (value === undefined) problems.push(`"${name}" is missing; give ${inWords(shapeOfSchema(schema))}${about}.`);
    else if (misfit) problems.push(`"${name}" does not fit its schema: ${misfit}.`);
    return [name, problems.length > 0 ? value : checkerOf(schema).parse(value)];
  });
  if (problems.length === 0) return Object.fromEntries(resolved);
  throw new UsageError("bad_input", [`The inputs of "${definition.name}" are wrong:`, ...problems].join("\n  "));
}

const examples: Record<string, string> = { int: "3", double: "0.5", bool: "true", list: '["a", "b"]', map: '{"a": 1}' };

/**
 * An input's value from the text that was typed for it. Where the schema allows several types, it is JSON if that
 * fits and otherwise text. An unknown name is left for `resolveInputs` to report with the rest.
 */
export function readInput(definition: Definition, name: string, text: string): unknown {
  const schema = Object.hasOwn(definition.inputs, name) ? definition.inputs[name] : undefined;
  if (!schema) return text;
  const shape = shapeOfSchema(schema);
  if (shape.kind === "string") return text;
  const value = parseJson(text);
  if (shape.kind === "dyn") return value === undefined || misfitOf(schema, value) ? text : value;
  if (value !== undefined) return value;
  throw new UsageError(
    "bad_input",
    `The input "${name}" is ${inWords(shape)}, and ${JSON.stringify(oneLine(text, 80))} is not JSON. Write it like ${examples[shape.kind] ?? "null"}.`,
  );
}
