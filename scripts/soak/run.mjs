// Holds the built package to its guarantees under kills, failing providers, a full disk, torn journals and fuzzing.
import { cpus } from "node:os";
import { join } from "node:path";
import { readFlags } from "../number-flags.mjs";
import { checkout, execute, runChecks } from "../workflows/scratch.mjs";
import { soakKills } from "./kills.mjs";
import { soakTornJournals } from "./torn-journal.mjs";

/** A size of 0 leaves that part out. */
const flags = readFlags({
  kills: { usual: "1000", least: 0 },
  fills: { usual: "60", least: 0 },
  // The distance in bytes between two cuts of a journal.
  stride: { usual: "1", least: 0 },
  // How many times as many cases as in `npm test`.
  fuzz: { usual: "30", least: 0 },
  seed: { usual: "1", least: 1 },
  // The number of the first run, to go straight to one that failed.
  first: { usual: "0", least: 0 },
  concurrency: { usual: "4", least: 1 },
});

async function outputOf(program, args, env) {
  const { code, stdout, stderr } = await execute(program, args, {
    cwd: checkout,
    env: { PATH: process.env.PATH, ...env },
  });
  if (code !== 0) throw new Error(`${program} ended with ${code}.\n${stdout}${stderr}`);
  return stdout.trim().split("\n");
}

const soakFullDisk = () =>
  outputOf("unshare", ["-rm", process.execPath, "scripts/soak/full-disk.mjs", JSON.stringify(flags)]);

async function fuzzParsers({ fuzz, seed }) {
  const vitest = [
    join(checkout, "node_modules/vitest/vitest.mjs"),
    "run",
    "--project",
    "unit",
    "--testTimeout",
    "500000",
  ];
  const env = { VERA_FUZZ: `${fuzz}:${seed}`, NO_COLOR: "1" };
  const lines = await outputOf(process.execPath, [...vitest, "test/fuzz"], env);
  return [`${lines.find((line) => /^\s*Tests /.test(line)).trim()}, at ${fuzz} times the usual cases`];
}

const parts = [
  ["kill -9 under a failing provider", flags.kills, soakKills],
  ["a full disk", flags.fills, soakFullDisk],
  ["a torn journal", flags.stride, soakTornJournals],
  ["fuzzed parsers", flags.fuzz, fuzzParsers],
];

if (process.platform !== "linux") throw new Error("The soak needs Linux, for /proc and for a disk of its own.");
console.log(
  `Seed ${flags.seed}, ${cpus().length} cores, Node ${process.versions.node}. Replies are scripted, and bills simulated.\n`,
);
const report = (soak) => async () => {
  const began = performance.now();
  const lines = await soak(flags);
  for (const line of [...lines, `${Math.round((performance.now() - began) / 1000)} s`]) console.log(`      ${line}`);
};
await runChecks(parts.filter(([, size]) => size > 0).map(([name, , soak]) => [name, report(soak)]));
