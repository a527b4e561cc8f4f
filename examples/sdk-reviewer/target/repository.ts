import { mkdir, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { UsageError } from "vera";
import { decode, type Git, GitError, gitIn, orNothing } from "./git.ts";

/** The user's repository, and a private one that borrows its objects. */
export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** A temporary folder, which holds the private repository. */
  scratch: string;
  /** Git with the user's config. Only for commands that read names, never content. */
  ask: Git;
  /** Git in the private repository, whose config names no hook, filter or diff driver. */
  git: Git;
  /** The same, with a working tree and an index file. */
  gitAt(workTree: string, index: string): Git;
  /** The hash that names objects. */
  format: string;
  emptyTree: string;
}

/** These outrank every `.gitattributes`, through which a change could alter or hide what it holds. */
const attributes = "* !diff -filter -ident -working-tree-encoding\n";

/** How the user's files map to blobs. Without these, untouched files could look changed. */
const fileSettings = "^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|precomposeunicode)$";

export const line = (output: string): string => decode(output).replace(/\n$/, "");

/** Where the user's repository keeps `name`, which differs in a linked worktree. */
export const gitPath = async ({ ask, top }: Pick<Repository, "ask" | "top">, name: string): Promise<string> =>
  resolve(top, line(await ask(["rev-parse", "--git-path", name])));

export async function openRepository(dir: string, scratch: string, signal: AbortSignal): Promise<Repository> {
  const top = await gitIn(
    dir,
    process.env,
    signal,
  )(["rev-parse", "--show-toplevel"]).then(line, (error) => {
    if (!(error instanceof GitError)) throw error;
    throw new UsageError("no_repository", `Cannot review ${dir}. Name a git checkout with --dir.\n${error.message}`);
  });
  const ask = gitIn(top, process.env, signal);
  const [format, objects, settings] = await Promise.all([
    ask(["rev-parse", "--show-object-format"]).then(line),
    gitPath({ ask, top }, "objects"),
    ask(["config", "--get-regexp", fileSettings]).catch(orNothing),
  ]);

  const gitDir = join(scratch, "git");
  const env = { PATH: process.env.PATH, HOME: scratch, GIT_CONFIG_NOSYSTEM: "1", GIT_DIR: gitDir, LC_ALL: "C.UTF-8" };
  const git = gitIn(scratch, env, signal);
  await git(["init", "--quiet", "--bare", "--template=", `--object-format=${format}`]);
  await mkdir(join(gitDir, "info"), { recursive: true });
  await writeFile(join(gitDir, "info/attributes"), attributes);
  await writeFile(join(gitDir, "objects/info/alternates"), `${objects}\n`);

  const flags = (settings.match(/.+/g) ?? []).flatMap((setting) => ["-c", setting.replace(" ", "=")]);
  function gitAt(workTree: string, index: string): Git {
    const run = gitIn(workTree, { ...env, GIT_WORK_TREE: workTree, GIT_INDEX_FILE: index }, signal);
    return (args, ...rest) => run([...flags, ...args], ...rest);
  }
  return { top, scratch, ask, git, gitAt, format, emptyTree: line(await git(["mktree"])) };
}
