import { messageOf, UsageError } from "./errors.ts";

/** Anything with `parse`, such as a Zod schema. */
export interface Schema<T> {
  parse(value: unknown): T | Promise<T>;
}

/** Zod's `parse` refuses a schema with an asynchronous check, so its `parseAsync` comes first. */
export async function parseWith<T>(
  schema: Schema<T> & { parseAsync?: Schema<T>["parse"] },
  value: unknown,
): Promise<T> {
  return schema.parseAsync ? schema.parseAsync(value) : schema.parse(value);
}

type JsonSchema = Record<string, unknown>;

/** The two ways in which schema libraries offer their JSON Schema. */
interface Describable {
  "~standard"?: { jsonSchema?: { input(options: { target: string; libraryOptions: object }): JsonSchema } };
  toJSONSchema?(): JsonSchema;
}

/** A field that JSON Schema cannot express, such as a coerced date, is left open, and the rest is still described. */
const wishes = { target: "draft-2020-12", libraryOptions: { unrepresentable: "any" } };

const described = new WeakMap<object, JsonSchema | undefined>();

/** What to tell a model about the schema, where its library can say. It is the same object every time. */
export function jsonSchemaOf(schema: Schema<unknown> & Describable): JsonSchema | undefined {
  if (!described.has(schema)) {
    try {
      described.set(schema, schema["~standard"]?.jsonSchema?.input(wishes) ?? schema.toJSONSchema?.());
    } catch {
      // A schema that cannot be described still checks the value.
      described.set(schema, undefined);
    }
  }
  return described.get(schema);
}

/** What `parse` threw, in words that a model can act on. */
export function describeMisfit(error: unknown): string {
  const { issues } = (error ?? {}) as { issues?: { path?: unknown[]; message: string }[] };
  if (!Array.isArray(issues)) return messageOf(error);
  return issues
    .slice(0, 20)
    .map(({ path, message }) => (path?.length ? `${path.join(".")}: ${message}` : message))
    .join("; ");
}

/** The arguments that a model gave to a tool, checked. */
export function argumentsOf<T>(schema: { parse(value: unknown): T }, input: unknown): T {
  try {
    return schema.parse(input ?? {});
  } catch (cause) {
    throw new UsageError("bad_input", `Invalid arguments: ${describeMisfit(cause)}`, { cause });
  }
}
