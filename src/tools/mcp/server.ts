import {
  type CallToolResult,
  Client,
  type ClientOptions,
  type Tool as ListedTool,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
} from "@modelcontextprotocol/client";
import { codeOf, messageOf, UsageError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { redactor } from "../../workspace/environment.ts";
import { ToolError } from "../tool.ts";
import { HttpTransport } from "./http-transport.ts";
import { ProcessTransport } from "./process-transport.ts";
import type { McpServerSettings } from "./settings.ts";
import { expand, inheritedEnvironment } from "./variables.ts";

const clientOptions: ClientOptions = {
  logger: { debug() {}, warn() {} },
  // A result is only read by a model. Refusing one for its shape would hide what the tool has already done.
  jsonSchemaValidator: {
    getValidator: () => (data) => ({ valid: true, data: data as never, errorMessage: undefined }),
  },
};

const timedOut = (error: unknown) => error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

export interface Surroundings {
  /** Where stdio servers run. */
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Provider keys. A server gets one only where its settings name the variable. */
  secrets: readonly string[];
}

/** The connection to one MCP server. Making it starts nothing. */
export class Server {
  readonly name: string;
  readonly settings: McpServerSettings;
  /** Masks credentials in a result. */
  readonly redact: (text: string) => string;
  readonly #redactError: (text: string) => string;
  readonly #transport: ProcessTransport | HttpTransport;
  readonly #client: Client;

  constructor(name: string, settings: McpServerSettings, { cwd, env, secrets }: Surroundings) {
    const stdio = "command" in settings;
    const templates = (stdio ? settings.env : settings.headers) ?? {};
    const { values, taken, credentials } = expand(templates, env, `mcpServers.${name}.${stdio ? "env" : "headers"}`);
    const hidden = [...secrets, ...credentials, ...taken];
    this.name = name;
    this.settings = settings;
    this.redact = redactor([...secrets, ...credentials]);
    this.#redactError = redactor(hidden);
    this.#transport = stdio
      ? new ProcessTransport({
          command: settings.command,
          args: settings.args ?? [],
          cwd,
          env: { ...inheritedEnvironment(env, secrets), ...values },
          secrets: hidden,
        })
      : new HttpTransport(new URL(settings.url), { requestInit: { headers: values } });
    // Some stdio servers exit when they are asked for their protocol versions before the handshake.
    const versionNegotiation = { mode: stdio ? "legacy" : "auto" } as const;
    this.#client = new Client({ name: "vera", version: "1" }, { ...clientOptions, versionNegotiation });
  }

  /** Connects, and lists every page of tools. Whatever comes of it, `close` must follow. */
  async start(cancel: AbortSignal): Promise<ListedTool[]> {
    const { startTimeoutSeconds = 60 } = this.settings;
    const timeout = Math.ceil(startTimeoutSeconds * 1000);
    const deadline = AbortSignal.timeout(timeout);
    const signal = AbortSignal.any([cancel, deadline]);
    const list = async () => {
      await this.#client.connect(this.#transport, { signal, timeout });
      return (await this.#client.listTools(undefined, { signal, timeout })).tools;
    };
    try {
      // Not every step of the handshake heeds the signal.
      return await new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(signal.reason));
        list().then(resolve, reject);
      });
    } catch (error) {
      cancel.throwIfAborted();
      const late = `it did not answer in ${startTimeoutSeconds} s (startTimeoutSeconds)`;
      const cause = deadline.aborted || timedOut(error) ? late : this.#cause(error);
      const message = `The MCP server "${this.name}" could not start: ${cause}. Check mcpServers.${this.name}.`;
      throw new UsageError("mcp_start", message + this.#lastWords());
    }
  }

  /** Throws a `ToolError`, or the signal's reason once that is aborted. */
  async call(name: string, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    const { timeoutSeconds = 120 } = this.settings;
    if (!this.#client.transport) {
      throw new ToolError(`The MCP server "${this.name}" has stopped, so the call was not made.`);
    }
    try {
      return await this.#client.callTool({ name, arguments: input }, { signal, timeout: timeoutSeconds * 1000 });
    } catch (error) {
      signal.throwIfAborted();
      const cause = timedOut(error) ? `it did not answer in ${timeoutSeconds} s` : this.#cause(error);
      const message = `The call to the MCP server "${this.name}" failed: ${cause}. It may have partly run.`;
      throw new ToolError(message + (this.#client.transport ? "" : this.#lastWords()));
    }
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  #cause(error: unknown): string {
    if (this.#transport instanceof ProcessTransport && this.#transport.ending) return this.#transport.ending;
    if ("command" in this.settings && codeOf(error) === "ENOENT") return `"${this.settings.command}" was not found`;
    const messages = error instanceof SdkHttpError ? [`HTTP ${error.status}`] : [];
    // `fetch` keeps the reason for a failure in `cause`.
    for (let link = error; link && messages.length < 4; link = (link as Error).cause) messages.push(messageOf(link));
    return oneLine(this.#redactError(messages.join(": ")), 1000).replace(/\.$/, "");
  }

  #lastWords(): string {
    const tail = this.#transport instanceof ProcessTransport && this.#transport.stderrTail();
    return tail ? `\nIts standard error ended with:\n${tail}` : "";
  }
}
