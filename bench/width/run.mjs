// Times each feature through each interface, on a small input and a large one, and prints a Markdown table.
// Arguments choose the rows whose line holds all of them: `npm run bench:width -- "stored runs" SDK`.
import { cpus } from "node:os";
import { startProvider } from "../../dist/testing.js";
import { inScratch } from "../../scripts/workflows/scratch.mjs";
import { scenes } from "./scenes.mjs";

const wanted = process.argv.slice(2).map((word) => word.toLowerCase());
const time = (ms) => (ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`);
const print = (...cells) => console.log(`| ${cells.join(" | ")} |`);

const criteria = [{ id: "c1", text: "It is done." }];
const met = ["plan", "goal", "c1"].map((id) => ({ id, met: true, evidence: "Seen." }));

/** A project of one size, with a home of its own and a provider. Each row sets `place.model`, which plays the agent. */
async function inPlace(scene, size, work) {
  const place = { size };
  const script = {
    planner: () => ({ json: { steps: [{ id: "work", action: "Do it.", criteria }] } }),
    challenger: () => ({ json: { criteria: met, issues: [], confidence: 0.9 } }),
    agent: (request) => place.model(request),
  };
  const provider = await startProvider({ script, record: false });
  const config = {
    // The scratch home would turn it off.
    sandbox: undefined,
    model: "local/agent",
    roles: { planner: "local/planner", challenger: "local/challenger" },
    providers: { local: provider.config("openai-chat") },
  };
  try {
    return await inScratch({ config }, async (scratch) => {
      await scene.prepare?.(Object.assign(place, scratch));
      return work(place);
    });
  } finally {
    await provider.close();
  }
}

/** A row's figures are those of the last process that it started. A wrong result has none. */
async function figuresOf(place, [feature, via, play]) {
  try {
    await play(place);
    return place.measured;
  } catch (error) {
    console.error(`${feature}, ${via}, at size ${place.size}: ${error.message.slice(0, 2000)}`);
    process.exitCode = 1;
  }
}

console.log(`${cpus().length} × ${cpus()[0].model}, Node ${process.version}\n`);
print("Input: small, large", "Feature", "Through", "Small", "Large", "Large: CPU", "Large: memory");
print(...Array(3).fill("---"), ...Array(4).fill("--:"));
for (const scene of scenes) {
  const isWanted = (row) => wanted.every((word) => [scene.name, row[0], row[1]].join().toLowerCase().includes(word));
  const rows = scene.rows.filter(isWanted);
  if (rows.length === 0) continue;
  const results = [];
  for (const size of scene.sizes)
    await inPlace(scene, size, async (place) => {
      results.push([]);
      for (const row of rows) results.at(-1).push(await figuresOf(place, row));
    });
  for (const [at, [feature, via]] of rows.entries()) {
    const [small, large] = results.map((figures) => figures[at]);
    const wide = large ? [time(large.wallMs), time(large.cpuMs), `${Math.round(large.peakMb)} MB`] : ["failed", "", ""];
    print(at === 0 ? scene.name : "", feature, via, small ? time(small.wallMs) : "failed", ...wide);
  }
}
