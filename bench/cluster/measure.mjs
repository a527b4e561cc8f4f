// The two measurements: many short runs while workers are killed, and one long run.

import { setTimeout as sleep } from "node:timers/promises";
import pMap from "p-map";
import { seeded } from "../../scripts/seeded.mjs";
import { cpuOf, machineCpu, sum } from "./cpu.mjs";
import { TURNS, WORKFLOW_FILE } from "./job.mjs";
import { takeOversOf, timeInPlace } from "./take-over.mjs";
import { problemsOf } from "./verify.mjs";

/** With no model call for this long, the runs that are left count as lost. */
const STALL_MS = 90_000;
const CLIENT_CONCURRENCY = 4;

function submit({ cluster }, count, turns) {
  const one = async (_, ticket) => {
    const { runId } = await cluster.runWorkflow(WORKFLOW_FILE, { inputs: { ticket, turns }, background: true });
    return { runId, ticket, turns };
  };
  return pMap(Array(count), one, { concurrency: CLIENT_CONCURRENCY });
}

async function untilSettled({ cluster, model }, expectedCalls) {
  const mayGoOn = ({ status }) => ["queued", "running", "interrupted"].includes(status);
  let progress = { calls: model.calls, at: Date.now() };
  while (Date.now() - progress.at < STALL_MS) {
    await sleep(250);
    if (model.calls > progress.calls) progress = { calls: model.calls, at: Date.now() };
    // Listing the runs loads the database, so it is left until the end is near or the model has gone quiet.
    const worthAsking = model.calls >= expectedCalls || Date.now() - progress.at > 10_000;
    if (worthAsking && !(await cluster.runs.list()).some(mayGoOn)) return;
  }
}

async function inspect({ cluster, servers, fleet }, submitted) {
  const read = async (run) => {
    const { records } = await cluster.runs.tail(run.runId).next();
    return { ...run, records, summary: await cluster.runs.get(run.runId) };
  };
  const runs = await pMap(submitted, read, { concurrency: CLIENT_CONCURRENCY });
  return { runs, problems: [...fleet.problems, ...runs.flatMap((run) => problemsOf(run, servers.config.gitRemote))] };
}

/** Kills fall at seeded points of the work, one in each equal share of it, so that every fleet suffers as many. */
async function killWorkers(stage, { kills, seed }, expectedCalls, signal) {
  const random = seeded(seed);
  for (let share = 0; share < kills; share++) {
    const due = ((share + random()) / kills) * expectedCalls * 0.9;
    while (stage.model.calls <= due && !signal.aborted) await sleep(20);
    await sleep(random() * 200);
    if (signal.aborted) break;
    stage.fleet.kill(random());
    await stage.fleet.add();
  }
  return stage.fleet.kills;
}

function cpuSoFar({ servers, model, fleet }) {
  const whole = (pid) => sum(Object.values(cpuOf(pid)));
  const { own, children } = fleet.cpu();
  return {
    workers: own,
    children,
    temporal: whole(servers.temporal.pid),
    postgres: whole(servers.postgres.pid),
    model: whole(model.pid),
    bench: cpuOf(process.pid).own,
    ...machineCpu(),
  };
}

/** All runs are queued before the first worker starts, so the time and the CPU are those of working them off. */
export async function measureFleet(stage, options) {
  const { fleet, model } = stage;
  const expectedCalls = options.runs * TURNS;
  const submitting = Date.now();
  const submitted = await submit(stage, options.runs, TURNS);
  const [began, before] = [Date.now(), cpuSoFar(stage)];

  await Promise.all(Array.from({ length: options.workers }, () => fleet.add()));
  const startUp = { ms: Date.now() - began, cpu: sum(Object.values(fleet.cpu())) / options.workers };
  const over = new AbortController();
  const settle = async () => {
    await untilSettled(stage, expectedCalls);
    over.abort();
    return [Date.now(), cpuSoFar(stage)];
  };
  const [[ended, after], kills] = await Promise.all([
    settle(),
    killWorkers(stage, options, expectedCalls, over.signal),
  ]);

  const { runs, problems } = await inspect(stage, submitted);
  const takeOvers = runs.flatMap((run) => takeOversOf(run, kills));
  if (options.kills > 0 && takeOvers.length === 0) problems.push("No kill hit a run, so no take-over was tested.");
  const endings = runs.map(({ records }) => records.at(-1).at).sort((a, b) => a - b);
  return {
    ...options,
    problems,
    takeOvers,
    startUp,
    kills: kills.length,
    completed: runs.filter(({ summary }) => summary.status === "completed").length,
    repeatedCalls: model.calls - expectedCalls,
    submitMs: began - submitting,
    wallMs: ended - began,
    mostMs: endings[Math.ceil(runs.length * 0.9) - 1] - began,
    inPlaceMs: sum(runs.map(timeInPlace)),
    cpu: Object.fromEntries(Object.keys(after).map((part) => [part, after[part] - before[part]])),
  };
}

export async function measureLongRun(stage, turns) {
  await stage.fleet.add();
  const submitted = await submit(stage, 1, turns);
  await untilSettled(stage, turns);
  const { runs, problems } = await inspect(stage, submitted);
  if (problems.length > 0) return { problems };
  const workflow = stage.temporal.workflow.getHandle(`vera-${runs[0].runId}`);
  await workflow.result();
  return { problems, records: runs[0].records.length, events: (await workflow.fetchHistory()).events.length };
}
