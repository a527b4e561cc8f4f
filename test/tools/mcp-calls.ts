import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { connectMcp } from "../../src/tools/mcp/connect.ts";

export const surroundings = { cwd: import.meta.dirname, env: { PATH: process.env.PATH }, secrets: [] };

export const awkward = (tools, more = {}) => ({
  command: process.execPath,
  args: [
    fileURLToPath(new URL("mcp-server.mjs", import.meta.url)),
    JSON.stringify(tools.map((tool) => (typeof tool === "string" ? { name: tool } : tool))),
  ],
  ...more,
});

export async function callTool(tools, name, input = {}, signal = new AbortController().signal) {
  const action = tools
    .find((tool) => tool.name === name)
    .open(input)
    .prepare();
  return action.run({ signal });
}

/** Connects one server under the name `s`, until the test ends. */
export async function connect(settings, options = {}) {
  const { tools, close } = await connectMcp({ s: settings }, { ...surroundings, ...options });
  onTestFinished(close);
  return { tools, close, call: (name, ...rest) => callTool(tools, `mcp__s__${name}`, ...rest) };
}
