import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { messageOf, StorageError, UsageError } from "../../base/errors.ts";
import { findRepository, GitFailure, orNothing } from "../git.ts";
import { within } from "../paths.ts";
import { lineOf, type UserGit, userGit } from "./user-git.ts";

/** A run's own checkout and branch. All paths are real. */
export interface Worktree {
  runId: string;
  /** The agents' workspace: the project's folder, within the worktree. */
  root: string;
  branch: string;
  /** The commit that the branch starts from. */
  base: string;
  /** The top of the worktree. The folder above it holds nothing but what Vera keeps for this run. */
  top: string;
  /** The top of the user's own checkout. */
  checkout: string;
}

/** A file of Vera's own that lives exactly as long as the worktree. */
export const besideWorktree = ({ top }: Worktree, name: string): string => join(dirname(top), `.vera-${name}`);

export const tipOf = (git: UserGit, { branch }: Worktree): Promise<string | undefined> =>
  git(["rev-parse", "--verify", "--quiet", `refs/heads/${branch}`]).then(lineOf, orNothing);

const refusal = (why: string) => new UsageError("no_worktree", `The run cannot have a worktree: ${why}`);

/** Checks that the project in `dir` can have a worktree in `folder`, and changes nothing. */
export async function planCheckout(
  { dir, folder, runId }: { dir: string; folder: string; runId: string },
  env: NodeJS.ProcessEnv,
): Promise<{ worktree: Worktree; uncommitted: boolean }> {
  const checkout = (await findRepository(dir))?.top;
  if (!checkout) throw refusal(`${dir} is not in a git repository. Run \`git init\` and commit, or leave it out.`);
  if (within(checkout, folder))
    throw refusal(`${dirname(folder)} is inside the repository. Set VERA_HOME to a folder outside it.`);
  const git = await userGit(checkout, env);
  const uncommitted = await git(["status", "--porcelain", "--untracked-files=normal"]).catch((error) => {
    throw error instanceof GitFailure ? refusal(error.message) : error;
  });
  const base = await git(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).then(lineOf, orNothing);
  if (!base) throw refusal(`${checkout} has no commit to start from. Make one first.`);
  const inner = relative(checkout, dir);
  if ((await git(["cat-file", "-t", `${base}:${inner}`]).catch(orNothing)) !== "tree\n")
    throw refusal(`nothing in ${dir} is committed, so it would be empty there. Commit it first.`);
  if (await git(["rev-parse", "--verify", "--quiet", "refs/heads/vera"]).catch(orNothing))
    throw refusal('git allows no branch "vera/…" beside your branch "vera". Rename yours with `git branch -m`.');
  const top = join(folder, basename(checkout));
  const worktree = { runId, root: join(top, inner), branch: `vera/${runId}`, base, top, checkout };
  return { worktree, uncommitted: uncommitted !== "" };
}

/** Removes the folder with all that is in it, and git's record of it. The branch stays. */
export async function removeCheckout(git: UserGit, worktree: Worktree): Promise<void> {
  const { top } = worktree;
  // In this order, a crash leaves no half-removed folder that passes for whole.
  rmSync(besideWorktree(worktree, "made"), { force: true });
  rmSync(dirname(top), { recursive: true, force: true });
  await git(["worktree", "remove", "--force", "--force", top]).catch(orNothing);
}

/** Makes the worktree unless it is there, from its branch if that exists. It tells where the folder came from. */
export async function ensureCheckout(git: UserGit, worktree: Worktree): Promise<"base" | "branch"> {
  const { top, root, branch, base, checkout } = worktree;
  const whole = besideWorktree(worktree, "made");
  try {
    if (existsSync(whole) && existsSync(top)) {
      const repository = await findRepository(top);
      if (repository?.top !== top)
        throw new Error("git no longer knows it. Save what you need from it and delete it; it is then made again");
      // Only the holder of the run works here, so a lock is what a crash left.
      for (const lock of [join(repository.gitDir, "index"), join(repository.commonDir, "refs/heads", branch)])
        rmSync(`${lock}.lock`, { force: true });
    } else {
      await removeCheckout(git, worktree);
      mkdirSync(dirname(top), { recursive: true, mode: 0o700 });
      const rebuilding = (await tipOf(git, worktree)) !== undefined;
      const from = rebuilding ? [top, branch] : ["--no-track", "-b", branch, top, base];
      await git(["worktree", "add", "--quiet", ...from]);
      writeFileSync(whole, rebuilding ? "branch" : "base");
    }
    mkdirSync(root, { recursive: true });
    return readFileSync(whole, "utf8") === "branch" ? "branch" : "base";
  } catch (cause) {
    const message = `The worktree of ${checkout} in ${top} cannot be used: ${messageOf(cause)}.`;
    throw new StorageError("worktree_failed", message, { cause });
  }
}
