import type { Tool as ListedTool } from "@modelcontextprotocol/client";
import { clip, oneLine } from "../../base/text.ts";
import { admitsNull, propertiesOf, requiredOf } from "../../models/schema/nodes.ts";
import type { JsonSchema } from "../../models/types.ts";
import { isRecord } from "../../models/wire/json.ts";
import { type Tool, ToolError } from "../tool.ts";
import { portableSchema } from "./input-schema.ts";
import { resultText } from "./result-text.ts";
import type { Server } from "./server.ts";
import { portableName } from "./tool-names.ts";

const resultLimit = 30_000;
const descriptionLimit = 8000;

/** Models often send null for an argument that they mean to leave out. */
function argumentsFor(schema: JsonSchema, input: unknown): Record<string, unknown> {
  if (!isRecord(input)) throw new ToolError("The arguments must be a JSON object.");
  const properties = propertiesOf(schema);
  const leftOut = (key: string) =>
    Object.hasOwn(properties, key) && !requiredOf(schema).includes(key) && !admitsNull(schema, properties[key]);
  return Object.fromEntries(Object.entries(input).filter(([key, value]) => value !== null || !leftOut(key)));
}

function serverTool(server: Server, listed: ListedTool, name: string): Tool {
  const { access, readTools } = server.settings;
  // A server's own hints, such as `readOnlyHint`, are its word about itself and open nothing.
  const kind = access === "read" || readTools?.includes(listed.name) ? "read" : "external";
  return {
    name,
    description: clip(server.redact(listed.description || listed.title || listed.name), descriptionLimit),
    inputSchema: portableSchema(listed.inputSchema),
    access: kind,
    open(raw) {
      const input = argumentsFor(listed.inputSchema, raw);
      return {
        summary: `${name} ${oneLine(server.redact(JSON.stringify(input)), 120)}`,
        access: { kind, name },
        prepare: () => ({
          preview: () => `Server: ${server.name}\nTool: ${listed.name}\nArguments: ${JSON.stringify(input, null, 2)}`,
          async run({ signal }) {
            const result = await server.call(listed.name, input, signal);
            // Redacts before cutting, since half a key would no longer be recognised.
            return { text: clip(server.redact(resultText(result)), resultLimit), isError: result.isError === true };
          },
        }),
      };
    },
  };
}

/** Leaves out the tools that run only as MCP tasks, which Vera cannot call. */
export function serverTools(server: Server, listed: readonly ListedTool[]): Tool[] {
  const callable = listed.filter(({ execution }) => execution?.taskSupport !== "required");
  const names = callable.map(({ name }) => name);
  const byName = new Map(callable.map((tool) => [portableName(server.name, tool.name, names), tool]));
  return [...byName].map(([name, tool]) => serverTool(server, tool, name));
}
