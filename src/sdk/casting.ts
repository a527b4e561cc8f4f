import type { AgentTool } from "../agent/agent.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import { type Catalog, describeProblem, findAgent, loadCatalog } from "../catalog/catalog.ts";
import type { Tool } from "../tools/tool.ts";
import { hasWorkflowFiles } from "../workflow/library.ts";
import type { Workspace } from "../workspace/types.ts";
import { setUpTurn } from "./agent-turn.ts";
import type { HostDesk } from "./chimeras/agent-tools.ts";
import type { Permissions } from "./permissions.ts";
import type { Place, Setup } from "./setup.ts";
import { subagentTool } from "./subagent.ts";
import { Toolbox, type ToolWishes, wants } from "./toolbox.ts";

/** Everything that agents are made from, under one set of permissions. */
export class Casting {
  readonly setup: Setup;
  readonly permissions: Permissions;
  readonly place: Place;
  readonly workspace: Workspace;
  readonly toolbox: Toolbox;
  readonly ownTools: readonly Tool[];
  readonly #toolNames: string[];
  /** Takes what a person should know, once a run is under way. */
  warn = (text: string): void => void this.setup.warnings.push(text);
  /** Serves the agents' chimera calls, for a host that follows their runs. */
  desk: HostDesk | undefined;
  #catalog: Promise<Catalog> | undefined;
  #delegates: readonly AgentDefinition[] | undefined;
  #skillTool: Promise<Tool> | undefined;
  #chimeraTools: Promise<(denied: readonly string[]) => AgentTool[]> | undefined;

  constructor(setup: Setup, permissions: Permissions, tools: readonly Tool[] = [], place: Place = {}) {
    this.setup = setup;
    this.permissions = permissions;
    this.place = place;
    this.workspace = setup.openWorkspace(permissions, place);
    this.toolbox = new Toolbox(setup, this.workspace, tools);
    this.ownTools = tools;
    this.#toolNames = tools.map(({ name }) => name);
  }

  /** Read once, so that prompts stay the same and cache. */
  catalog(): Promise<Catalog> {
    const { dir, env, project } = this.setup;
    this.#catalog ??= loadCatalog({ dir, env, project });
    return this.#catalog;
  }

  /** A catalog agent. The files are read again for a name that was not there before. */
  async definitionOf(name: string): Promise<AgentDefinition> {
    const stale = this.#catalog && !(await this.#catalog).agents.some(({ definition }) => definition.name === name);
    if (stale) this.#catalog = this.#skillTool = undefined;
    return findAgent(await this.catalog(), name, this.#toolNames);
  }

  /** Adds the catalog's files that cannot be used to the warnings, so that none vanishes in silence. */
  async noteProblems(): Promise<void> {
    const fatal = (await this.catalog()).problems.filter((problem) => problem.fatal);
    this.setup.warnings.push(...fatal.slice(0, 5).map(describeProblem));
    if (fatal.length > 5) this.setup.warnings.push("More files cannot be used: see `vera agents` and `vera skills`.");
  }

  async catalogAgents(): Promise<AgentDefinition[]> {
    const catalog = await this.catalog();
    const agents = catalog.agents.map(({ definition, otherTools }) =>
      findAgent(catalog, definition.name, this.place.remote ? otherTools : this.#toolNames),
    );
    // Runs store these.
    return JSON.parse(this.workspace.redact(JSON.stringify(agents)));
  }

  /** Fixes the agents that a `subagent` call can name, so that a durable run does not depend on today's files. */
  pinDelegates(agents: readonly AgentDefinition[]): void {
    this.#delegates = agents;
  }

  async toolsFor(wishes: ToolWishes): Promise<AgentTool[]> {
    const [tools, catalog] = await Promise.all([this.toolbox.pick(wishes) as Promise<AgentTool[]>, this.catalog()]);
    const offered = catalog.skills.filter(({ disableModelInvocation }) => !disableModelInvocation);
    if (offered.length > 0 && wants(wishes, "skill")) {
      this.#skillTool ??= import("../catalog/skill-tool.ts").then(({ skillTool }) => skillTool(offered));
      tools.push(await this.#skillTool);
    }
    if (wants(wishes, "subagent")) {
      const candidates = this.#delegates ?? (await this.catalogAgents());
      const setUp = (role: AgentDefinition, prompt: string) => {
        // What an agent is denied, it cannot have done for it.
        const disallowedTools = [...(role.disallowedTools ?? []), ...(wishes.disallowedTools ?? [])];
        return setUpTurn(this, { definition: { ...role, disallowedTools } }, prompt, {});
      };
      if (candidates.length > 0) tools.push(subagentTool(candidates, setUp));
    }
    if (wants(wishes, "chimera")) tools.push(...(await this.#chimeras(wishes)));
    return tools;
  }

  async #chimeras(wishes: ToolWishes): Promise<AgentTool[]> {
    const { dir, env, project, station } = this.setup;
    // A workflow works in the project's folder, which an agent in a worktree must leave alone. Its journal is kept
    // there too, and would not follow a run from one worker to the next.
    this.#chimeraTools ??=
      dir === this.workspace.root && !station && hasWorkflowFiles({ dir, env, project })
        ? import("./chimeras/agent-tools.ts").then(({ chimeraToolsOf }) => chimeraToolsOf(this))
        : Promise.resolve(() => []);
    return (await this.#chimeraTools)(wishes.disallowedTools ?? []).filter(({ name }) => wants(wishes, name));
  }
}
