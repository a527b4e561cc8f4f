import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import { UsageError } from "../base/errors.ts";
import { isPlainNpmrc, isSecretPath } from "./secret-files.ts";
import type { Location } from "./types.ts";

/** Folders that decide what git, Vera or a later agent will do. */
const guardedFolders: readonly string[] = [
  ...[".git", ".chimera", ".vera", ".flow", ".agents/skills"],
  ...[".pi/agents", ".pi/agent", ".pi/chimeras", ".claude/agents", ".claude/skills"],
];

/** Linux gives up after as many. */
const maxLinks = 40;

export const within = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);

/** The folders above an absolute path, from the top down, without `/`. */
export const ancestors = (path: string): string[] =>
  dirname(path) === "/" ? [] : [...ancestors(dirname(path)), dirname(path)];

export function linkTarget(path: string): string | undefined {
  try {
    // Most names are no link, and an error for each would cost ten times as much as looking.
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/**
 * Resolves an absolute path as the kernel would, name by name, and goes on past names that do not exist.
 * `links` are the symbolic links on the way.
 */
export function trace(path: string): { real: string; links: string[] } {
  const pending = path.split("/");
  const links: string[] = [];
  let real = "/";
  for (let name = pending.shift(); name !== undefined; name = pending.shift()) {
    const next = join(real, name);
    const target = linkTarget(next);
    if (target === undefined) {
      real = next;
      continue;
    }
    if (links.push(next) > maxLinks) throw new UsageError("bad_path", `${path} leads into a loop of symbolic links.`);
    if (isAbsolute(target)) real = "/";
    pending.unshift(...target.split("/"));
  }
  return { real, links };
}

/** The real path of something that exists, in the file system's own letter case. */
export function existing(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** Every guarded path at the top of a workspace, followed by the caller's. They need not exist. */
export const guardedPaths = (root: string, further: readonly string[]): string[] => [
  ...guardedFolders.map((folder) => join(root, folder)),
  ...further,
];

/** Like `trace`, but a loop of links leads to itself. */
export function tryTrace(path: string): { real: string; links: string[] } {
  try {
    return trace(path);
  } catch {
    return { real: path, links: [] };
  }
}

export function locate(root: string, further: readonly string[], path: string): Location {
  if (path.includes("\0")) throw new UsageError("bad_path", "A path cannot hold a NUL character.");
  const given = isAbsolute(path) ? path : `${root}/${path}`;
  const traced = trace(given).real;
  const real = existing(traced) ?? traced;
  const show = (absolute: string) => (within(root, absolute) ? relative(root, absolute) || "." : absolute);
  // Names above the root do not count: a worktree under `.chimera` is an ordinary workspace.
  const names = [show(join(given)), show(real)];
  const inside = within(root, real);
  const guards = (folder: string) =>
    within(folder.toLowerCase(), real.toLowerCase()) && !(inside && within(folder, root) && folder !== root);
  return {
    real,
    shown: show(real),
    inside,
    secret: names.some(isSecretPath) && !isPlainNpmrc(real),
    guarded:
      names.some((name) => guardedFolders.some((folder) => `/${name.toLowerCase()}/`.includes(`/${folder}/`))) ||
      guardedPaths(root, further).some((folder) => guards(tryTrace(folder).real)),
  };
}

/** No system takes a longer path. */
export const maxPathLength = 4096;
