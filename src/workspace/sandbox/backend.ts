import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { within } from "../paths.ts";
import { trustedPath } from "../programs.ts";
import type { Launch, Preparation } from "../supervise.ts";
import type { SandboxStatus } from "../types.ts";
import type { Boundary } from "./boundary.ts";
import type { Staged } from "./overlay.ts";

export interface Confinement extends Boundary {
  argv: readonly string[];
  view: boolean;
  /** To apply to the view. `replaced` are the absolute paths that it covers. */
  overlay?: (Staged & { replaced: string[] }) | undefined;
  /** Guarded paths inside writable places. */
  readOnly: string[];
  /** Folders that must not be renamed. */
  pinned: string[];
}

export interface Backend {
  status: SandboxStatus;
  /** Missing where the sandbox is unavailable. */
  launch?(confinement: Confinement, preparation: Preparation): Promise<Launch>;
  /** Called once for each launch, after its command has ended. */
  release?(): void;
}

export const unavailable = (detail: string): Backend => ({ status: { kind: "unavailable", detail } });

/** Read-only in any case, so a view shows the real ones. */
export const notCopied = [".git", ".chimera"];

/** Copies a workspace for a view, with ignored files and file times, and returns the copy's path. */
export async function copyWorkspace(
  root: string,
  { scratch, run }: Preparation,
  { folder: copy = join(scratch, "view"), except = notCopied } = {},
): Promise<string> {
  mkdirSync(copy);
  const names = readdirSync(root).filter((name) => !except.includes(name) && !within(join(root, name), scratch));
  const clone = process.platform === "linux" ? "--reflink=auto" : "";
  // A file that cannot be read, or has just gone, would be of no use to the command either.
  const script = `! xargs -0 sh -c 'cp -a ${clone} -- "$@" "$0" || [ $? = 1 ]' "$1" <&3 2>&1 |
    grep -v -e 'Permission denied$' -e 'No such file or directory$' >&2`;
  const env = { PATH: trustedPath(), LC_ALL: "C" };
  if (names.length > 0)
    await run({ argv: ["/bin/sh", "-c", script, "sh", copy], cwd: root, env, extraInput: names.join("\0") });
  return copy;
}
