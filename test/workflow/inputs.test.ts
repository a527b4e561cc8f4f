import { expect, test } from "vitest";
import { jsonSchemaOf } from "../../src/base/schema.ts";
import { checkerOf, readInput, resolveInputs } from "../../src/workflow/inputs.ts";
import { compiled } from "./compile-support.ts";

const [definition] = compiled(`
inputs:
  task: { type: string, description: What to do }
  count: { type: integer, minimum: 1, default: 2 }
  files: { type: array, maxItems: 1, default: [] }
  level: { enum: ["1", "2"], default: "1" }
  constructor: { default: null }
steps: { z: { type: done } }`);

test("defaults are filled in", () => {
  const inputs = resolveInputs(definition, { task: "", count: undefined });
  expect(inputs).toEqual({ task: "", count: 2, files: [], level: "1", constructor: null });
});

test("every wrong input is named at once", () => {
  const message = expect.stringMatching(
    /"tsak". Did you mean "task".*"task" is missing.*What to do.*"count".*"files"/s,
  );
  expect(() => resolveInputs(definition, { tsak: "a", count: 0, files: [1, 2] })).toThrow(
    expect.objectContaining({ code: "bad_input", message }),
  );
});

test.each([
  ["task", ' "007" \n', ' "007" \n'],
  ["level", "2", "2"],
  ["count", "3", 3],
  ["files", '["a"]', ["a"]],
  ["constructor", "[1]", [1]],
  ["constructor", "plain", "plain"],
  ["toString", "1", "1"],
])("%s=%j is read as %j", (name, text, value) => expect(readInput(definition, name, text)).toEqual(value));

test("text that is not JSON gets an example", () => {
  expect(() => readInput(definition, "files", "a,b")).toThrow('Write it like ["a", "b"]');
});

test("a checker keeps the author's schema and the value's keys", () => {
  const schema = { type: "object", properties: { constructor: { type: "string" }, n: { type: "number", default: 1 } } };
  const checker = checkerOf(schema);
  expect(jsonSchemaOf(checker)).toBe(schema);
  expect(JSON.stringify(checker.parse(JSON.parse('{"z":0,"__proto__":{"a":1}}')))).toBe(
    '{"z":0,"__proto__":{"a":1},"n":1}',
  );
  expect(() => checker.parse({ constructor: 1 })).toThrow();
});

test.each([
  [{ type: "integer", enum: [1, 2.5] }, 1, 2.5],
  [{ type: "string", enum: ["a", "bb"], minLength: 2 }, "bb", "a"],
  [{ $defs: { s: { type: "string" } }, $ref: "#/$defs/s", type: "string", minLength: 2 }, "bb", "a"],
  [{ anyOf: [{ type: "string" }], oneOf: [{ type: "string" }, { type: "number" }] }, "a", 1],
  [{ definitions: { s: { type: "string" } }, $ref: "#/definitions/s" }, "a", 1],
  [{ type: "object", properties: { a: {} }, required: ["a"] }, { a: null }, {}],
])("every part of %j is enforced", (schema, fits, misfits) => {
  expect(checkerOf(schema).parse(fits)).toEqual(fits);
  expect(() => checkerOf(schema).parse(misfits)).toThrow();
});
