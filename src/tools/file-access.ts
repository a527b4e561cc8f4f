import type { Stats } from "node:fs";
import { codeOf, messageOf, StorageError, UsageError, VeraError } from "../base/errors.ts";
import type { Location, Workspace } from "../workspace/types.ts";
import { ToolError } from "./tool.ts";

const explanations: Record<string, string> = {
  ENOENT: "does not exist. Use list to find the right path.",
  ENOTDIR: "cannot exist, because a file is in the place of one of its folders.",
  EACCES: "cannot be used: permission denied.",
  ELOOP: "leads through a loop of links.",
  ENAMETOOLONG: "is too long a name.",
};

/** Sorts a system error into what a model can act on and what must end the attempt. Other errors pass through. */
export function fileError(cause: unknown, path: string): unknown {
  const code = codeOf(cause);
  if (cause instanceof VeraError || typeof code !== "string" || !/^E[A-Z]+$/.test(code)) return cause;
  if (code === "ENOSPC" || code === "EDQUOT") {
    return new StorageError("disk_full", `The disk is too full to write ${path}. Make room, then resume.`, { cause });
  }
  return new ToolError(`${path} ${explanations[code] ?? `cannot be used: ${messageOf(cause)}`}`, { cause });
}

/** A path that a model named, held to the place where it led when the gate judged it. */
export interface Target {
  location: Location;
  /** Runs `work` if the path still leads there, and explains its system errors. */
  use<Result>(work: () => Promise<Result>): Promise<Result>;
}

export function targetOf(workspace: Workspace, path: string): Target {
  const locate = () => {
    try {
      return workspace.locate(path);
    } catch (error) {
      throw error instanceof UsageError ? new ToolError(error.message, { cause: error }) : error;
    }
  };
  const location = locate();
  return {
    location,
    async use(work) {
      if (locate().real !== location.real) {
        throw new ToolError(`${path} now leads somewhere else than when this call began. Nothing was done. Try again.`);
      }
      return work().catch((error) => Promise.reject(fileError(error, location.shown)));
    },
  };
}

/** Opening anything but a regular file could block for ever or never reach an end. */
export function requireFile(stats: Stats, path: string): void {
  if (stats.isFile()) return;
  if (stats.isDirectory()) throw new ToolError(`${path} is a folder. Use list to see its files.`);
  const kind = stats.isFIFO() ? "named pipe (FIFO)" : stats.isSocket() ? "socket" : "device";
  throw new ToolError(`${path} is a ${kind}, not a regular file.`);
}

/** The guarded places that are part of the project: git's data, flows, lessons, definitions and project config. */
const projectMaterial =
  /(^|\/)(\.(git|flow|pi|claude|agents)(\/|$)|\.vera(\/(agents|skills|flows|workflows|config\.json)(\/|$)|$))/;

/** Run folders and Vera's home hold other agents' transcripts and the signing key, so reading them is not ordinary. */
export const isPrivate = ({ guarded, inside, readable, shown }: Location): boolean =>
  guarded && (!(inside || readable) || /(^|\/)\.chimera(\/|$)/.test(shown) || !projectMaterial.test(shown));
