import { expect } from "vitest";
import { builtInTools } from "../../src/tools/built-in.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";

export const context = { signal: new AbortController().signal, placement: "direct" };

/** The built-in tools on a folder, by stage. */
export function toolsIn(root, options = {}) {
  const workspace = openWorkspace({ root, sandbox: "off", env: { PATH: process.env.PATH }, ...options });
  const tools = Object.fromEntries(builtInTools(workspace).map((tool) => [tool.name, tool]));
  const prepare = async (name, input) => (await tools[name].open(input)).prepare();
  const call = async (name, input) => (await prepare(name, input)).run(context);
  return { tools, prepare, call, text: async (name, input = {}) => (await call(name, input)).text };
}

export const toolError = (message) => ({ code: "tool_error", message: expect.stringMatching(message) });
