// The measurements as a table with a column for each fleet, and what they say about scaling.
import { sum } from "./cpu.mjs";
import { TURNS } from "./job.mjs";

const PARTS = {
  workers: "workers",
  children: "their children (git, checks)",
  temporal: "Temporal",
  postgres: "PostgreSQL",
  model: "the scripted model",
  bench: "this benchmark",
};
/** From this share on, the cores or the places count as full. */
const FULL = 0.8;

const seconds = (ms) => (ms / 1000).toFixed(1);
const percent = (share) => `${Math.round(share * 100)}%`;
const ownCpu = ({ cpu }) => sum(Object.keys(PARTS).map((part) => cpu[part]));
const coresBusy = ({ cpu }) => cpu.busy / (cpu.busy + cpu.idle);
const placesBusy = ({ inPlaceMs, wallMs, workers, concurrency }) => inPlaceMs / (wallMs * workers * concurrency);

function spread({ takeOvers }, pick) {
  const sorted = takeOvers.map(pick).sort((a, b) => a - b);
  if (sorted.length === 0) return "none";
  return [0.5, 0.95, 1].map((share) => seconds(sorted[Math.ceil(sorted.length * share) - 1])).join(" / ");
}

const rows = [
  ["Workers", (r) => r.workers],
  ["Runs completed", (r) => `${r.completed} of ${r.runs}`],
  ["Workers killed", (r) => r.kills],
  ["Take-overs", (r) => r.takeOvers.length],
  ["Model calls made again", (r) => r.repeatedCalls],
  ["Submitting, beforehand (s)", (r) => seconds(r.submitMs)],
  ["Wall time (s)", (r) => seconds(r.wallMs)],
  ["Runs a second", (r) => ((r.completed * 1000) / r.wallMs).toFixed(2)],
  ["  until 90% had ended", (r) => ((Math.ceil(r.runs * 0.9) * 1000) / r.mostMs).toFixed(2)],
  ["A run's time on workers, mean (s)", (r) => seconds(r.inPlaceMs / r.runs)],
  ["Take-over, median / p95 / max (s)", (r) => spread(r, ({ total }) => total)],
  ["  until another worker has it", (r) => spread(r, ({ total, restoring }) => total - restoring)],
  ["  restoring the workspace", (r) => spread(r, ({ restoring }) => restoring)],
  ["CPU that the cores had (s)", ({ cpu }) => (cpu.busy + cpu.idle).toFixed(1)],
  ...Object.entries(PARTS).map(([part, name]) => [`  ${name}`, ({ cpu }) => cpu[part].toFixed(1)]),
  ["  the rest of the machine", (r) => Math.max(0, r.cpu.busy - ownCpu(r)).toFixed(1)],
  ["  idle", ({ cpu }) => cpu.idle.toFixed(1)],
  ["Starting a worker, wall / CPU (s)", ({ startUp }) => `${seconds(startUp.ms)} / ${startUp.cpu.toFixed(1)}`],
  ["Cores busy", (r) => percent(coresBusy(r))],
  ["Places busy", (r) => percent(placesBusy(r))],
];

export function table(results) {
  const cells = rows.map(([name, cell]) => [name, ...results.map((result) => String(cell(result)))]);
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  const fit = (cell, column) => (column === 0 ? cell.padEnd(widths[0]) : cell.padStart(widths[column]));
  return cells.map((row) => row.map(fit).join("   ")).join("\n");
}

function limitOf(result) {
  if (coresBusy(result) >= FULL) return "this machine's cores were the limit";
  if (placesBusy(result) >= FULL) return "the places were the limit, so more workers or --concurrency would help";
  return "neither cores nor places were full over the whole time, which includes starts and take-overs";
}

export function scaling(result, cores) {
  const { cpu, runs, workers, latencyMs, inPlaceMs } = result;
  const [largest] = Object.keys(PARTS).sort((a, b) => cpu[b] - cpu[a]);
  const each = (used) => `${Math.round((used * 1000) / runs)} ms`;
  return [
    `With ${workers} ${workers === 1 ? "worker" : "workers"}, ${limitOf(result)}.`,
    `  A run spent ${percent((runs * TURNS * latencyMs) / inPlaceMs)} of its time on a worker in model latency.`,
    `  It cost ${each(ownCpu(result))} of CPU, so ${cores} cores allow ${((cores * runs) / ownCpu(result)).toFixed(1)} runs a second.`,
    `  The largest share, ${percent(cpu[largest] / ownCpu(result))}, went to ${PARTS[largest]}.`,
    `  The servers that all workers share took ${each(cpu.temporal)} (Temporal) and ${each(cpu.postgres)} (PostgreSQL).`,
  ].join("\n");
}
