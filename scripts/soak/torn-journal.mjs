// Parks a run of each kind near its end, and resumes it from its journal cut at each byte of the last record.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ChimeraRuntime, HarnessRuntime, Vera } from "../../dist/index.js";
import { attempt } from "./attempt.mjs";
import { codeWorkflow } from "./code-workflow.mjs";
import { play } from "./play.mjs";
import { apis, inWorld, kinds } from "./world.mjs";

/** A process for each byte would take many minutes, so these resume in this one. */
const resumers = {
  goal: async ({ cwd, env }) => new HarnessRuntime({ cwd, env, host: "cli" }),
  yaml: async ({ cwd, env }) => new ChimeraRuntime({ cwd, env, host: "cli" }),
  typescript: async ({ cwd, env }) =>
    (await Vera.create({ workspace: cwd, env, posture: "auto" })).workflow(codeWorkflow),
};

/** The records from the last result up to the last one are cut at fewer places. */
const sparser = 11;

const standing = ({ status, reason, waits }) => ({ status, reason, waits: waits.map(({ id }) => id) });

async function cutEverywhere(world, stride) {
  await attempt(world);
  const [{ runId }] = await world.runs.list();
  const parked = standing(await world.runs.get(runId));
  assert.equal(parked.status, world.kind === "goal" ? "paused" : "waiting");
  const evidence = () => [readFileSync(world.trace, "utf8"), world.gateway.provider.usage.calls];
  const before = evidence();
  const file = join(world.cwd, ".chimera/runs", runId, "journal.jsonl");
  const whole = readFileSync(file);
  const start = whole.lastIndexOf('\n{"type":"end"') + 1;
  const last = whole.lastIndexOf("\n", -2) + 1;
  const runtime = await resumers[world.kind](world);
  let cuts = 0;
  for (let length = start; length < whole.length; length += length < last ? stride * sparser : stride, cuts++) {
    writeFileSync(file, whole.subarray(0, length));
    try {
      assert.notEqual((await world.runs.list())[0].status, "completed");
      assert.deepEqual(standing(await runtime.resume(runId)), parked);
      assert.deepEqual(standing(await world.runs.get(runId)), parked);
      assert.deepEqual(evidence(), before);
    } catch (error) {
      throw new Error(`The ${world.kind} run, cut ${whole.length - length} bytes short: ${error.message}`);
    }
  }
  return cuts;
}

export async function soakTornJournals({ seed, stride }) {
  const counts = kinds.map((kind, index) => {
    // A workflow parks at its approval. A goal is made to, by a quota that ends at its last review.
    let hasQuota = false;
    const intercept = ({ messages }) =>
      !hasQuota && /<criteria>\n- goal:/.test(messages[0].text) ? { fault: "quota" } : undefined;
    return inWorld({ seed, index, kind, api: apis[index], failing: 0, intercept }, async (world) => {
      const cuts = await cutEverywhere(world, stride);
      hasQuota = true;
      await play(world);
      return `${kind} ${cuts}`;
    });
  });
  return [`cuts, each resumed: ${(await Promise.all(counts)).join(", ")}`];
}
