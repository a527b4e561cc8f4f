import { messageOf } from "../base/errors.ts";
import type { JsonSchema } from "../models/types.ts";

/** Anything with `parse`, such as a Zod schema. */
export interface Schema<T> {
  parse(value: unknown): T;
}

export interface Output<T> {
  schema: Schema<T>;
  /** How many times a reply that does not fit is sent back with its errors. */
  retries?: number | undefined;
  /** Turns the reply into a value for the schema; strict JSON by default. It must give the same result every time. */
  read?: ((text: string) => unknown) | undefined;
}

interface StandardJsonSchema {
  "~standard"?: { jsonSchema?: { input(options: { target: string }): JsonSchema } };
}

const described = new WeakMap<object, JsonSchema | undefined>();

/** What to tell the model about the schema, where its library can say. */
export function jsonSchemaOf(schema: Schema<unknown>): JsonSchema | undefined {
  if (!described.has(schema)) {
    try {
      described.set(
        schema,
        (schema as StandardJsonSchema)["~standard"]?.jsonSchema?.input({ target: "draft-2020-12" }),
      );
    } catch {
      // Some schemas, such as one for a Date, have no JSON Schema. They still check the reply.
      described.set(schema, undefined);
    }
  }
  return described.get(schema);
}

/** Models often put their JSON in a code fence, even when told not to. */
const readJson = (text: string): unknown => JSON.parse(text.trim().replace(/^```(?:json)?\s*\n([\s\S]*)\n```$/, "$1"));

export function parseOutput<T>(
  { schema, read = readJson }: Output<T>,
  text: string,
): { value: T } | { problem: string } {
  try {
    return { value: schema.parse(read(text)) };
  } catch (error) {
    const { issues } = (error ?? {}) as { issues?: { path?: unknown[]; message: string }[] };
    if (!Array.isArray(issues)) return { problem: messageOf(error) };
    const lines = issues.slice(0, 20).map(({ path, message }) => `${path?.join(".") || "the reply"}: ${message}`);
    return { problem: lines.join("; ") };
  }
}
