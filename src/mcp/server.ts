import { ProtocolError, ProtocolErrorCode, Server, type Tool } from "@modelcontextprotocol/server";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { messageOf } from "../base/errors.ts";
import { FrontDesk, type FrontDeskOptions } from "../sdk/front-desk/front-desk.ts";
import { type Narrator, progressTo } from "./progress.ts";

export interface McpOptions extends FrontDeskOptions {
  version: string;
  narrate: Narrator;
  /** Aborting does what the client's leaving does. */
  signal: AbortSignal;
}

const instructions =
  "Vera carries out goals and written workflows in this project, and verifies the result. Runs take minutes: start " +
  "one with goal or chimera, then call follow until it has ended. A run outlives the call and the connection, and only " +
  "chimera_cancel ends it. When a run waits for approval, pass its question on to the person; never answer it yourself.";

const readOnly = ["follow", "chimera_status"];

/** Not `McpServer`, whose tools are fixed when they are registered: the catalog is read for each listing. */
function serverFor(desk: FrontDesk, { version, narrate }: McpOptions): Server {
  const server = new Server({ name: "vera", version }, { capabilities: { tools: {} }, instructions });
  server.setRequestHandler("tools/list", async () => ({
    tools: (await desk.tools()).map(({ name, description, inputSchema }) => ({
      name,
      description,
      inputSchema: inputSchema as Tool["inputSchema"],
      annotations: { readOnlyHint: readOnly.includes(name) },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }, context) => {
    const listener = { signal: context.mcpReq.signal, onNews: progressTo(context, narrate) };
    const reply = await desk.call(params.name, params.arguments ?? {}, listener);
    if (!reply) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${params.name}".`);
    return { content: [{ type: "text", text: reply.text }], structuredContent: reply.data, isError: reply.isError };
  });
  return server;
}

/** Serves one client on standard input and output. It resolves once the client has gone and its runs are handed over. */
export async function serveMcp(options: McpOptions): Promise<void> {
  const desk = new FrontDesk(options);
  const transport = new StdioServerTransport();
  const onerror = (error: Error) => options.onProblem(messageOf(error));
  const connection = serveStdio(() => serverFor(desk, options), { transport, onerror });
  await new Promise<void>((resolve) => {
    const { onclose } = transport;
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
    options.signal.addEventListener("abort", () => resolve());
  });
  await Promise.all([desk.close(), connection.close()]);
}
