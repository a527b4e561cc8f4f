import type { AgentTool } from "../agent/agent.ts";
import { UsageError } from "../base/errors.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Tool } from "../tools/tool.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Setup } from "./setup.ts";

export type ToolWishes = Pick<AgentDefinition, "tools" | "disallowedTools">;

const fileAndShell = ["read", "list", "grep", "write", "edit", "bash"];
/** These exist only where the catalog has something for them. */
const fromCatalog = ["skill", "subagent", "chimera", "chimera_status", "chimera_cancel"];
const isMcp = (name: string) => name.startsWith("mcp__");

const fits = (pattern: string, name: string) =>
  pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : pattern === name;

export const wants = ({ tools, disallowedTools = [] }: ToolWishes, name: string): boolean =>
  (tools?.some((pattern) => fits(pattern, name)) ?? true) && !disallowedTools.some((pattern) => fits(pattern, name));

/** Vera's own tools, the application's, and those of MCP servers. Each kind is loaded when an agent first wants it. */
export class Toolbox {
  readonly #setup: Setup;
  readonly #workspace: Workspace;
  readonly #own: readonly Tool[];
  #builtIn: Promise<Tool[]> | undefined;
  #servers: Promise<{ tools: Tool[]; close(): Promise<void> }> | undefined;
  #users = 0;

  constructor(setup: Setup, workspace: Workspace, own: readonly Tool[]) {
    const names = [...fileAndShell, ...fromCatalog];
    for (const tool of own) {
      if (typeof tool?.open !== "function")
        throw new UsageError("bad_tool", "Each of `tools` must come from defineTool().");
      if (names.includes(tool.name) || isMcp(tool.name))
        throw new UsageError("bad_tool", `The tool name "${tool.name}" is taken. Choose another.`);
      names.push(tool.name);
    }
    this.#setup = setup;
    this.#workspace = workspace;
    this.#own = own;
  }

  /** MCP servers run only while some work is using the toolbox, so that an idle runtime keeps no process alive. */
  async using<T>(work: () => Promise<T>): Promise<T> {
    this.#users++;
    try {
      return await work();
    } finally {
      const servers = --this.#users === 0 ? this.#servers : undefined;
      if (servers) this.#servers = undefined;
      await servers?.then(
        ({ close }) => close(),
        () => {},
      );
    }
  }

  /** In one fixed order, so that agents with the same tools can share a cached prefix. */
  async pick(wishes: ToolWishes): Promise<Tool[]> {
    const { mcpServers = {} } = this.#setup.config;
    const needsServers =
      Object.keys(mcpServers).length > 0 && (wishes.tools?.some((name) => isMcp(name) || name.endsWith("*")) ?? true);
    const [builtIn, served] = await Promise.all([
      fileAndShell.some((name) => wants(wishes, name)) ? this.#loadBuiltIn() : [],
      needsServers ? this.using(async () => (await this.#connect()).tools) : [],
    ]);
    return [...builtIn, ...this.#own, ...served].filter(({ name }) => wants(wishes, name));
  }

  /** The names in an agent's list that nothing answers to. Before `offered` is known, MCP names get the benefit of the doubt. */
  lacking({ tools = [], disallowedTools }: ToolWishes, offered?: readonly AgentTool[]): string[] {
    const known = [...fileAndShell, ...fromCatalog, ...[...this.#own, ...(offered ?? [])].map(({ name }) => name)];
    const asked = tools.filter((pattern) => wants({ disallowedTools }, pattern) && (offered || !isMcp(pattern)));
    return asked.filter((pattern) => !known.some((name) => fits(pattern, name)));
  }

  #loadBuiltIn(): Promise<Tool[]> {
    this.#builtIn ??= import("../tools/built-in.ts").then(({ builtInTools }) => builtInTools(this.#workspace));
    return this.#builtIn;
  }

  #connect() {
    const { config, configDir, env, pool } = this.#setup;
    const surroundings = { cwd: configDir ?? this.#workspace.root, env, secrets: pool.secrets() };
    this.#servers ??= import("../tools/mcp/connect.ts").then(({ connectMcp }) =>
      connectMcp(config.mcpServers ?? {}, surroundings),
    );
    return this.#servers;
  }
}
