// Stores a parked run of each kind, in the built package's journal format. Run it once for each new format version.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { checkout, inScratch } from "../workflows/scratch.mjs";
import { pack } from "./archive.mjs";
import { scenarios, withProvider } from "./scenarios.mjs";

/** A lock names the machine, and the home's list of runs says where each one was. */
const isKept = (path) => !/\/lock$|^home\/\.vera\/runs|^home\/\.cache/.test(path);

// A YAML run's signed start holds its file's path. So the runs are made in a folder that exists for this process alone.
const under = "/mnt";
if (process.argv[2] !== "--in-namespace") {
  const { status } = spawnSync("unshare", ["-rm", process.execPath, process.argv[1], "--in-namespace"], {
    stdio: "inherit",
  });
  process.exit(status ?? 1);
}
execFileSync("mount", ["-t", "tmpfs", "none", under]);
// A session names the script that made it.
process.argv[1] = "record.mjs";

for (const [kind, { config, files, park }] of Object.entries(scenarios)) {
  await inScratch({ under, config, files: { "answer.txt": "", ...files } }, async (place) => {
    const { runId } = await withProvider(place, { hasQuota: false }, park);
    const journal = readFileSync(join(place.cwd, ".chimera/runs", runId, "journal.jsonl"), "utf8");
    const { version } = JSON.parse(journal.slice(0, journal.indexOf("\n")));
    const folder = join(checkout, "test/fixtures/stored-runs", `v${version}`);
    const file = join(folder, `${kind}.json`);
    if (existsSync(file)) return console.log(`kept   ${file}`);
    const stored = `${JSON.stringify({ runId, entries: pack(place.root, isKept) }, null, 1)}\n`;
    const at = [`${tmpdir()}/`, checkout].map((path) => stored.indexOf(path)).find((at) => at >= 0);
    if (at) throw new Error(`The ${kind} run holds a path of this machine: ${stored.slice(at - 100, at + 100)}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(file, stored);
    console.log(`wrote  ${file}`);
  });
}
