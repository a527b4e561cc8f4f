import { lstatSync, mkdirSync, readdirSync } from "node:fs";
import { ancestors, linkTarget, tryTrace, within } from "../paths.ts";
import { quote } from "../programs.ts";
import type { Chores } from "../watcher.ts";

/**
 * Only something that exists can be mounted read-only. So while commands run, an empty folder stands in for each
 * guarded path that is missing. The sticky bit tells it from a user's own empty folder.
 */
const sticky = 0o1000;

export interface Guards extends Chores {
  /** Returns the paths to make read-only, and the folders above them, which must not be renamed. */
  raise(): { readOnly: string[]; pinned: string[] };
}

function isPassable(path: string): boolean {
  const stat = lstatSync(path, { throwIfNoEntry: false });
  return stat?.isDirectory() === true && !(stat.mode & sticky && readdirSync(path).length === 0);
}

function standIn(path: string): void {
  try {
    mkdirSync(path, sticky | 0o755);
  } catch {
    // It exists, or this user cannot create it, and then neither can the command.
  }
}

/** A link cannot be mounted over. If a command replaced it, it is put back, and the replacement is set aside. */
function restoreLink(link: string): string {
  const [path, target] = [quote(link), quote(linkTarget(link) ?? "")];
  return `[ "$(readlink ${path})" = ${target} ] || { mv ${path} ${path}.replaced-$$; ln -s -- ${target} ${path}; }`;
}

/** Protects the `guarded` paths that lie in `writable` places. `standIns` is for back ends that work by mounts. */
export function planGuards(
  root: string,
  { guarded, writable, standIns }: { guarded: readonly string[]; writable: readonly string[]; standIns: boolean },
): Guards {
  const exposed = (path: string) => writable.some((place) => within(place, path) && place !== path);
  const traces = guarded.map(tryTrace);
  const routes = traces
    .filter(({ real }) => exposed(real) && !within(real, root))
    .map(({ real }) => [...ancestors(real), real].filter(exposed));
  const links = [...new Set(traces.flatMap(({ links }) => links))].filter(exposed);
  const aboveLinks = links.flatMap(ancestors).filter(exposed);

  if (!standIns) {
    return { raise: () => ({ readOnly: [...routes.flatMap((route) => route.slice(-1)), ...links], pinned: [] }) };
  }
  const deepestFirst = [...new Set(routes.flat())].sort().reverse();
  return {
    // Removing a stand-in would lift another command's mount. Each holds a shared lock, and the last one out tidies.
    setup: `exec 9<${quote(root)}; flock -s -w 10 9`,
    teardown: `${links.map(restoreLink).join("\n")}
set --
for path in ${deepestFirst.map(quote).join(" ")}; do [ -k "$path" ] && set -- "$@" "$path"; done
flock -xn 9 && rmdir "$@"
exec 9<&-`,
    raise() {
      const stops = new Set(routes.flatMap((route) => route.find((path) => !isPassable(path)) ?? route.slice(-1)));
      for (const path of stops) standIn(path);
      const above = [...stops].flatMap(ancestors).filter(exposed);
      return { readOnly: [...stops], pinned: [...new Set([...above, ...aboveLinks])] };
    },
  };
}
