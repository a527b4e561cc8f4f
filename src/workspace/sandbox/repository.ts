import { copyFileSync, mkdirSync, readFileSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { git, type Repository } from "../git.ts";

/** The file `source` shows at `path`. */
export interface Substitute {
  path: string;
  source: string;
}

/** CI checkouts and some clones keep a token in the repository's config. */
function configWithoutTokens({ commonDir }: Repository, scratch: string): Substitute[] {
  const path = join(commonDir, "config");
  const config = readFileSync(path, "utf8");
  const cleaned = config
    .replace(/^\s*(extraheader|password|token)\s*=.*$/gim, "")
    .replace(/(https?:\/\/)[^\s/]+@/g, "$1");
  if (cleaned === config) return [];
  const source = join(scratch, "git-config");
  writeFileSync(source, cleaned);
  return [{ path, source }];
}

/** Files outside a workspace that is a subfolder are not in the sandbox. With this index git does not call them deleted. */
async function narrowedIndex({ top, gitDir }: Repository, root: string, scratch: string): Promise<Substitute[]> {
  if (top === root) return [];
  // A git directory of its own keeps the user's filters from running.
  const cwd = join(scratch, "git");
  for (const folder of ["objects", "refs"]) mkdirSync(join(cwd, folder), { recursive: true });
  writeFileSync(join(cwd, "HEAD"), "ref: refs/heads/unused\n");
  const [path, source] = [join(gitDir, "index"), join(cwd, "index")];
  const { mtime } = statSync(path);
  copyFileSync(path, source);
  const options = { cwd, root, env: { GIT_DIR: cwd, GIT_WORK_TREE: cwd } };
  const input = await git(["ls-files", "-z", `:(exclude,literal)${relative(top, root)}`], options);
  await git(["update-index", "--skip-worktree", "-z", "--stdin"], { ...options, input });
  utimesSync(source, mtime, mtime);
  return [{ path, source }];
}

/** The repository's files that a command sees in another form. */
export async function gitSubstitutes(repository: Repository, root: string, scratch: string): Promise<Substitute[]> {
  // Without the narrowed index, as in a repository that has none yet, git still works.
  const index = await narrowedIndex(repository, root, scratch).catch(() => []);
  return [...configWithoutTokens(repository, scratch), ...index];
}
