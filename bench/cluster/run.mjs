// Runs on real servers and worker processes, while workers are killed. It fails if a run is lost or an effect repeated.
import { cpus } from "node:os";
import { readFlags } from "../../scripts/number-flags.mjs";
import { TURNS } from "./job.mjs";
import { measureFleet, measureLongRun } from "./measure.mjs";
import { scaling, table } from "./report.mjs";
import { onStage } from "./stage.mjs";

const HISTORY_LIMIT = 100;
const FLAGS = {
  runs: { usual: "500", least: 1 },
  workers: { usual: "1,2,4", least: 1, list: true },
  concurrency: { usual: "8", least: 1 },
  kills: { usual: "5", least: 0 },
  latency: { usual: "200", least: 0 },
  turns: { usual: "500", least: TURNS },
  seed: { usual: "1", least: 1 },
};

async function main() {
  if (process.platform !== "linux") throw new Error("This benchmark reads CPU times from /proc, so it needs Linux.");
  const { workers: fleets, latency: latencyMs, turns, ...flags } = readFlags(FLAGS);
  const cores = cpus();
  console.log(`No model is called: replies are scripted, and come over loopback after ${latencyMs} ms.
A run makes ${TURNS} model calls, changes two files, passes a check and ends as a branch.
A worker has ${flags.concurrency} places and no sandbox. Kills are by SIGKILL, with seed ${flags.seed}.
Everything shares ${cores.length} cores (${cores[0].model}), on Node ${process.versions.node}.\n`);

  const results = [];
  for (const workers of fleets) {
    const options = { ...flags, latencyMs, workers };
    const result = await onStage(options, (stage) => measureFleet(stage, options));
    console.log(`${scaling(result, cores.length)}\n`);
    results.push(result);
  }
  console.log(`${table(results)}\n`);

  const long = await onStage({ latencyMs: 0, concurrency: 1 }, (stage) => measureLongRun(stage, turns));
  const problems = [...results, long].flatMap((result) => result.problems);
  if (long.events)
    console.log(
      `A run of ${turns} turns, without latency: ${long.events} events of Temporal history, ${long.records} journal records.`,
    );
  if (long.events >= HISTORY_LIMIT) problems.push(`Its history must stay under ${HISTORY_LIMIT} events.`);
  if (problems.length > 0) throw new Error(`FAILED\n${problems.join("\n")}`);
  console.log("Every run completed, every branch holds its run's own edit, and no finished effect was repeated.");
}

await main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
