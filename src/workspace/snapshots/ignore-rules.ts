import { readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, relative } from "node:path";
import { askRepository, fromRaw, git, items, orNothing, type Repository, toRaw } from "../git.ts";
import { ancestors, within } from "../paths.ts";
import { ignoredFolders } from "../secret-files.ts";
import { pinOf } from "./series.ts";
import type { Store } from "./store.ts";

/** An ignore file as it was when pinned. Its patterns are relative to the folder `base`. */
export interface IgnoreFile {
  path: string;
  base: string;
  patterns: string[];
}

const lessons = "**/.flow/challenger/";
const defaults = [...ignoredFolders.map((name) => `${name}/`), "*.egg-info/", lessons, ".DS_Store"];

function readPatterns(path: string): string[] {
  try {
    if (!statSync(path).isFile()) return [];
    const lines = new TextDecoder().decode(readFileSync(path)).split(/\r?\n/);
    return lines.map((line) => line.replace(/(?<![\\ ]) +$/, "")).filter((line) => line && !line.startsWith("#"));
  } catch {
    return [];
  }
}

/** The `.gitignore` files under a folder, also in nested repositories and those that ignore themselves. */
async function filesBelow(store: Store, cwd: string): Promise<string[]> {
  const excludes = [...defaults, "!.gitignore"].map((pattern) => `--exclude=${pattern}`);
  const listing = await store.git(["ls-files", "-z", "-o", "--exclude-per-directory=.gitignore", ...excludes], { cwd });
  const found: string[] = [];
  for (const path of items(listing)) {
    if (path.endsWith("/")) found.push(...(await filesBelow(store, join(cwd, fromRaw(path)))));
    else if (basename(path) === ".gitignore") found.push(join(cwd, fromRaw(path)));
  }
  return found;
}

async function globalFile(cwd: string): Promise<string> {
  const env = { HOME: homedir(), XDG_CONFIG_HOME: process.env.XDG_CONFIG_HOME };
  const named = await git(["config", "-z", "--path", "core.excludesFile"], { cwd, env }).catch(orNothing);
  return fromRaw(items(named ?? "")[0] ?? "") || join(env.XDG_CONFIG_HOME || join(env.HOME, ".config"), "git/ignore");
}

/** Records the ignore files that apply to the workspace, from the weakest to the strongest. */
export async function pinRules(
  store: Store,
  series: string,
  repository: Repository | undefined,
): Promise<IgnoreFile[]> {
  const { root } = store;
  const places = [{ path: await globalFile(root), base: root }];
  const inFolder = (base: string) => ({ path: join(base, ".gitignore"), base });
  // A repository that ignores the whole workspace, as one in a home folder may, has no say in it.
  const disowned = repository?.top !== root && (await askRepository(root, "check-ignore", "--no-index", root));
  if (repository && !disowned) {
    places.push({ path: join(repository.commonDir, "info/exclude"), base: repository.top });
    places.push(
      ...ancestors(root)
        .filter((folder) => within(repository.top, folder))
        .map(inFolder),
    );
  }
  const folders = (await filesBelow(store, root)).map(dirname).sort((a, b) => a.length - b.length);
  const files = [...places, ...folders.map(inFolder)].map((place) => ({
    path: relative(root, place.path),
    base: relative(root, place.base),
    patterns: readPatterns(place.path),
  }));
  store.write(pinOf(series), JSON.stringify(files));
  return files;
}

export function pinnedRules(store: Store, series: string): IgnoreFile[] | undefined {
  try {
    return JSON.parse(readFileSync(join(store.dir, pinOf(series)), "utf8"));
  } catch {
    return undefined;
  }
}

const isException = (pattern: string) => pattern.startsWith("!");

/** The file's patterns of today, less every change that would hide something. */
function inForce(root: string, { path, patterns: pinned }: IgnoreFile): string[] {
  const current = readPatterns(join(root, path));
  if (current.join("\n") === pinned.join("\n")) return pinned;
  return [
    ...pinned.filter((pattern) => isException(pattern) || current.includes(pattern)),
    ...current.filter((pattern) => isException(pattern) && !pinned.includes(pattern)),
  ];
}

/** What is left of an anchored pattern's segments inside the folder that `names` lead to. */
function descend(segments: string[], names: string[], matches: (name: string, glob: string) => boolean): string[][] {
  const [[segment, ...rest], [name, ...deeper]] = [segments, names];
  if (segment === undefined) return [];
  if (name === undefined) return [segments];
  if (segment === "**") return [...descend(segments, deeper, matches), ...descend(rest, names, matches)];
  return segment && matches(name, segment) ? descend(rest, deeper, matches) : [];
}

const literal = (path: string) => path.replace(/[\\*?[]/g, "\\$&").replaceAll("\n", "?");

/** Restates a pattern of the folder `base` for an ignore file at the root. */
export async function rebase(root: string, base: string, pattern: string): Promise<string[]> {
  if (base === "") return [pattern];
  const [, sign, body = "", slash] = /^(!?)(.*?)(\/?)$/s.exec(pattern) ?? [];
  const anchored = body.includes("/") ? body.replace(/^\//, "") : `**/${body}`;
  if (basename(base) !== "..") {
    return [`${sign}/${literal(base)}/${anchored}${slash}`];
  }
  const { default: picomatch } = await import("picomatch");
  const matches = (name: string, glob: string) => picomatch.isMatch(name, glob, { dot: true, nobrace: true });
  const names = relative(join(root, base), root).split("/");
  return descend(anchored.split("/"), names, matches).map((rest) => `${sign}/${rest.join("/")}${slash}`);
}

/** The patterns of the files that no snapshot holds, such as those of the folders above, restated for the root. */
export async function outerPatterns(root: string, files: readonly IgnoreFile[]): Promise<string[]> {
  const outer = files.filter(({ path }) => /^(\.\.|\.git)\//.test(path));
  const patterns = outer.flatMap(({ base, patterns }) => patterns.map((pattern) => rebase(root, base, pattern)));
  return (await Promise.all(patterns)).flat();
}

/** All the rules as the raw text of one ignore file at the root. */
export async function rulesText(
  { root, dir }: Store,
  files: readonly IgnoreFile[],
  { leftOut, withLessons }: { leftOut: readonly string[]; withLessons: boolean },
): Promise<string> {
  const always = defaults.filter((pattern) => !withLessons || pattern !== lessons);
  const rules = files.flatMap((file) => inForce(root, file).map((pattern) => rebase(root, file.base, pattern)));
  const own = within(root, dir) ? await rebase(root, relative(root, dir), "*") : [];
  return toRaw(
    `${[...(await Promise.all(rules)).flat(), ...always, ...own, ...leftOut.map((path) => `/${literal(path)}`)].join("\n")}\n`,
  );
}
