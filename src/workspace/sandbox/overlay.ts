import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ancestors } from "../paths.ts";
import { quote, trustedPath } from "../programs.ts";
import type { Preparation } from "../supervise.ts";
import type { Overlay } from "../types.ts";

/** An overlay that waits in a private folder to be applied. */
export interface Staged {
  folder: string;
  /** Applies it to the current folder, which must be a view. */
  argv: readonly [string, ...string[]];
}

/**
 * The view's files are an agent's. So each folder on the way to a path is looked at first, from the top down, and
 * whatever else stands there is removed: after that no path leads through a link.
 */
const script = (folder: string, folders: string[]) => `set -e
PATH=${quote(trustedPath())}
for path in ${folders.map(quote).join(" ")}; do
  if [ -L "$path" ] || [ ! -d "$path" ]; then [ ! -L "$path" ] && [ ! -e "$path" ] || rm -f "$path"
  elif [ ! -w "$path" ]; then chmod u+rwx "$path"; fi
done
xargs -0 rm -rf <${quote(join(folder, "paths"))}
xargs -0 rmdir <${quote(join(folder, "folders"))} 2>/dev/null || :
cp -RP ${quote(join(folder, "files"))}/. .
`;

export async function stage({ paths, write }: Overlay, { scratch }: Preparation): Promise<Staged> {
  const folder = join(scratch, "overlay");
  mkdirSync(join(folder, "files"), { recursive: true });
  await write(join(folder, "files"));
  const folders = [...new Set(paths.flatMap((path) => ancestors(`/${path}`)))].sort().map((path) => `.${path}`);
  writeFileSync(join(folder, "paths"), paths.map((path) => `./${path}\0`).join(""));
  writeFileSync(join(folder, "folders"), folders.toReversed().join("\0"));
  writeFileSync(join(folder, "apply"), script(folder, folders));
  return { folder, argv: ["/bin/sh", join(folder, "apply")] };
}

/** For a view that exists only once the command has started. The command runs only if all of the overlay is in place. */
export const afterApplying = ({ argv: apply }: Staged, argv: readonly string[]): string[] => [
  ...["/bin/sh", "-c", `${apply.map(quote).join(" ")} || exit 125; exec "$@"`, "sh"],
  ...argv,
];

export const applyTo = (copy: string, { argv }: Staged, { run }: Preparation): Promise<void> =>
  run({ argv, cwd: copy, env: {} });
