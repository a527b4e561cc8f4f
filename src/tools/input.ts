import * as z from "zod";
import type { JsonSchema } from "../models/types.ts";
import { maxPathLength } from "../workspace/paths.ts";
import { ToolError } from "./tool.ts";

export interface ToolInput<Arguments> {
  inputSchema: JsonSchema;
  /** Throws a `ToolError` that names each wrong argument. */
  parse(input: unknown): Arguments;
}

/** Derives both what a model is told about a tool's arguments and the check of what it sends. */
export function toolInput<Schema extends z.ZodObject>(schema: Schema): ToolInput<z.output<Schema>> {
  const { $schema: _, ...inputSchema } = z.toJSONSchema(schema, { io: "input", override: dropGuards });
  return {
    inputSchema,
    parse(input) {
      const parsed = schema.safeParse(withoutNulls(input, schema));
      if (parsed.success) return parsed.data;
      const names = Object.keys(schema.shape).join(", ");
      throw new ToolError(`Invalid arguments:\n${z.prettifyError(parsed.error)}\nThis tool takes: ${names}.`);
    },
  };
}

/** Every request pays for a tool's schema, and no sensible call comes near these bounds. `parse` still holds to them. */
function dropGuards({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  delete jsonSchema.minLength;
  delete jsonSchema.maxLength;
  if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
}

/** Models often send null for an argument that they mean to leave out. */
function withoutNulls(input: unknown, schema: z.ZodObject): unknown {
  if (typeof input !== "object" || input === null || Array.isArray(input)) return input;
  const takesNull = (name: string) => Object.hasOwn(schema.shape, name) && schema.shape[name].safeParse(null).success;
  return Object.fromEntries(Object.entries(input).filter(([name, value]) => value !== null || takesNull(name)));
}

/** Text that is handed to the operating system, where NUL would end it. */
export const systemText = z.string().refine((text) => !text.includes("\0"), "Must not contain a NUL character");

export const filePath = systemText.min(1).max(maxPathLength).describe("Relative to the workspace");
