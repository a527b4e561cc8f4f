import { sha256 } from "../../base/text.ts";

const nameLimit = 64;
const hashLength = 8;

/**
 * The name by which models and rules know one of a server's tools. Where it would be too long, or would become the
 * same as another's, it ends with a hash of the server's own name for the tool. The order of `all` plays no part.
 */
export function portableName(server: string, tool: string, all: readonly string[]): string {
  const plain = (name: string) => `mcp__${server}__${name.replace(/[^\w-]/g, "_")}`;
  const name = plain(tool);
  const clashes = /[^\w-]/.test(tool) && all.some((other) => other !== tool && plain(other) === name);
  if (name.length <= nameLimit && !clashes) return name;
  return `${name.slice(0, nameLimit - hashLength - 1)}_${sha256(tool).slice(0, hashLength)}`;
}
