import { UsageError } from "../base/errors.ts";
import { didYouMean } from "../base/spelling.ts";
import { oneLine } from "../base/text.ts";
import { parseJson } from "../models/wire/json.ts";
import type { Definition } from "./definition.ts";
import { inWords, shapeOfSchema } from "./expressions/shape.ts";
import { checkerOf, misfitOf } from "./language/json-checker.ts";

export { checkerOf };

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
