// CPU seconds, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

const TICKS_PER_SECOND = 100;
export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function statOf(pid) {
  try {
    const line = readFileSync(`/proc/${pid}/stat`, "utf8");
    const fields = line.slice(line.lastIndexOf(")") + 2).split(" ");
    const seconds = (at) => (Number(fields[at]) + Number(fields[at + 1])) / TICKS_PER_SECOND;
    return [{ pid: Number(pid), parent: Number(fields[1]), own: seconds(11), reaped: seconds(13) }];
  } catch (error) {
    if (error.code === "ENOENT" || error.code === "ESRCH") return [];
    throw error;
  }
}

/** What a process has used so far: `own` with its threads, and `children` for all descendants, living or reaped. */
export function cpuOf(pid) {
  const all = readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap(statOf);
  const below = (of) =>
    of.reaped + sum(all.filter(({ parent }) => parent === of.pid).map((child) => child.own + below(child)));
  const found = all.find((each) => each.pid === pid);
  if (!found) throw new Error(`Process ${pid} ended while it was being measured.`);
  return { own: found.own, children: below(found) };
}

/** The totals of all cores. */
export function machineCpu() {
  const [line] = readFileSync("/proc/stat", "utf8").split("\n", 1);
  const [user, nice, system, idle, iowait, irq, softirq, steal] = line.split(/ +/).slice(1).map(Number);
  return {
    busy: sum([user, nice, system, irq, softirq, steal]) / TICKS_PER_SECOND,
    idle: (idle + iowait) / TICKS_PER_SECOND,
  };
}
