import {
  chmodSync,
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmSync,
  statSync,
  symlinkSync,
  utimesSync,
} from "node:fs";
import { readdir, rm } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { git } from "../workspace/git.ts";
import { tryTrace, within } from "../workspace/paths.ts";
import { ignoredFolders, isPlainNpmrc, isSecretFolder, isSecretName } from "../workspace/secret-files.ts";

/** The throw-away workspaces of trials. Nothing in a copy leads back to its original. All paths are real. */

export interface CopyOptions {
  withheld: readonly string[];
  signal: AbortSignal;
  /** Told of each link that is left out because it leads out of the folder. */
  onStrayLink(link: string): void;
}

/** A repository's history may hold what is withheld, and a worktree's `.git` leads to the original's. */
const neverCopied = /^\.(git|chimera)$/i;

const present = (path: string) => lstatSync(path, { throwIfNoEntry: false });

/** Such as the interpreter that a virtual environment links to. */
function isSystemProgram(path: string): boolean {
  const info = /^\/(usr|bin|opt|nix\/store)\//.test(path) ? statSync(path, { throwIfNoEntry: false }) : undefined;
  return info?.isFile() === true && (info.mode & 0o111) !== 0;
}

/** `overlay` is for a folder that the subject has had, where any name may have become a link. */
async function copyTree(from: string, to: string, { withheld, signal, onStrayLink }: CopyOptions, overlay: boolean) {
  function copyLink(link: string, copy: string): void {
    const { real } = tryTrace(link);
    if (within(from, real)) symlinkSync(relative(dirname(link), real) || ".", copy);
    else if (isSystemProgram(real)) symlinkSync(real, copy);
    else onStrayLink(link);
  }

  /** Like the sandbox, it looks for no secrets in dependency folders, where such names are a library's own files. */
  async function copyFolder(folder: string, target: string, holdsSecrets: boolean): Promise<void> {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      signal.throwIfAborted();
      const { name } = entry;
      const [path, copy] = [join(folder, name), join(target, name)];
      const secret = isSecretFolder(name) || (!entry.isDirectory() && isSecretName(name) && !isPlainNpmrc(path));
      if (neverCopied.test(name) || withheld.includes(path) || (holdsSecrets && secret)) continue;
      if (overlay && !(entry.isDirectory() && present(copy)?.isDirectory()))
        rmSync(copy, { recursive: true, force: true });

      if (entry.isDirectory()) {
        mkdirSync(copy, { recursive: true });
        await copyFolder(path, copy, holdsSecrets && !ignoredFolders.includes(name));
      } else if (entry.isSymbolicLink()) {
        copyLink(path, copy);
      } else if (entry.isFile()) {
        copyFileSync(path, copy, constants.COPYFILE_FICLONE);
        // Build tools go by time: what was stale must stay so, and what is laid over must look new.
        const { atime, mtime } = overlay ? { atime: new Date(), mtime: new Date() } : lstatSync(path);
        utimesSync(copy, atime, mtime);
      }
    }
  }

  if (overlay && !present(to)?.isDirectory()) rmSync(to, { force: true });
  mkdirSync(to, { recursive: true });
  await copyFolder(from, to, !overlay);
}

/** The copy of a repository's top folder is a new repository, with the files as its one commit. */
export async function copyOf(original: string, copy: string, options: CopyOptions): Promise<void> {
  await copyTree(original, copy, options, false);
  if (!present(join(original, ".git"))) return;
  const identity = ["-c", "user.name=Vera", "-c", "user.email=vera@localhost", "-c", "maintenance.auto=false"];
  for (const args of [["init"], ["add", "--all"], [...identity, "commit", "--allow-empty", "-qm", "Start"]])
    await git(args, { cwd: copy, env: { GIT_CONFIG_NOSYSTEM: "1" } });
}

/** Puts the files of `hidden` into a copy, in place of whatever has their names. */
export const layOver = (hidden: string, copy: string, options: CopyOptions): Promise<void> =>
  copyTree(hidden, copy, { ...options, withheld: [] }, true);

function unlock(folder: string): void {
  chmodSync(folder, 0o700);
  for (const entry of readdirSync(folder, { withFileTypes: true }))
    if (entry.isDirectory()) unlock(join(folder, entry.name));
}

/** Also where a command has left read-only folders, as Go's module cache does. */
export async function remove(folder: string): Promise<void> {
  const attempt = () => rm(folder, { recursive: true, force: true, maxRetries: 3 });
  await attempt().catch(() => {
    unlock(folder);
    return attempt();
  });
}
