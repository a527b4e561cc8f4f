import { existsSync, readdirSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { fromRaw, items, orNothing, toRaw } from "../git.ts";
import { existing } from "../paths.ts";
import { isSecretPath } from "../secret-files.ts";
import { editsBetween, staging } from "../snapshots/edits.ts";
import type { Store } from "../snapshots/store.ts";
import { lineOf, type UserGit } from "./user-git.ts";
import { besideWorktree, tipOf, type Worktree } from "./worktree.ts";

/** Paths are raw, and start at the top of the repository. */
interface Change {
  /** Where the `written` files are read from. */
  folder: string;
  written: readonly string[];
  removed: readonly string[];
  message: string;
}

const snapshotTrailer = "Vera-Snapshot";
const fallback = { NAME: "Vera", EMAIL: "vera@localhost" };

const lines = (paths: readonly string[]) => paths.map((path) => `${path}\0`).join("");
const fromTop = ({ top, root }: Worktree, path: string) => join(toRaw(relative(top, root)), path);

/** The user's, unless git would have to guess it from the name of the machine. */
async function identity(git: UserGit): Promise<NodeJS.ProcessEnv> {
  const env: NodeJS.ProcessEnv = {};
  for (const role of ["AUTHOR", "COMMITTER"]) {
    if (await git(["-c", "user.useConfigOnly=true", "var", `GIT_${role}_IDENT`]).catch(orNothing)) continue;
    for (const [part, value] of Object.entries(fallback)) env[`GIT_${role}_${part}`] = value;
  }
  return env;
}

/** Commits through an index of its own. A change that the branch has already adds nothing, so it can be repeated. */
async function commit(git: UserGit, worktree: Worktree, { folder, written, removed, message }: Change): Promise<void> {
  const { top, branch } = worktree;
  const tip = await tipOf(git, worktree);
  if (!tip) throw new Error(`The branch ${branch} is gone, so the work in ${top} cannot be committed.`);
  const index = besideWorktree(worktree, "index");
  for (const file of [index, `${index}.lock`]) rmSync(file, { force: true });
  const gitDir = lineOf(await git(["rev-parse", "--absolute-git-dir"], { cwd: top }));
  const apart = { cwd: folder, env: { GIT_DIR: gitDir, GIT_WORK_TREE: folder, GIT_INDEX_FILE: index } };

  await git(["read-tree", tip], apart);
  await git(["update-index", "--force-remove", "-z", "--stdin"], { ...apart, input: lines(removed) });
  await git(["update-index", "--add", "--replace", "-z", "--stdin"], { ...apart, input: lines(written) });
  const tree = lineOf(await git(["write-tree"], apart));
  if (tree !== lineOf(await git(["rev-parse", `${tip}^{tree}`]))) {
    const env = await identity(git);
    const args = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", tree, "-p", tip];
    const made = lineOf(await git(args, { env, input: toRaw(message) }));
    await git(["update-ref", "-m", "vera: commit", `refs/heads/${branch}`, made, tip], { env });
  }
  // `git status` and `git diff` in the worktree now show what is still to be accepted.
  await git(["read-tree", "--reset", "HEAD"], { cwd: top });
}

/** The paths that differ between two snapshots. A commit cannot hold those that lie in a submodule. */
export async function workBetween(git: UserGit, worktree: Worktree, store: Store, trees: { from: string; to: string }) {
  const [all = []] = await editsBetween(store, [trees]);
  const listing = all.length > 0 ? items(await git(["ls-tree", "-r", "-z", worktree.base])) : [];
  const submodules = listing.filter((line) => line.startsWith("160000")).map((line) => line.replace(/^.*?\t/, ""));
  const edits = all.map((edit) => ({ ...edit, path: fromTop(worktree, edit.path) }));
  const inSubmodule = ({ path }: { path: string }) => submodules.some((folder) => path.startsWith(`${folder}/`));
  return {
    edits: edits.filter((edit) => !inSubmodule(edit)),
    inSubmodules: edits.filter(inSubmodule).map(({ path }) => fromRaw(path)),
  };
}

/**
 * Commits what differs between two snapshots, from the snapshots themselves, whatever is on disk by now. It gives the
 * paths that it had to leave out, as they lie in submodules.
 */
export async function commitSnapshot(
  git: UserGit,
  worktree: Worktree,
  store: Store,
  { from, to, message }: { from: string; to: string; message: string },
): Promise<string[]> {
  const { edits, inSubmodules } = await workBetween(git, worktree, store, { from, to });
  if (edits.length === 0) return inSubmodules;
  const folder = besideWorktree(worktree, "staging");
  await staging(store, { edits, side: "after", folder }, () =>
    commit(git, worktree, {
      folder,
      written: edits.filter(({ after }) => after).map(({ path }) => path),
      removed: edits.filter(({ after }) => !after).map(({ path }) => path),
      message: `${message}\n${snapshotTrailer}: ${to}\n`,
    }),
  );
  return inSubmodules;
}

/** The snapshot that the branch was last brought up to, if any. */
export async function committedSnapshot(git: UserGit, { base, branch }: Worktree): Promise<string | undefined> {
  const messages = await git(["rev-list", "--first-parent", "--format=%B", `${base}..refs/heads/${branch}`, "--"]);
  return new RegExp(`^${snapshotTrailer}: ([0-9a-f]{40})\n\n`, "m").exec(messages)?.[1];
}

/** Commits the Markdown files of a folder of the workspace as they are on disk, even if git ignores them. */
export async function commitNotes(git: UserGit, worktree: Worktree, folder: string, message: string): Promise<void> {
  const { root, top, branch } = worktree;
  const real = join(root, folder);
  if (!existsSync(real) || existing(real) !== real) return;
  const isNote = (path: string) => path.endsWith(".md") && !isSecretPath(path);
  const written = readdirSync(real, { withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && isNote(entry.name))
    .map(({ name }) => fromTop(worktree, toRaw(join(folder, name))));
  const list = ["--literal-pathspecs", "ls-tree", "-z", "--name-only", `refs/heads/${branch}`];
  const held = items(await git([...list, `${relative(top, real)}/`]));
  const removed = held.filter((path) => isNote(path) && !written.includes(path));
  await commit(git, worktree, { folder: top, written, removed, message: `${message}\n` });
}
