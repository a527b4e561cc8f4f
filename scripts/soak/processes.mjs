import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const graceMs = 10_000;

/** The processes that work in `root`, read from a pipe there, or name it in their arguments. */
function processesIn(root) {
  return readdirSync("/proc").flatMap((pid) => {
    if (!/^\d+$/.test(pid)) return [];
    try {
      const line = readFileSync(`/proc/${pid}/cmdline`, "utf8").replaceAll("\0", " ");
      const isThere =
        line.includes(root) || ["cwd", "fd/0"].some((link) => readlinkSync(`/proc/${pid}/${link}`).startsWith(root));
      return isThere ? `${pid} ${line.slice(0, 80)}` : [];
    } catch {
      // It has ended, or is another user's.
      return [];
    }
  });
}

/** Waits for the processes of a run to go, and gives those that stay. */
export async function survivors(root) {
  const deadline = performance.now() + graceMs;
  for (let pause = 5; ; pause = Math.min(pause * 2, 500)) {
    const left = processesIn(root);
    if (left.length === 0 || performance.now() > deadline) return left;
    await sleep(pause);
  }
}
