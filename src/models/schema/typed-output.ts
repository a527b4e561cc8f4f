import type { JsonSchema } from "../types.ts";
import type { SchemaDialect } from "./dialects.ts";
import { dropNulls } from "./drop-nulls.ts";
import { bareSchema } from "./nodes.ts";
import { strictSchema } from "./strict-schema.ts";

interface TypedOutput {
  /** The system prompt, with the schema where it has to be stated. */
  system: string;
  /** What the provider can be asked to enforce. */
  schema?: JsonSchema | undefined;
  restore?: ((text: string) => string) | undefined;
}

/** How to ask for `output`. It is stated in the prompt where the dialect cannot say it, and with `alwaysState`. */
export function typedOutput(
  { system, output }: { system: string; output?: JsonSchema | undefined },
  dialect: SchemaDialect | undefined,
  alwaysState = false,
): TypedOutput {
  if (!output) return { system };
  const schema = dialect && strictSchema(output, dialect);
  const restore = schema && dialect.requiresAll ? (text: string) => dropNulls(output, text) : undefined;
  if (schema && !alwaysState) return { system, schema, restore };
  const rule =
    "Your final reply must be one JSON value that matches this JSON Schema, with no other text or code fence:";
  return { system: `${system}\n\n${rule}\n${JSON.stringify(bareSchema(output))}`.trimStart(), schema, restore };
}
