import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { trustedPath } from "./programs.ts";

/** Shell code that the watcher runs before the command starts, and after its last process has ended. */
export interface Chores {
  setup?: string;
  teardown?: string;
}

/**
 * The watcher is a small shell process beside each command. The end of its input is its only signal, so it cleans up
 * in the same way whether the command finished, Vera cancelled it, or Vera was killed.
 *
 * It also relays the output through real pipes. Node's are sockets, on which `echo > /dev/stderr` fails.
 */
const script = ({ setup = "", teardown = "" }: Chores) => `
scratch=$1 mark=$2
trap '' PIPE
mkfifo "$scratch/out" "$scratch/err" || exit
exec 3<>"$scratch/out" 4<"$scratch/out" 5<>"$scratch/err" 6<"$scratch/err"
cat <&4 3>&- 5>&- 6<&- 2>/dev/null &
cat <&6 >&2 3>&- 4<&- 5>&- 2>/dev/null &
exec 4<&- 6<&- 2>/dev/null
${setup}
echo
exec >/dev/null

while read -r line; do group=$line; done

[ -n "$group" ] && kill -s KILL -- "-$group"
# A process that left the group still carries the mark in its environment.
for round in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16; do
  marked=$(grep -lsF "$mark" /proc/[0-9]*/environ)
  [ -n "$marked" ] || break
  for file in $marked; do file=\${file%/environ}; kill -s KILL "\${file#/proc/}"; done
done
exec 3>&- 5>&-
${teardown}
rm -rf "$scratch" || { chmod -R u+rwx "$scratch"; rm -rf "$scratch"; }
`;

/** Resolves once `scratch` holds the pipes `out` and `err`. Write each process group to end as a line of its input. */
export async function startWatcher(
  scratch: string,
  mark: string,
  chores: Chores,
): Promise<ChildProcessWithoutNullStreams> {
  const watcher = spawn("/bin/sh", ["-c", script(chores), "vera-watcher", scratch, mark], {
    cwd: "/",
    env: { PATH: trustedPath() },
    detached: true,
  });
  watcher.stdin.on("error", () => {});
  const ready = await Promise.race([once(watcher.stdout, "data"), once(watcher, "exit").then(() => false)]);
  if (!ready) throw new Error(`no pipe could be made in ${scratch}`);
  watcher.stdout.pause();
  return watcher;
}
