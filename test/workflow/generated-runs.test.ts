import { statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { MemoryStore } from "../../src/core.ts";
import { ask, cel, chimeras, done } from "../support/chimera.ts";
import { seed, workflowTexts } from "./generated.ts";

/** The first tries at top-level steps, by step id. */
const visitsIn = (events) =>
  events.flatMap(({ visit }) => {
    const [, id] = (visit?.status !== "running" && /^(\w+)\.\d+$/.exec(visit?.path)) || [];
    return id ?? [];
  });

test("what compiles ends within its limits, however its steps fare and wherever it is interrupted", async () => {
  const endings = new Set();
  const luck = fc.array(fc.nat(3), { minLength: 1, maxLength: 9 });
  const property = fc.asyncProperty(workflowTexts, luck, fc.nat(30), async (main, rolls, stopAt) => {
    let rolled = 0;
    const roll = () => rolls[rolled++ % rolls.length];
    const script = () => (roll() === 0 ? { stop: "refusal" } : { text: "Done.", delayMs: roll() });
    const w = chimeras({ main }, script, { store: new MemoryStore(), onApproval: () => roll() > 0 });
    const { compiled, mistakes } = await w.runtime().find(".pi/chimeras/main.yaml");
    if (!compiled) {
      expect(Math.min(...mistakes.flatMap(({ line, column }) => [line, column]))).toBeGreaterThan(0);
      await expect(w.runtime().run(".pi/chimeras/main.yaml")).rejects.toMatchObject({ code: "bad_workflow" });
      expect(w.model.requests).toEqual([]);
      return;
    }

    const stop = new AbortController();
    const onEvent = (event) => w.events.push(event) === stopAt && stop.abort();
    let run = await w.runtime({ onEvent }).run(".pi/chimeras/main.yaml", { signal: stop.signal });
    if (run.status === "interrupted") run = await w.resume(run);
    const [{ limits, steps }] = compiled;
    for (let resumes = 0; resumes < 3; resumes++) {
      expect(["completed", "failed"]).toContain(run.status);
      endings.add(run.reason ?? run.status);
      const visits = visitsIn(w.events.splice(0));
      expect(visits.length).toBeLessThanOrEqual(limits.steps);
      for (const { id, maxVisits = 0 } of steps)
        expect(visits.filter((visited) => visited === id).length).toBeLessThanOrEqual(maxVisits);
      run = await w.resume(run);
    }
  });
  await fc.assert(property, { seed, numRuns: 120 });
  expect(endings).toEqual(new Set(["completed", "failed", "limit", "rejected"]));
});

test.each([
  [
    "visits",
    (size) => ({
      work: ask("Go.", { maxVisits: size, next: "again" }),
      again: {
        type: "decision",
        maxVisits: size,
        decide: [{ when: `steps.work.visits < ${size}`, next: "work" }, { next: "end" }],
      },
      end: done,
    }),
  ],
  [
    "items",
    (size) => ({
      fan: {
        type: "parallel",
        each: JSON.stringify([...Array(size).keys()]),
        branch: ask(cel("item + 1")),
        next: "end",
      },
      end: done,
    }),
  ],
])("four times the %s take four times the journal", async (_, stepsFor) => {
  const bytes = async (size) => {
    const w = chimeras({ main: stepsFor(size) });
    const { runId, status } = await w.run();
    expect(status).toBe("completed");
    return statSync(join(w.cwd, ".chimera/runs", runId, "journal.jsonl")).size;
  };
  expect((await bytes(200)) / (await bytes(50))).toBeCloseTo(4, 0);
});
