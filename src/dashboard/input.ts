import type { Context } from "hono";
import * as z from "zod";
import { UsageError } from "../base/errors.ts";

export function parsed<Schema extends z.ZodType>(schema: Schema, value: unknown): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new UsageError("bad_request", faults.join("; "));
}

export async function bodyOf<Schema extends z.ZodType>(c: Context, schema: Schema): Promise<z.output<Schema>> {
  const body = await c.req.json().catch(() => Promise.reject(new UsageError("bad_request", "The body is not JSON.")));
  return parsed(schema, body);
}

/** What a person typed. A blank text is none. */
export const Words = z
  .string()
  .trim()
  .max(20_000)
  .refine((text) => !text.includes("\0"), "must not hold a NUL character")
  .transform((text) => text || undefined)
  .optional();
