// How long the runs of a killed worker stand still, and why.
import { sum } from "./cpu.mjs";

const pidOf = (workerName) => Number.parseInt(workerName, 10);
const isArrival = ({ type, kind }) => type === "mark" && kind === "worker";

/** In milliseconds, for each time that the run's worker was killed under it. */
export function takeOversOf({ records }, kills) {
  const arrivals = records.filter(isArrival);
  return arrivals.slice(1).flatMap((next, index) => {
    const kill = kills.find(({ pid }) => pid === pidOf(arrivals[index].data.name));
    const resume = records.slice(records.indexOf(next)).find(({ type }) => type === "resume");
    if (!kill || !resume || next.at < kill.at) return [];
    return { total: resume.at - kill.at, restoring: resume.at - next.at };
  });
}

/** The milliseconds for which the run had a place on a worker: from each arrival to that worker's last record. */
export function timeInPlace({ records }) {
  const since = records.slice(records.findIndex(isArrival));
  return sum(since.slice(1).map((record, index) => (isArrival(record) ? 0 : record.at - since[index].at)));
}
