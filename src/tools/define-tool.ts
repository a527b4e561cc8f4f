import { UsageError } from "../base/errors.ts";
import { describeMisfit, jsonSchemaOf, parseWith, type Schema } from "../base/schema.ts";
import { isText, oneLine } from "../base/text.ts";
import type { JsonSchema } from "../models/types.ts";
import { type Tool, ToolError } from "./tool.ts";

export interface ToolDefinition<Input> {
  /** Up to 64 letters, digits, `_` and `-`. */
  name: string;
  description: string;
  /** A Zod schema of an object, or its JSON Schema. */
  input: Schema<Input> | JsonSchema;
  /**
   * What the gate takes it for. `read` runs under every posture, at the same time as other reads, and again after a
   * crash. `write` changes the workspace. `external` acts outside it, and so is high-risk.
   */
  access: "read" | "write" | "external";
  /** Returns text for the model, or a value to send as JSON. What it throws reaches the model as an error. */
  run(input: Input, context: { signal: AbortSignal }): unknown;
}

const accesses = ["read", "write", "external"];
const canParse = <Input>(input: ToolDefinition<Input>["input"]): input is Schema<Input> =>
  typeof input?.parse === "function";

/** Makes an application's function into a tool, behind the same gate as Vera's own. */
export function defineTool<Input = Record<string, unknown>>(definition: ToolDefinition<Input>): Tool {
  const { name, description, input, access } = definition;
  const { $schema: _, ...inputSchema } = (canParse(input) ? jsonSchemaOf(input) : input) ?? {};
  const problem = [
    !(typeof name === "string" && /^[\w-]{1,64}$/.test(name)) && "name must be up to 64 letters, digits, _ and -",
    !isText(description) && "description must say what the tool does",
    inputSchema.type !== "object" && "input must be a Zod 4 schema or a JSON Schema, of an object",
    !accesses.includes(access) && `access must be one of ${accesses.join(", ")}`,
    typeof definition.run !== "function" && "run must be a function",
  ].find((problem) => problem !== false);
  if (problem) throw new UsageError("bad_tool", `Tool ${JSON.stringify(name)}: ${problem}.`);

  let checker: Schema<Input> | undefined = canParse(input) ? input : undefined;
  return {
    name,
    description,
    inputSchema,
    access,
    async open(raw) {
      checker ??= (await import("./json-schema-input.ts")).checkerOf<Input>(name, inputSchema);
      const parsed = await parseWith(checker, raw).catch((cause) => {
        throw new ToolError(`Invalid arguments: ${describeMisfit(cause)}`, { cause });
      });
      return {
        summary: `${name} ${oneLine(JSON.stringify(raw), 100)}`,
        access: { kind: access, name },
        prepare: () => ({
          preview: () => `${name} ${JSON.stringify(raw, null, 2)}`,
          async run({ signal }) {
            const value = await definition.run(parsed, { signal });
            return { text: typeof value === "string" ? value : (JSON.stringify(value) ?? "Done.") };
          },
        }),
      };
    },
  };
}
