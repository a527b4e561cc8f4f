import { UsageError } from "../../base/errors.ts";
import type { Tool } from "../tool.ts";
import type { Surroundings } from "./server.ts";
import { type McpServerSettings, serverName } from "./settings.ts";

export type { McpServerSettings };

/**
 * Starts the servers, all at once, and gives their tools sorted by name, so that the prompt caches from run to run.
 * If one cannot start, none is left running. `signal` cancels the start only; after it, `close` ends the servers.
 */
export async function connectMcp(
  servers: Record<string, McpServerSettings>,
  options: Surroundings & { signal?: AbortSignal | undefined },
): Promise<{ tools: Tool[]; close(): Promise<void> }> {
  const entries = Object.entries(servers);
  if (entries.length === 0) return { tools: [], close: async () => {} };
  const misnamed = entries.find(([name]) => !serverName.pattern.test(name));
  if (misnamed) throw new UsageError("mcp_name", `The name of the MCP server "${misnamed[0]}" ${serverName.rule}.`);

  const [{ Server }, { serverTools }] = await Promise.all([import("./server.ts"), import("./server-tools.ts")]);
  options.signal?.throwIfAborted();
  const all = entries.map(([name, settings]) => new Server(name, settings, options));
  let closing: Promise<unknown> | undefined;
  const close = async () => {
    closing ??= Promise.all(all.map((server) => server.close()));
    await closing;
  };

  const starting = new AbortController();
  const cancel = () => starting.abort(options.signal?.reason);
  options.signal?.addEventListener("abort", cancel);
  try {
    const lists = await Promise.all(
      all.map(async (server) => serverTools(server, await server.start(starting.signal))),
    );
    return { tools: lists.flat().sort((a, b) => (a.name < b.name ? -1 : 1)), close };
  } catch (error) {
    cancel();
    await close();
    throw error;
  } finally {
    options.signal?.removeEventListener("abort", cancel);
  }
}
