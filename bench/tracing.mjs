// What tracing adds to a turn. The model is scripted and in this process, so nothing hides the cost.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { defineAgent, defineTool, Vera } from "../dist/index.js";
import { ScriptedModel } from "../dist/testing.js";

const [turns, rounds, warmUp] = [50, 100, 20];
const collector = createServer((request, response) => request.resume().on("end", () => response.end()));
await once(collector.listen(0, "127.0.0.1"), "listening");
const on = { OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}` };
const modes = { off: {}, on, "with content": { ...on, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" } };

const home = mkdtempSync(join(tmpdir(), "vera-bench-"));
const input = { type: "object" };
const tools = [defineTool({ name: "look", description: "Looks.", input, access: "read", run: () => "x".repeat(2048) })];
const agent = defineAgent({ name: "looker", instructions: "Look.", tools: ["look"] });
const script = [...Array(turns - 1).fill({ calls: [{ name: "look", input: {} }] }), "Done."];

async function perTurn(variables) {
  const adapter = new ScriptedModel({ looker: [...script] });
  const vera = await Vera.create({ workspace: home, env: { HOME: home, ...variables }, adapter, tools });
  const began = performance.now();
  const { error } = await vera.agent(agent).run("Go.");
  if (error) throw new Error(error.message);
  return (performance.now() - began) / turns;
}

const times = Object.fromEntries(Object.keys(modes).map((mode) => [mode, []]));
for (let round = 0; round < warmUp + rounds; round++)
  for (const [mode, variables] of Object.entries(modes)) times[mode].push(await perTurn(variables));
for (const [mode, all] of Object.entries(times)) {
  const median = all.slice(warmUp).sort((a, b) => a - b)[rounds / 2];
  console.log(`${mode}: ${median.toFixed(3)} ms a turn`);
}
collector.close().closeAllConnections();
rmSync(home, { recursive: true });
