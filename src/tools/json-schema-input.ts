import * as z from "zod";
import { messageOf, UsageError } from "../base/errors.ts";
import type { Schema } from "../base/schema.ts";
import type { JsonSchema } from "../models/types.ts";

/** Checks arguments against a JSON Schema. It has a file of its own so that zod loads only when such a tool is called. */
export function checkerOf<Input>(tool: string, schema: JsonSchema): Schema<Input> {
  try {
    return z.fromJSONSchema(schema) as Schema<Input>;
  } catch (cause) {
    throw new UsageError("bad_tool", `The input schema of "${tool}" cannot be checked: ${messageOf(cause)}`, { cause });
  }
}
