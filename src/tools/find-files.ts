import { existsSync } from "node:fs";
import { stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import picomatch from "picomatch";
import { StorageError } from "../base/errors.ts";
import { askRepository, fromRaw, items } from "../workspace/git.ts";
import { ignoredGlobs, isSecretPath } from "../workspace/secret-files.ts";
import type { Location, Workspace } from "../workspace/types.ts";
import { isPrivate, requireFile } from "./file-access.ts";
import { ripgrep } from "./ripgrep.ts";
import { ToolError } from "./tool.ts";

/** About a million paths. */
const maxBytes = 64 * 2 ** 20;
const neverSearched = ["**/.git/**", "**/.chimera/**"];

export interface Search {
  workspace: Workspace;
  /** A folder, or one file. The gate has allowed it, so it is searched even if it would be skipped further up. */
  start: Location;
  glob: string | undefined;
  signal: AbortSignal;
}

/**
 * The sorted paths of the files under `start` that ripgrep's `selection` prints, less those that are skipped.
 * The model's glob is applied afterwards: given to ripgrep, it would override the ignore files.
 */
export async function findFiles({ workspace, start, glob, signal }: Search, selection: string[]): Promise<string[]> {
  const stats = await stat(start.real);
  if (!stats.isDirectory()) requireFile(stats, start.shown);
  const { flags, isUntrackedDependency } = await ignoreRules(workspace, stats.isDirectory() ? start : undefined);
  const args = [...selection, ...flags, "--hidden", "--null", "--", asArgument(start.shown)];
  const { output, cut } = await ripgrep(args, { cwd: workspace.root, signal, maxBytes });
  if (cut) throw new ToolError(`${start.shown} holds too many files to search. Give a narrower path.`);

  const paths = items(output).map((path) => path.replace(/^(\.\/)+/, ""));
  if (!stats.isDirectory()) return paths;
  const prefix = prefixOf(start);
  const wanted = globFilter(glob, prefix);
  const isHidden = (path: string) => !start.secret && isSecretPath(path) && !isCleared(workspace, path);
  return paths
    .filter((path) => wanted(path) && !isUntrackedDependency(path.slice(prefix.length)) && !isHidden(path))
    .sort();
}

/** What the paths under a folder start with. */
export const prefixOf = ({ shown }: Location): string => (shown === "." ? "" : join(shown, "/"));

/** Keeps a file named `-` from meaning standard input. */
export const asArgument = (path: string): string => (path.startsWith("/") ? path : `./${path}`);

/** Content can clear only an `.npmrc`, and `locate` is too slow to ask about every name. */
const isCleared = (workspace: Workspace, path: string) => path.endsWith(".npmrc") && !workspace.locate(path).secret;

/** The first `limit` paths that are not in a private folder, such as a Vera home inside the workspace. */
export function firstVisible({ workspace, start }: Search, paths: string[], limit: number): string[] {
  if (isPrivate(start)) return paths.slice(0, limit);
  const folders = new Map<string, boolean>();
  const visible: string[] = [];
  for (const path of paths) {
    const folder = dirname(path);
    if (!folders.has(folder)) folders.set(folder, !isPrivate(workspace.locate(folder)));
    if (folders.get(folder) && visible.push(path) === limit) break;
  }
  return visible;
}

/** A glob without a slash matches names at any depth. One with a slash may start at the folder or at the workspace. */
function globFilter(glob: string | undefined, prefix: string): (path: string) => boolean {
  const pattern = glob?.replace(/^!(?!\()/, "");
  if (!pattern) return () => true;
  const matches = picomatch(pattern.includes("/") ? pattern : `**/${pattern}`, { dot: true });
  return (path) => (matches(path.slice(prefix.length)) || matches(path)) === (pattern === glob);
}

/** Ignore files count as they do for git. Dependency folders are skipped too, except for files that git tracks there. */
async function ignoreRules({ root }: Workspace, folder: Location | undefined) {
  const tracked = folder && (await trackedDependencies(folder.real, root));
  const holdsTracked = (glob: string) => !neverSearched.includes(glob) && tracked?.some(matcher([glob]));
  const entered = ignoredGlobs.filter(holdsTracked);
  const pruned = ignoredGlobs.filter((glob) => !entered.includes(glob));
  const flags = ["--no-ignore-dot", "--glob=!.git", ...pruned.map((glob) => `--glob=!${glob.replace(/\*\*$/, "")}`)];
  if (!tracked) {
    // With no repository to mark the top, ignore files above the workspace must not count.
    const top = join(root, ".gitignore");
    flags.push("--no-require-git", "--no-ignore-parent");
    if (folder?.inside && existsSync(top)) flags.push(`--ignore-file=${top}`);
  }
  const [inEntered, known] = [matcher(entered), new Set(tracked)];
  return { flags, isUntrackedDependency: (path: string) => inEntered(path) && !known.has(path) };
}

function matcher(globs: string[]): (path: string) => boolean {
  const matches = picomatch(globs, { dot: true });
  return (path) => matches(path);
}

/** Undefined where git has no say: it is not installed, there is no repository, or that ignores the whole workspace. */
async function trackedDependencies(folder: string, root: string): Promise<string[] | undefined> {
  try {
    const [listing, ignored] = await Promise.all([
      askRepository(folder, "ls-files", "-z", "--", ...ignoredGlobs.map((glob) => `:(glob)${glob}`)),
      existsSync(join(root, ".git")) ? undefined : askRepository(root, "check-ignore", "."),
    ]);
    return listing === undefined || ignored ? undefined : items(fromRaw(listing));
  } catch (error) {
    if (error instanceof StorageError && error.code === "git_missing") return undefined;
    throw error;
  }
}
