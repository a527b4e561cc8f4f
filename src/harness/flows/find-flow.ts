import { join, resolve } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { didYouMean } from "../../base/spelling.ts";
import { oneLine } from "../../base/text.ts";
import { readDefinitionText } from "../../catalog/definition-text.ts";
import { foldersUpFrom, isPresent, listFolder } from "../../catalog/discovery.ts";
import { fieldOf, readFrontMatter, scalarOf } from "../../catalog/front-matter.ts";
import { existing } from "../../workspace/paths.ts";
import { quote } from "./reading.ts";

export interface FoundFlow {
  layout: "steps" | "stages";
  project: string;
  /** `.flow` or `.vera/flows`. */
  folder: string;
  file: string;
  name: string;
}

function writtenName(file: string, project: string): string | undefined {
  try {
    const field = fieldOf(readFrontMatter(readDefinitionText(file, project)), "name");
    return field && oneLine(scalarOf(field), 200);
  } catch (error) {
    // It is reported if this flow is the chosen one.
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}

function flowsIn(project: string): FoundFlow[] {
  const [first, later] = [join(project, ".flow"), join(project, ".vera/flows")];
  const file = join(first, "flow.md");
  const flows: FoundFlow[] = [
    { layout: "steps", project, folder: first, file, name: writtenName(file, project) || "default" },
    ...listFolder(join(later, "flow")).entries.map((name) => ({
      layout: "stages" as const,
      project,
      folder: later,
      file: join(later, "flow", name, "main.md"),
      name,
    })),
  ];
  return flows.filter((flow) => isPresent(flow.file));
}

/** The flows of the nearest folder that has any. The search ends at a repository's root, and before the home folder. */
function nearestFlows(dir: string, env: NodeJS.ProcessEnv): FoundFlow[] {
  const found = [existing(dir) ?? resolve(dir), ...foldersUpFrom(dir, env).slice(1)].map(flowsIn);
  return found.find((flows) => flows.length > 0) ?? [];
}

/** The flow with this name, which is its folder's or the one in its front matter. With no name, the only flow. */
export function findFlow(dir: string, env: NodeJS.ProcessEnv, name: string | undefined): FoundFlow {
  const refusal = (message: string) => new UsageError("bad_flow", message);
  const flows = nearestFlows(dir, env);
  if (flows.length === 0)
    throw refusal(`There is no flow in ${dir} or above it. Write .flow/flow.md or .vera/flows/flow/<name>/main.md.`);
  const named = flows.filter((flow) => name === undefined || flow.name === name);
  const matches = named.length > 0 ? named : flows.filter(({ file, project }) => writtenName(file, project) === name);
  const [flow, second] = matches;
  const names = flows.map((flow) => flow.name);
  if (!flow) throw refusal(`There is no flow named ${quote(name ?? "")}. ${didYouMean(name ?? "", names, "flows")}`);
  if (!second) return flow;
  const problem = name === undefined ? "Name the flow that you mean" : "These flows have the same name; rename one";
  throw refusal([`${problem}:`, ...matches.map((match) => `  ${quote(match.name)}  ${match.file}`)].join("\n"));
}
