import { delimiter } from "node:path";
import { fromRaw, type GitOptions, git, items, orNothing } from "../git.ts";
import { pathFolders } from "../programs.ts";

/** Runs git in the user's checkout, unless `cwd` names another folder. `env` is added to the user's. */
export type UserGit = (args: readonly string[], options?: Partial<GitOptions>) => Promise<string>;

/** Variables that would point git at some other repository, index or folder, as they do inside a hook. */
export const isGitPlace = (name: string): boolean =>
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|NAMESPACE|OBJECT_DIRECTORY)$/.test(name);

/**
 * Git with the user's own settings, and so their identity, line endings and filters. No hook runs. A filter starts in
 * `checkout`: if it is a script of the repository's, that is the copy which no agent can have changed.
 */
export async function userGit(checkout: string, variables: NodeJS.ProcessEnv): Promise<UserGit> {
  const env = {
    ...Object.fromEntries(Object.entries(variables).filter(([name]) => !isGitPlace(name))),
    ...(variables.PATH && { PATH: pathFolders(variables.PATH).join(delimiter) }),
    LC_ALL: "C",
    GIT_OPTIONAL_LOCKS: "0",
    VERA_CHECKOUT: checkout,
  };
  const commands = "^filter\\..*\\.(clean|smudge|process)$";
  const found = await git(["config", "-z", "--get-regexp", commands], { cwd: checkout, env }).catch(orNothing);
  const filters = items(fromRaw(found ?? "")).flatMap((setting) => [
    "-c",
    setting.replace(/\n(.)?/s, (_, first) => (first ? `=cd "$VERA_CHECKOUT" && ${first}` : "=")),
  ]);
  return (args, { cwd = checkout, ...options } = {}) =>
    git([...filters, "-c", "core.splitIndex=false", ...args], { ...options, cwd, env: { ...env, ...options.env } });
}

/** The one line that a git command answers with. */
export const lineOf = (output: string): string => fromRaw(output).replace(/\n$/, "");
