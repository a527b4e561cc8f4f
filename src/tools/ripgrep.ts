import { execFile } from "node:child_process";
import { rgPath } from "@vscode/ripgrep";
import { codeOf } from "../base/errors.ts";
import { ToolError } from "./tool.ts";

const timeoutSeconds = 60;
const fixedArguments = ["--no-config", "--no-messages", "--no-ignore-messages", "--no-mmap", "--color=never"];

interface Options {
  cwd: string;
  signal: AbortSignal;
  /** Ripgrep is stopped once it has printed this much. */
  maxBytes: number;
}

/** Files that cannot be opened are passed over. Any other complaint, such as a bad pattern, is a `ToolError`. */
export function ripgrep(args: string[], { cwd, signal, maxBytes }: Options): Promise<{ output: string; cut: boolean }> {
  const options = { cwd, signal, maxBuffer: maxBytes, timeout: timeoutSeconds * 1000 };
  return new Promise((resolve, reject) => {
    execFile(rgPath, [...fixedArguments, ...args], options, (error, output, complaint) => {
      const cut = codeOf(error) === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER";
      if (signal.aborted) reject(signal.reason);
      else if (!error || cut || error.code === 1 || (error.code === 2 && !complaint)) resolve({ output, cut });
      else if (error.killed) reject(new ToolError(`The search took over ${timeoutSeconds} s. Give a narrower path.`));
      else reject(new ToolError(`The search failed: ${withoutFlagAdvice(complaint) || error.message}`));
    });
  });
}

/** Ripgrep suggests flags, which a model cannot pass. */
const withoutFlagAdvice = (complaint: string) => complaint.replace(/^rg: |\n\s*Consider enabling.*/gs, "").trim();
