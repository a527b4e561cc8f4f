import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { anthropicSchemas, grammarSchemas, openaiSchemas } from "../../src/models/schema/dialects.ts";
import { dropNulls } from "../../src/models/schema/drop-nulls.ts";
import { strictSchema } from "../../src/models/schema/strict-schema.ts";

const json = (type) => z.toJSONSchema(type, { io: "input" });
const Tree = z.object({
  name: z.string().optional(),
  get children() {
    return z.array(Tree).optional();
  },
});

test("constraints that a provider refuses move into the description", () => {
  const schema = json(z.object({ score: z.number().min(0).describe("How sure."), n: z.int().default(1) }));
  expect(strictSchema(schema, anthropicSchemas)).toEqual({
    type: "object",
    properties: {
      score: { type: "number", description: "How sure. (minimum: 0)" },
      n: { type: "integer", description: "(default: 1)" },
    },
    required: ["score"],
    additionalProperties: false,
  });
  expect(strictSchema(schema, openaiSchemas)).toMatchObject({
    properties: { score: { minimum: 0 }, n: { anyOf: [{ type: "integer" }, { type: "null" }] } },
    required: ["score", "n"],
  });
});

test.each([
  ["an array at the root", z.array(z.string())],
  ["a record", z.object({ a: z.record(z.string(), z.number()) })],
  ["an open object", z.looseObject({ a: z.string() })],
  ["a value of any type", z.object({ a: z.unknown() })],
  ["a tuple", z.object({ a: z.tuple([z.string()]) })],
  ["an exclusive union whose branches overlap", z.object({ a: z.xor([z.number(), z.int()]) })],
])("%s has no strict form", (_, type) => {
  for (const dialect of [anthropicSchemas, openaiSchemas, grammarSchemas]) {
    expect(strictSchema(json(type), dialect)).toBeUndefined();
  }
});

test("a schema past a provider's limits has no strict form there", () => {
  const optionals = z.object(Object.fromEntries([..."abcdefghijklm"].map((key) => [key, z.string().optional()])));
  const deep = [..."abcdefghijk"].reduce((inner, key) => z.object({ [key]: inner }), z.string());
  const forms = (type) => [anthropicSchemas, openaiSchemas].map((dialect) => !!strictSchema(json(type), dialect));
  expect([optionals, Tree, deep].map(forms)).toEqual([
    [false, true],
    [false, true],
    [true, false],
  ]);
});

test("references that lead nowhere, in a circle or to a vast expansion have no strict form", () => {
  const twice = (n) => [`d${n}`, { anyOf: Array(2).fill({ $ref: `#/$defs/d${n + 1}` }) }];
  const vast = { ...Object.fromEntries(Array.from({ length: 60 }, (_, n) => twice(n))), d60: { type: "string" } };
  for (const $defs of [{}, { d0: { $ref: "#/$defs/d0" } }, { d0: { anyOf: [{ $ref: "#/$defs/d0" }] } }, vast]) {
    const schema = { type: "object", properties: { a: { $ref: "#/$defs/d0" } }, $defs };
    expect(strictSchema(schema, openaiSchemas)).toBeUndefined();
  }
});

describe("the nulls of OpenAI's dialect", () => {
  test("go only where the field is optional and not nullable", () => {
    const schema = json(z.object({ a: z.string().optional(), b: z.string().nullish(), trees: z.array(Tree) }));
    const text = '{"a":null,"b":null,"trees":[{"name":null,"children":[{"name":"x","children":null}]}]}';
    expect(strictSchema(schema, openaiSchemas).$defs).toHaveProperty("shape0");
    expect(dropNulls(schema, text)).toBe('{"b":null,"trees":[{"children":[{"name":"x"}]}]}');
  });

  test.each(["Not JSON", '{ "a": "x" }', '{"a":null,"stray":1}'])("%s is left as it is", (text) => {
    expect(dropNulls(json(z.object({ a: z.string().optional() })), text)).toBe(text);
  });
});

const { object: types } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(z.string(), z.int().min(1).max(5), z.boolean(), z.enum(["x", "y"]), z.literal(3), z.null()),
    tie("object"),
    tie("value").map((type) => z.array(type)),
    tie("value").map((type) => type.nullable()),
    fc.tuple(tie("object"), tie("value")).map((branches) => z.union(branches)),
    fc.tuple(tie("object"), tie("object")).map((branches) =>
      z.discriminatedUnion(
        "tag",
        branches.map((branch, index) => branch.extend({ tag: z.literal(`t${index}`) })),
      ),
    ),
  ),
  field: fc.tuple(tie("value"), fc.boolean()).map(([type, optional]) => (optional ? type.optional() : type)),
  object: fc
    .dictionary(fc.constantFrom("a", "b", "c"), tie("field"), { maxKeys: 3 })
    .map((shape) => z.strictObject(shape)),
}));

/** Any value that a model held to this strict schema could write. */
function obeying(schema) {
  if (schema.anyOf) return fc.oneof(...schema.anyOf.map(obeying));
  if (schema.enum) return fc.constantFrom(...schema.enum);
  if (Array.isArray(schema.type)) return fc.oneof(...schema.type.map((type) => obeying({ ...schema, type })));
  if (schema.type === "array") return fc.array(obeying(schema.items), { maxLength: 2 });
  if (schema.type === "integer") return fc.integer({ min: schema.minimum, max: schema.maximum });
  if (schema.type !== "object")
    return { string: fc.string(), boolean: fc.boolean(), null: fc.constant(null) }[schema.type];
  const fields = Object.entries(schema.properties).map(([key, property]) => [key, obeying(property)]);
  return fc.record(Object.fromEntries(fields), { requiredKeys: schema.required });
}

test.each([
  ["OpenAI's", openaiSchemas],
  ["a grammar's", grammarSchemas],
])("a reply that obeys %s form of a schema passes the original", async (_, dialect) => {
  for (const type of await fc.sample(types, { seed: 11, numRuns: 200 })) {
    const schema = json(type);
    for (const value of await fc.sample(obeying(strictSchema(schema, dialect)), { seed: 11, numRuns: 8 })) {
      const text = dialect.requiresAll ? dropNulls(schema, JSON.stringify(value)) : JSON.stringify(value);
      expect(type.safeParse(JSON.parse(text)).error).toBeUndefined();
    }
  }
});
