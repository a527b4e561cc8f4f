import { execFile } from "node:child_process";
import { UsageError, VeraError } from "vera";

const maxMegabytes = 128;

/** Git ran and said no. */
export class GitError extends VeraError {
  readonly status: number;

  constructor(status: number, complaint: string) {
    super("git_failed", `git: ${complaint.trim() || `ended with ${status}`}`);
    this.status = status;
  }
}

/**
 * Runs git. File names are bytes and not always UTF-8, so input and output are "raw": one character for each byte.
 * `decode` makes text of that. With `whole`, it is an error for git to pass over a file, of which it would only warn.
 */
export type Git = (args: readonly string[], input?: string, whole?: boolean) => Promise<string>;

export const decode = (raw: string): string => Buffer.from(raw, "latin1").toString();

/** The items of `-z` output, and the reverse. */
export const items = (output: string): string[] => output.split("\0").slice(0, -1);
export const listOf = (paths: readonly string[]): string => paths.map((path) => `${path}\0`).join("");

/** For a question to which git answers no with status 1. */
export function orNothing(error: unknown): string {
  if (error instanceof GitError && error.status === 1) return "";
  throw error;
}

export function gitIn(folder: string, env: NodeJS.ProcessEnv, signal: AbortSignal): Git {
  const fixed = ["-C", folder, "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"];
  const options = {
    env: { ...env, LANGUAGE: "en" },
    signal,
    encoding: "buffer",
    maxBuffer: maxMegabytes * 2 ** 20,
  } as const;
  return (args, input = "", whole = false) =>
    new Promise((resolve, reject) => {
      const child = execFile("git", [...fixed, ...args], options, (error, output, complaint) => {
        const skipped = whole && /^.*(could not open directory|Ignoring path).*/m.exec(complaint.toString());
        if (skipped) reject(new VeraError("unreadable", `Part of the change cannot be read. git: ${skipped[0]}`));
        else if (!error) resolve(output.toString("latin1"));
        else if (typeof error.code === "number") reject(new GitError(error.code, complaint.toString()));
        else if (error.code === "ENOENT") reject(new UsageError("git_missing", "git is not on PATH. Install it."));
        else if (error.code !== "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") reject(error);
        else reject(new VeraError("too_large", `git gave over ${maxMegabytes} MB. Review less at a time.`));
      });
      child.stdin?.on("error", () => {}).end(Buffer.from(input, "latin1"));
    });
}
