import * as z from "zod";
import { messageOf } from "../../base/errors.ts";
import { didYouMean } from "../../base/spelling.ts";
import { propertiesOf, typesOf } from "../../models/schema/nodes.ts";
import type { JsonSchema } from "../../models/types.ts";
import { checkerOf, misfitOf } from "./json-checker.ts";
import type { Report } from "./mistakes.ts";
import { entriesOf, readValue } from "./section.ts";
import type { Node } from "./yaml-tree.ts";

/** A keyword holds a schema, a list or a map of schemas, or a plain value. */
type Holds = "schema" | "list" | "map" | z.ZodType;

const count = z.int().min(0);
const number = z.number();
const text = z.string();
const literal = z.union([text, number, z.boolean(), z.null()], "can hold only scalars; describe the value with a type");
const typeName = z.enum(["string", "number", "integer", "boolean", "object", "array", "null"]);

const general: Record<string, Holds> = {
  ...{ type: z.unknown(), enum: z.array(literal), const: literal, anyOf: "list", oneOf: "list", allOf: "list" },
  ...{ $ref: text, $defs: "map", definitions: "map", $schema: text, $id: text, $comment: text },
  ...{ title: text, description: text, default: z.unknown(), examples: z.array(z.unknown()), deprecated: z.boolean() },
};

/** Keywords that have an effect only beside a `type`. */
const typed: Record<string, Record<string, Holds>> = {
  string: { minLength: count, maxLength: count, pattern: text, format: text },
  number: { minimum: number, maximum: number, exclusiveMinimum: number, exclusiveMaximum: number, multipleOf: number },
  array: {
    ...{ items: "schema", prefixItems: "list", contains: "schema", uniqueItems: z.boolean() },
    ...{ minItems: count, maxItems: count, minContains: count, maxContains: count },
  },
  object: {
    ...{ properties: "map", patternProperties: "map", additionalProperties: "schema", propertyNames: "schema" },
    ...{ required: z.array(text), minProperties: count, maxProperties: count },
  },
};

const keywords = new Map<string, { holds: Holds; type?: string }>([
  ...Object.entries(general).map(([key, holds]) => [key, { holds }] as const),
  ...Object.entries(typed).flatMap(([type, group]) =>
    Object.entries(group).map(([key, holds]) => [key, { holds, type }] as const),
  ),
]);

const unsupported = /^(not|if|then|else|dependen(cies|tSchemas|tRequired)|unevaluated(Items|Properties))$/;

function adviceFor(key: string): string {
  if (unsupported.test(key)) return "Vera cannot check it; say the same with anyOf, enum or required.";
  if (key === "nullable") return 'Add "null" to the types, as in type: [string, "null"].';
  return didYouMean(key, keywords.keys(), "keywords");
}

function checkTypes(node: Node, report: Report): void {
  for (const type of node.items ?? [node]) {
    if (type.value === null) report.add(type.offset, "YAML reads this type as nothing.", 'Write "null" in quotes.');
    else readValue("type", type, typeName, report);
  }
}

/** Checks the keywords of a schema and of those inside it, and collects the ones that have a default. */
function checkKeywords(node: Node, report: Report, defaulted: Node[]): void {
  const { entries } = node;
  if (!entries) {
    const type = typeName.safeParse(node.value).data ?? "string";
    report.add(node.offset, "This must be a JSON Schema.", `Write it like { type: ${type} }.`);
    return;
  }
  const schema = node.value as JsonSchema;
  const inner = (child: Node) => typeof child.value === "boolean" || checkKeywords(child, report, defaulted);
  const types = typesOf(schema).map((type) => (type === "integer" ? "number" : type));
  const typeIsUnclear =
    [...entries.keys()].some((key) => !keywords.has(key)) || !typeName.array().safeParse(types).success;
  if (entries.has("default")) defaulted.push(node);
  for (const [key, { offset, node: child }] of entries) {
    const { holds, type } = keywords.get(key) ?? {};
    if (!holds) {
      if (!key.startsWith("x-"))
        report.add(offset, `"${key}" is not a keyword of Vera's schemas.`, () => adviceFor(key));
    } else if (key === "required" && typeof child.value === "boolean") {
      const advice = 'An input is required unless it has a "default". An object lists its own, as in required: [a, b].';
      report.add(offset, '"required" cannot be true or false.', advice);
    } else if (type && !typeIsUnclear && !types.includes(type)) {
      report.add(offset, `"${key}" has no effect without "type: ${type}".`, "Set that type, or remove the keyword.");
    } else if (key === "type") checkTypes(child, report);
    else if (holds === "schema") inner(child);
    else if (holds === "map") for (const pair of entriesOf(`"${key}"`, child, report).values()) inner(pair.node);
    else if (holds === "list") readValue(key, child, z.array(z.unknown()), report) && child.items?.forEach(inner);
    else if (readValue(key, child, holds, report) !== undefined && holds === text && child.value !== child.scalar?.text)
      report.add(child.offset, `"${key}" must be text.`, "Put it in quotes.");
  }
  const names = Object.keys(propertiesOf(schema));
  for (const { value, offset } of (!typeIsUnclear && entries.get("required")?.node.items) || []) {
    if (!Object.hasOwn(propertiesOf(schema), String(value)) || typeof value !== "string")
      report.add(offset, `"${value}" is required, but is not among the properties.`, () =>
        didYouMean(String(value), names, "properties"),
      );
  }
}

function whyUncheckable(schema: JsonSchema): string | undefined {
  try {
    checkerOf(schema).parse(null);
  } catch (error) {
    if (error instanceof RangeError) return "its references lead in a circle";
    if (!(error instanceof z.core.$ZodError)) return messageOf(error);
  }
  return undefined;
}

/** A JSON Schema of which every part will be enforced. One with a mistake is reported, and read as allowing anything. */
export function readJsonSchema(node: Node, report: Report): JsonSchema {
  const before = report.count;
  const defaulted: Node[] = [];
  checkKeywords(node, report, defaulted);
  if (report.count > before) return {};
  const schema = node.value as JsonSchema;
  const why = whyUncheckable(schema);
  if (why) {
    report.add(node.offset, `This schema cannot be checked (${why}).`, 'Correct its "pattern" or "$ref".');
    return {};
  }
  const { $defs, definitions } = schema;
  for (const { value, entries, offset } of defaulted) {
    const part = value as JsonSchema;
    const misfit = misfitOf(part === schema ? schema : { $defs: $defs ?? definitions, ...part }, part.default);
    const at = entries?.get("default")?.node.offset ?? offset;
    if (misfit)
      report.add(at, `This default does not fit its schema (${misfit}).`, "Change one of them; text may need quotes.");
  }
  return schema;
}
