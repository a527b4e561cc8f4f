import { dirname, join, resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import { listFolder, workflowFolders } from "../catalog/discovery.ts";
import { existing } from "../workspace/paths.ts";
import type { Compiled } from "./definition.ts";
import { type Entry, type Folder, type Surroundings, yamlEnding } from "./language/entry.ts";
import { describeMistake } from "./language/mistakes.ts";

export type { Entry, Surroundings } from "./language/entry.ts";
export { describeMistake, type Mistake } from "./language/mistakes.ts";

type Where = Pick<Surroundings, "dir" | "env" | "project">;

function listed(place: Omit<Folder, "files">): Folder {
  const { entries, problem } = listFolder(place.folder);
  const files = entries.filter((entry) => yamlEnding.test(entry)).map((entry) => join(place.folder, entry));
  return { ...place, files, problem };
}

const foldersOf = ({ dir, env, project = true }: Where): Folder[] =>
  workflowFolders(project ? dir : undefined, env)
    .map(listed)
    .filter(({ files, problem }) => files.length > 0 || problem);

/** This is where the compiler and its libraries load. */
async function shelfOf(folders: Folder[], surroundings: Surroundings) {
  if (folders.length === 0) return undefined;
  const { Shelf } = await import("./language/shelf.ts");
  return new Shelf(folders, surroundings);
}

/** It opens no file. */
export const hasWorkflowFiles = (where: Where): boolean => foldersOf(where).some(({ files }) => files.length > 0);

/** Every workflow, hidden and broken ones too, sorted by name. */
export async function listWorkflows(surroundings: Surroundings): Promise<Entry[]> {
  return (await shelfOf(foldersOf(surroundings), surroundings))?.entries() ?? [];
}

/** A workflow by name or by path. With `forModel` it takes only names, and a hidden workflow does not exist. */
export async function findWorkflow(
  nameOrFile: string,
  surroundings: Surroundings,
  { base = surroundings.dir, forModel = false }: { base?: string | undefined; forModel?: boolean | undefined } = {},
): Promise<Entry> {
  const isPath = !forModel && (yamlEnding.test(nameOrFile) || nameOrFile.includes("/"));
  const file = resolve(base, nameOrFile);
  const folders = foldersOf(surroundings);
  if (isPath) {
    const siblings = listed({ folder: dirname(file), scope: "file" });
    const shelf = existing(file) && (await shelfOf([siblings, ...folders], surroundings));
    if (shelf) return shelf.entryAt(file);
    const { didYouMean } = await import("../base/spelling.ts");
    const advice = didYouMean(file, siblings.files, "YAML files in that folder");
    throw new UsageError("unknown_workflow", `There is no file ${JSON.stringify(file)}. ${advice}`);
  }
  const shelf = await shelfOf(folders, surroundings);
  const entry = shelf?.entryNamed(nameOrFile, forModel);
  if (entry) return entry;
  const advice = shelf?.adviceFor(nameOrFile, forModel) ?? "There are no workflows.";
  const where = forModel ? "" : " Workflows are read from .vera/workflows and .pi/chimeras.";
  throw new UsageError(
    "unknown_workflow",
    `There is no workflow named ${JSON.stringify(nameOrFile)}. ${advice}${where}`,
  );
}

export function compiledOf({ name, compiled, mistakes }: Entry): Compiled {
  if (compiled) return compiled;
  const lines = [`The workflow ${JSON.stringify(name)} cannot run:`, ...mistakes.map(describeMistake)];
  throw new UsageError("bad_workflow", lines.join("\n"));
}
