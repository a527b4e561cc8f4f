import { spawn } from "node:child_process";
import { resolve as resolvePath } from "node:path";
import { codeOf, StorageError } from "../base/errors.ts";
import { findProgram, trustedPath } from "./programs.ts";

/**
 * File names are bytes, not always UTF-8. Git's input and output are therefore "raw" strings of one character per byte,
 * which survive the round trip.
 */
export const toRaw = (text: string): string => (isAscii(text) ? text : Buffer.from(text).toString("latin1"));
export const rawBytes = (raw: string): Buffer => Buffer.from(raw, "latin1");
export const fromRaw = (raw: string): string => (isAscii(raw) ? raw : rawBytes(raw).toString());

/** Such text is its own raw form. */
export const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);

/** The items of output that `-z` asked for. */
export const items = (output: string): string[] => output.split("\0").slice(0, -1);

export interface GitOptions {
  cwd: string;
  /** The workspace, where `cwd` is some other folder. */
  root?: string;
  /** The whole environment: no `GIT_*` variable is inherited. */
  env?: NodeJS.ProcessEnv;
  input?: string;
  signal?: AbortSignal;
  /** Takes the output piece by piece, instead of the result. */
  onOutput?: (raw: string) => void;
}

/** Git ran and said no. */
export class GitFailure extends StorageError {}

/** The two ways in which a repository's config could make a plumbing command start a program. */
const inert = ["-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"];

export function git(args: readonly string[], options: GitOptions): Promise<string> {
  const { cwd, root = cwd, env, input, signal, onOutput } = options;
  return new Promise((resolve, reject) => {
    const program = findProgram("git", process.env.PATH, [root]);
    if (!program) throw new StorageError("git_missing", "Snapshots need git, and it is not on PATH. Install git.");
    const child = spawn(program, [...inert, ...args], {
      cwd,
      signal,
      env: { PATH: trustedPath(), LC_ALL: "C", ...env },
    });
    let output = "";
    let complaint = "";
    child.stdout.setEncoding("latin1").on("data", onOutput ?? ((raw) => (output += raw)));
    child.stderr.setEncoding("utf8").on("data", (text) => (complaint = (complaint + text).slice(-2000)));
    child.stdin.on("error", () => {}).end(input, "latin1");
    child.on("error", (error) => reject(codeOf(error) === "ENOENT" ? new Error(`${cwd} does not exist`) : error));
    child.on("close", (code) => {
      if (code === 0) resolve(output);
      // A git that was killed, as by Ctrl-C, has not said no.
      else if (code === null) reject(new Error("git was ended by a signal"));
      else reject(new GitFailure("git_failed", complaint.trim() || `git ended with ${code}`));
    });
  });
}

/** For a question whose answer may be no. */
export const orNothing = (error: unknown): undefined => {
  if (error instanceof GitFailure) return undefined;
  throw error;
};

/** Asks about the user's repository, whoever owns it. Only for commands that read. */
export const askRepository = (cwd: string, ...args: string[]): Promise<string | undefined> =>
  git(["-c", "safe.directory=*", ...args], { cwd }).catch(orNothing);

export interface Repository {
  top: string;
  gitDir: string;
  /** Differs from `gitDir` in a linked worktree. */
  commonDir: string;
}

/** The repository that holds a folder, if any. */
export async function findRepository(folder: string): Promise<Repository | undefined> {
  const answer = await askRepository(folder, "rev-parse", "--show-cdup", "--git-dir", "--git-common-dir");
  if (answer === undefined) return undefined;
  const [top = "", gitDir = "", commonDir = ""] = fromRaw(answer)
    .split("\n")
    .map((path) => resolvePath(folder, path));
  // Files in the folder itself, which an agent can write, may pose as a bare repository.
  return gitDir === folder ? undefined : { top, gitDir, commonDir };
}
