import { codeOf, messageOf } from "../../base/errors.ts";
import { reportBlocked } from "../../harness/roles.ts";
import { tasksIn } from "../../workflow/definition.ts";
import { type Entry, findWorkflow, listWorkflows, type Surroundings } from "../../workflow/library.ts";
import { Casting } from "../casting.ts";
import { configuredPermissions } from "../permissions.ts";
import { type Place, setUp } from "../setup.ts";
import type { ChimeraOptions } from "./options.ts";

/** An MCP server is not started to ask for its tools. */
export const hasTool = ({ setup, toolbox }: Casting, name: string): boolean =>
  name.startsWith("mcp__")
    ? name === "mcp__*" ||
      Object.keys(setup.config.mcpServers ?? {}).some((server) => name.startsWith(`mcp__${server}__`))
    : name === reportBlocked.name || toolbox.lacking({ tools: [name] }).length === 0;

/** What a workflow's file is checked against. */
export async function surroundingsOf(casting: Casting): Promise<Surroundings> {
  const { setup, workspace } = casting;
  return {
    dir: workspace.root,
    env: setup.env,
    project: setup.project,
    agents: await casting.catalogAgents(),
    hasTool: (name) => hasTool(casting, name),
    ...(casting.place.remote && { mayHaveOthers: true }),
  };
}

async function around(options: ChimeraOptions, place?: Place): Promise<Surroundings> {
  const setup = await setUp(options);
  return surroundingsOf(new Casting(setup, configuredPermissions(setup, "readonly"), options.tools, place));
}

export const workflowsFor = async (options: ChimeraOptions): Promise<Entry[]> => listWorkflows(await around(options));

export const workflowFor = async (options: ChimeraOptions, workflow: string, place?: Place): Promise<Entry> =>
  findWorkflow(workflow, await around(options, place), { base: options.cwd });

/** Which models there are depends on the user and the host, so one that is missing here is no mistake in the file. */
export async function unknownModelsFor(options: ChimeraOptions, { compiled }: Entry): Promise<string[]> {
  const { pool } = await setUp(options);
  const notes = (compiled ?? []).flatMap((definition) =>
    tasksIn(definition).map(async (task) => {
      const error =
        task.type === "agent" &&
        task.model &&
        (await pool.route(task.model).then(
          () => undefined,
          (error) => error,
        ));
      return /^unknown_(model|provider)$/.test(codeOf(error) ?? "")
        ? `${definition.file}:${task.line}: ${messageOf(error)}`
        : [];
    }),
  );
  return (await Promise.all(notes)).flat();
}
