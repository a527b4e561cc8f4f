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
function isPresent(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return codeOf(error) !== "ENOTDIR";
  }
}

const real = (path: string) => existing(path) ?? resolve(path);

/**
 * From `dir` up to the repository's root, or outside a repository to the nearest folder with definitions. The home
 * folder ends the search, even if it is a repository.
 */
function projectFolders(dir: string, env: NodeJS.ProcessEnv): string[] {
  const home = real(userHome(env));
  const folders: string[] = [];
  for (let folder = real(dir); folder !== home && !folders.includes(folder); folder = dirname(folder)) {
    folders.push(folder);
    if (isPresent(join(folder, ".git"))) return folders;
  }
  const marks = [".vera", ...agentFolders, ...skillFolders, ...instructionFiles];
  return folders.slice(0, 1 + folders.findIndex((folder) => marks.some((mark) => isPresent(join(folder, mark)))));
}

const isDefinitionName = (entry: string) => /\.md$/i.test(entry) && !/^readme\.md$/i.test(entry);

/** Finds the files of a catalog, and opens none. */
export function discover(dir: string | undefined, env: NodeJS.ProcessEnv): Discovery {
  const found: Discovery = { sources: [], unlisted: [] };

  function entriesOf(kind: Source["kind"], folder: string): string[] {
    let message = `has more than the limit of ${maxEntries} entries, so none is read`;
    try {
      const entries = isPresent(folder) ? readdirSync(folder) : [];
      if (entries.length <= maxEntries) return entries.filter((entry) => !entry.startsWith(".")).sort();
    } catch (error) {
      message = `cannot be listed (${codeOf(error)}); it should be a readable folder`;
    }
    found.unlisted.push({ kind, file: folder, message });
    return [];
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
