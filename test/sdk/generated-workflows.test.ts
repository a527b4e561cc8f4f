import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryStore } from "../../src/core.ts";
import { defineWorkflow } from "../../src/index.ts";
import { embedded } from "../support/embedded.ts";

/** The ways in which code can put two pieces of work together. */
const joins = {
  sequence: async (a, b) => [await a(), await b()],
  all: (a, b) => Promise.all([a(), b()]),
  race: (a, b) => Promise.race([a(), b()]),
  any: (a, b) => Promise.any([a(), b()]),
  recover: (a, b) => a().catch(b),
  undo: (a, b) => a().catch((error) => b().then(() => Promise.reject(error))),
  always: (a, b) => a().finally(b),
};

const leaf = fc.record({ failures: fc.nat(2), ms: fc.nat(3) });
const joined = (part) => fc.oneof(leaf, fc.record({ join: fc.constantFrom(...Object.keys(joins)), a: part, b: part }));

test("any workflow of steps that fail at first completes by resuming, and no step succeeds twice", async () => {
  const { again } = await embedded([]);
  await fc.assert(
    fc.asyncProperty(joined(joined(joined(leaf))), async (tree) => {
      const [tries, successes] = [new Map(), []];
      async function work(name, { failures, ms }) {
        tries.set(name, (tries.get(name) ?? 0) + 1);
        await sleep(ms);
        if (tries.get(name) <= failures) throw new Error("Not yet.");
        successes.push(name);
      }
      const build = (flow, name, node) => () =>
        node.join
          ? joins[node.join](build(flow, `${name}a`, node.a), build(flow, `${name}b`, node.b))
          : flow.step(name, () => work(name, node));
      const vera = await again({ store: new MemoryStore(), onApproval: () => true });
      const job = vera.workflow(defineWorkflow({ name: "generated", run: (flow) => build(flow, "s", tree)() }));

      let run = await job.run();
      for (let resumes = 0; run.status === "failed" && resumes < 16; resumes++) run = await job.resume(run.runId);
      expect([run.status, successes]).toEqual(["completed", [...new Set(successes)]]);
    }),
    { seed: 21, numRuns: 120 },
  );
});
