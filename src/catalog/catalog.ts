import { messageOf, UsageError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { existing, within } from "../workspace/paths.ts";
import { type AgentDefinition, defineAgent } from "./agent-definition.ts";
import { readDefinitionText } from "./definition-text.ts";
import { discover, type Scope, type Source } from "./discovery.ts";
import type { Remark } from "./front-matter.ts";
import type { Skill } from "./skill-resolver.ts";

interface Origin {
  file: string;
  scope: Scope;
}

export interface CatalogAgent extends Origin {
  definition: AgentDefinition;
  /** Names in its tool list that Vera lacks. See `findAgent`. */
  otherTools: string[];
}

export interface Problem {
  kind: "agent" | "skill" | "instructions";
  name?: string;
  file: string;
  line?: number;
  message: string;
  /** The file is not used. */
  fatal: boolean;
}

/** Plain JSON data. Agents and skills are sorted by name. */
export interface Catalog {
  agents: CatalogAgent[];
  skills: (Skill & Origin)[];
  instructions?: { file: string; text: string };
  problems: Problem[];
}

type Reader<T> = (text: string, fileName: string) => { name: string; value?: T; remarks: Remark[] };

function readSource<T>({ file, boundary, name }: Source, reader: Reader<T>): ReturnType<Reader<T>> {
  try {
    return reader(readDefinitionText(file, boundary), name);
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    return { name, remarks: [{ message: error.message, fatal: true }] };
  }
}

/** The first file with each name wins, even if it is broken: another definition must not run in its place. */
async function readAll<T>(sources: Source[], load: () => Promise<Reader<T>>, problems: Problem[]) {
  if (sources.length === 0) return [];
  const reader = await load();
  const winners = new Map<string, { source: Source; value?: T }>();
  for (const source of sources) {
    const { kind, file, scope } = source;
    const { name, value, remarks } = readSource(source, reader);
    const winner = winners.get(name)?.source;
    // Projects link one file into several programs' folders.
    if (winner && existing(winner.file) === existing(file)) continue;
    if (!winner) winners.set(name, { source, value });
    else if (winner.scope === scope)
      remarks.push({ message: `is hidden by ${winner.file}, which has the same name`, fatal: false });
    for (const { line, ...remark } of remarks.sort((a, b) => (a.line ?? 0) - (b.line ?? 0)))
      problems.push({ kind, name, file, ...(line && { line }), ...remark });
  }
  return [...winners]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .flatMap(([, { source, value }]) => (value ? [{ source, value }] : []));
}

/**
 * Reads the agents, skills and instructions that apply in `dir`, or with `project: false` those of the home folders.
 * A bad file becomes a problem, and the rest load. The parsers are imported only if there is something to parse.
 */
export async function loadCatalog(options: {
  dir: string;
  env: NodeJS.ProcessEnv;
  project?: boolean;
}): Promise<Catalog> {
  const { sources, instructions, unlisted } = discover(
    options.project === false ? undefined : options.dir,
    options.env,
  );
  const problems: Problem[] = unlisted.map((problem) => ({ ...problem, fatal: true }));
  const all = (kind: Source["kind"]) => sources.filter((source) => source.kind === kind);
  const agents = await readAll(all("agent"), async () => (await import("./agent-file.ts")).readAgentFile, problems);
  const skills = await readAll(all("skill"), async () => (await import("./skill-file.ts")).readSkillFile, problems);
  const catalog: Catalog = {
    agents: agents.map(({ value, source: { file, scope } }) => ({ ...value, file, scope })),
    skills: skills.map(({ value, source: { file, scope, folder, boundary = "/" } }) => ({
      ...value,
      ...(folder && within(boundary, folder) && { folder }),
      file,
      scope,
    })),
    problems,
  };
  if (instructions) {
    const { file, boundary } = instructions;
    try {
      const text = readDefinitionText(file, boundary).trim();
      if (text) catalog.instructions = { file, text };
    } catch (error) {
      problems.push({ kind: "instructions", file, message: messageOf(error), fatal: true });
    }
  }
  return catalog;
}

/** One line, in the form that editors link to. */
export const describeProblem = ({ file, line, message }: Problem): string =>
  `${file}${line ? `:${line}` : ""}: ${message}`;

/** An agent by name. Of `applicationTools`, it gets those that its file lists by their exact names. */
export function findAgent(catalog: Catalog, name: string, applicationTools: readonly string[] = []): AgentDefinition {
  const agent = catalog.agents.find(({ definition }) => definition.name === name);
  if (agent) {
    const { definition, otherTools } = agent;
    const added = otherTools.filter((tool) => applicationTools.includes(tool));
    return added.length > 0
      ? defineAgent({ ...definition, tools: [...(definition.tools ?? []), ...added] })
      : definition;
  }
  const fatal = catalog.problems.filter((problem) => problem.kind === "agent" && problem.fatal);
  const own = fatal.filter((problem) => problem.name === name);
  if (own.length > 0)
    throw new UsageError("bad_agent", `The agent "${name}" cannot be used:\n${own.map(describeProblem).join("\n")}`);
  const names = catalog.agents.map(({ definition }) => definition.name);
  const known =
    names.length > 0 ? `The catalog has: ${oneLine(names.join(", "), 2000)}.` : "Define it in .vera/agents.";
  const broken = fatal.length > 0 ? ' Some files could not be read; "vera agents" says why.' : "";
  throw new UsageError("unknown_agent", `There is no agent named ${JSON.stringify(name)}. ${known}${broken}`);
}
