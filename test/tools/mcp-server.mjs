// A stdio MCP server that misbehaves on request. It lists one tool a page, from the JSON in its first argument.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";

const tools = JSON.parse(process.argv[2]).map((tool) => ({ inputSchema: { type: "object" }, ...tool }));
const text = (value) => ({ content: [{ type: "text", text: JSON.stringify(value) }] });
const hung = [];
const cancelled = [];

const actions = {
  reply: ({ result }) => result,
  hang: (_, id) => void hung.push(id),
  cancelled: () => text(hung.map((id) => cancelled.includes(id))),
  die: () => void process.stderr.write(`lost ${process.env.PLACE}`, () => process.exit(3)),
  flood: () => text("x".repeat(33 * 2 ** 20)),
  linger() {
    process.on("SIGTERM", () => {});
    setInterval(() => {}, 1000);
    const children = [false, true].map((detached) => spawn("sleep", ["600"], { detached }));
    return text([process.pid, ...children.map(({ pid }) => pid)]);
  },
};

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "awkward", version: "1" },
  }),
  "notifications/cancelled": ({ requestId }) => void cancelled.push(requestId),
  "tools/list"({ cursor = "0" } = {}) {
    const next = Number(cursor) + 1;
    return { tools: tools.slice(next - 1, next), ...(next < tools.length && { nextCursor: String(next) }) };
  },
  "tools/call": ({ name, arguments: input }, id) => (actions[name] ? actions[name](input, id) : text({ name, input })),
};

process.stdout.write('Starting up\n{"level":"info"}\n');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = methods[method]?.(params, id);
  if (result) process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, result })}\n`);
}
