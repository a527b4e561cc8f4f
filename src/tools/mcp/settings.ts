interface ServerUse {
  /** `read` is the user's word that none of the server's tools changes anything. The default is `external`. */
  access?: "read" | "external" | undefined;
  /** The same for single tools, by the server's names for them. */
  readTools?: readonly string[] | undefined;
  /** For one call; 120 by default. */
  timeoutSeconds?: number | undefined;
  /** For starting the server and listing its tools; 60 by default. */
  startTimeoutSeconds?: number | undefined;
}

/** A program that speaks MCP on its standard input and output. `${VAR}` in a value of `env` is expanded. */
interface StdioServer extends ServerUse {
  command: string;
  args?: readonly string[] | undefined;
  env?: Record<string, string> | undefined;
}

/** A Streamable HTTP server. `${VAR}` in a value of `headers` is expanded. */
interface HttpServer extends ServerUse {
  url: string;
  headers?: Record<string, string> | undefined;
}

export type McpServerSettings = StdioServer | HttpServer;

/** A name stands unchanged in its tools' names, and holds no `__`, so `mcp__<server>__*` covers exactly one server. */
export const serverName = {
  pattern: /^(?=.{1,32}$)[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$/,
  rule: 'must be at most 32 letters and digits, with single "-" or "_" between them',
};
