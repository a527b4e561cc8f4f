import { lstatSync, readdirSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../base/errors.ts";
import { existing } from "../workspace/paths.ts";
import { userHome, veraHome } from "./home.ts";

export type Scope = "project" | "home";

/** A file that should hold a definition. */
export interface Source {
  kind: "agent" | "skill";
  file: string;
  scope: Scope;
  /** Its name, unless the front matter gives one. */
  name: string;
  /** A skill's own folder. */
  folder?: string;
  /** The project's root, which links must not lead out of. */
  boundary?: string;
}

export interface Discovery {
  /** In order of precedence. */
  sources: Source[];
  instructions?: { file: string; boundary: string };
  unlisted: { kind: Source["kind"]; file: string; message: string }[];
}

const maxEntries = 10_000;
const agentFolders = [".vera/agents", ".pi/agents", ".claude/agents"];
const skillFolders = [".vera/skills", ".agents/skills", ".claude/skills"];
const instructionFiles = ["AGENTS.md", "CLAUDE.md"];

/** A link to nothing counts, and so does a name that cannot be looked at, so that reading it reports why. */
export function isPresent(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return codeOf(error) !== "ENOTDIR";
  }
}

const real = (path: string) => existing(path) ?? resolve(path);

const isRepository = (folder: string) => isPresent(join(folder, ".git"));

/** From `dir` up to the repository's root. The home folder ends the search, even if it is a repository. */
export function foldersUpFrom(dir: string, env: NodeJS.ProcessEnv): string[] {
  const home = real(userHome(env));
  const folders: string[] = [];
  for (let folder = real(dir); folder !== home && !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (isRepository(folder)) break;
  }
  return folders;
}

/** Outside a repository, a project ends at the nearest folder with definitions. */
function projectFolders(dir: string, env: NodeJS.ProcessEnv): string[] {
  const folders = foldersUpFrom(dir, env);
  if (folders.some(isRepository)) return folders;
  const marks = [".vera", ...agentFolders, ...skillFolders, ...instructionFiles];
  return folders.slice(0, 1 + folders.findIndex((folder) => marks.some((mark) => isPresent(join(folder, mark)))));
}

/** The names in a folder, sorted and without hidden ones. `problem` is a phrase to put after the folder's name. */
export function listFolder(folder: string): { entries: string[]; problem?: string } {
  try {
    const entries = isPresent(folder) ? readdirSync(folder) : [];
    if (entries.length <= maxEntries) return { entries: entries.filter((entry) => !entry.startsWith(".")).sort() };
    return { entries: [], problem: `has more than the limit of ${maxEntries} entries, so none is read` };
  } catch (error) {
    return { entries: [], problem: `cannot be listed (${codeOf(error)}); it should be a readable folder` };
  }
}

/** The folders that may hold workflows, in order of precedence. With no `dir`, only the user's own. */
export function workflowFolders(
  dir: string | undefined,
  env: NodeJS.ProcessEnv,
): (Pick<Source, "scope" | "boundary"> & { folder: string })[] {
  const own = [join(userHome(env), ".pi/agent/chimeras"), join(real(veraHome(env)), "workflows")];
  const above = dir === undefined ? [] : foldersUpFrom(dir, env);
  const nearest = [".pi/chimeras", ".vera/workflows"].flatMap((name) => {
    const root = above.find((folder) => !own.includes(join(folder, name)) && isPresent(join(folder, name)));
    return root
      ? { folder: join(root, name), scope: "project" as const, boundary: above.find(isRepository) ?? root }
      : [];
  });
  return [...nearest, ...own.map((folder) => ({ folder, scope: "home" as const }))];
}

const isDefinitionName = (entry: string) => /\.md$/i.test(entry) && !/^readme\.md$/i.test(entry);

/** Finds the files of a catalog, and opens none. */
export function discover(dir: string | undefined, env: NodeJS.ProcessEnv): Discovery {
  const found: Discovery = { sources: [], unlisted: [] };

  function entriesOf(kind: Source["kind"], folder: string): string[] {
    const { entries, problem } = listFolder(folder);
    if (problem) found.unlisted.push({ kind, file: folder, message: problem });
    return entries;
  }

  function add(kind: Source["kind"], parent: string, boundary?: string): void {
    const origin = { kind, boundary, scope: boundary === undefined ? "home" : "project" } as const;
    const takesLooseFiles = kind === "agent" || boundary === undefined || basename(dirname(parent)) === ".vera";
    for (const entry of entriesOf(kind, parent)) {
      const path = join(parent, entry);
      if (kind === "skill" && isPresent(join(path, "SKILL.md")))
        found.sources.push({ ...origin, file: join(path, "SKILL.md"), name: entry, folder: real(path) });
      else if (takesLooseFiles && isDefinitionName(entry))
        found.sources.push({ ...origin, file: path, name: entry.replace(/(\.agent)?\.md$/i, "") });
    }
  }

  const home = real(veraHome(env));
  const folders = dir === undefined ? [] : projectFolders(dir, env);
  const boundary = folders.at(-1) ?? "";
  for (const folder of folders) {
    const own = (names: string[]) => names.map((name) => join(folder, name)).filter((path) => dirname(path) !== home);
    for (const path of own(agentFolders)) add("agent", path, boundary);
    for (const path of own(skillFolders)) add("skill", path, boundary);
    const file = own(instructionFiles).find(isPresent);
    if (file) found.instructions ??= { file, boundary };
  }
  add("agent", join(home, "agents"));
  add("agent", join(userHome(env), ".pi/agent/agents"));
  add("skill", join(home, "skills"));
  return found;
}
