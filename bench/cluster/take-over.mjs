// How long the runs of a killed worker stand still, and why.
import { setTimeout as sleep } from "node:timers/promises";
import { sum } from "./cpu.mjs";

const POLL_MS = 250;
export const workflowOf = (temporal, runId) => temporal.workflow.getHandle(`vera-${runId}`);
const millisecondsOf = ({ seconds, nanos }) => Number(seconds) * 1000 + nanos / 1e6;
const pidOf = (workerName) => Number.parseInt(workerName, 10);

/**
 * When Temporal gave up on the killed worker, by run id. From then on, a run only waits for a free place.
 * A workflow's history does not keep that time, so it is read from the pending activity.
 */
export async function watchDetection({ cluster, temporal }, kill, signal) {
  const noticed = new Map();
  const pending = async (runId) => (await workflowOf(temporal, runId).describe()).raw.pendingActivities[0];
  async function watch({ runId }) {
    let activity = await pending(runId);
    if (pidOf(activity?.lastWorkerIdentity) !== kill.pid) return;
    for (; activity && !signal.aborted; activity = await pending(runId)) {
      const at = activity.lastAttemptCompleteTime && millisecondsOf(activity.lastAttemptCompleteTime);
      if (at > kill.at) return noticed.set(runId, at);
      await sleep(POLL_MS);
    }
  }
  await Promise.all((await cluster.runs.list()).filter(({ status }) => status === "running").map(watch));
  return noticed;
}

const isArrival = ({ type, kind }) => type === "mark" && kind === "worker";

/** In milliseconds, for each time that the run's worker was killed under it. The three parts add up to `total`. */
export function takeOversOf({ summary, records }, kills) {
  const arrivals = records.filter(isArrival);
  return arrivals.slice(1).flatMap((next, index) => {
    const kill = kills.find(({ pid }) => pid === pidOf(arrivals[index].data.name));
    const resume = records.slice(records.indexOf(next)).find(({ type }) => type === "resume");
    if (!kill || !resume || next.at < kill.at) return [];
    // A run that was taken on and finished between two polls had no wait to speak of.
    const noticed = Math.min(kill.noticed.get(summary.runId) ?? next.at, next.at);
    return {
      total: resume.at - kill.at,
      noticing: noticed - kill.at,
      waiting: next.at - noticed,
      restoring: resume.at - next.at,
    };
  });
}

/** The milliseconds for which the run had a place on a worker: from each arrival to that worker's last record. */
export function timeInPlace({ records }) {
  const since = records.slice(records.findIndex(isArrival));
  return sum(since.slice(1).map((record, index) => (isArrival(record) ? 0 : record.at - since[index].at)));
}
