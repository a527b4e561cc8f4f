import { messageOf } from "./errors.ts";

/** Anything with `parse`, such as a Zod schema. */
export interface Schema<T> {
  parse(value: unknown): T;
}

type JsonSchema = Record<string, unknown>;

/** The two ways in which schema libraries offer their JSON Schema. */
interface Describable {
  "~standard"?: { jsonSchema?: { input(options: { target: string }): JsonSchema } };
  toJSONSchema?(): JsonSchema;
}

const described = new WeakMap<object, JsonSchema | undefined>();

/** What to tell a model about the schema, where its library can say. It is the same object every time. */
export function jsonSchemaOf(schema: Schema<unknown> & Describable): JsonSchema | undefined {
  if (!described.has(schema)) {
    try {
      described.set(
        schema,
        schema["~standard"]?.jsonSchema?.input({ target: "draft-2020-12" }) ?? schema.toJSONSchema?.(),
      );
    } catch {
      // Some schemas, such as one for a Date, have no JSON Schema. They still check the value.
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
    .map(({ path, message }) => `${path?.join(".") || "the whole"}: ${message}`)
    .join("; ");
}
