import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { unpack } from "../../scripts/stored-runs/archive.mjs";
import { scenarios, withProvider } from "../../scripts/stored-runs/scenarios.mjs";
import { formatVersion } from "../../src/journal/records.ts";
import { checkout } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

/** If one of these fails, users' stored runs would fail too: write a migration, and leave the fixtures as they are. */
const fixtures = join(checkout, "test/fixtures/stored-runs");

test("runs of today's format are stored; `node scripts/stored-runs/record.mjs` records them", () => {
  const kinds = Object.keys(scenarios).map((kind) => `${kind}.json`);
  expect(readdirSync(join(fixtures, `v${formatVersion}`)).sort()).toEqual(kinds.sort());
});

describe.each(readdirSync(fixtures))("stored in format %s", (version) => {
  /** Gives `work` the run in another folder than the one it was made in. */
  function restored(kind, work) {
    const { runId, entries } = JSON.parse(readFileSync(join(fixtures, version, `${kind}.json`), "utf8"));
    const root = scratch();
    unpack(root, entries);
    const place = { cwd: join(root, "project"), env: { PATH: process.env.PATH, HOME: join(root, "home") } };
    return withProvider(place, { hasQuota: true }, (tools) =>
      work({
        ...tools,
        runId,
        finish: () => scenarios[kind].finish(tools, runId),
        read: (path) => readFileSync(join(place.cwd, path), "utf8"),
        calls: () => tools.provider.requests.map(({ model, turn }) => `${model} ${turn}`),
      }),
    );
  }

  test.each(["goal", "flow"])("a %s goes on with its rework, and can be undone", (kind) =>
    restored(kind, async ({ vera, runId, finish, read, calls }) => {
      expect(await vera("runs")).toMatchObject([{ runId, status: "paused", reason: "quota" }]);
      expect(await finish()).toMatchObject({ status: "completed", verifiedBy: "checks" });
      expect([read("answer.txt"), read("effects.log")]).toEqual(["right\n", "agent\n"]);
      expect(calls().filter((call) => call !== "challenger 0")).toEqual(["worker 3", "worker 4"]);
      expect(read(".flow/challenger/lessons/fix.md")).toContain("Found in 1 run,");
      await vera("undo", runId);
      expect(read("answer.txt")).toBe("");
    }),
  );

  test.each([
    ["yaml", "That is a start."],
    ["typescript", "That is a start. 35000"],
  ])("a %s workflow goes on from its approval", (kind, output) =>
    restored(kind, async ({ vera, runId, finish, read, calls }) => {
      expect(await vera("show", runId)).toMatchObject({ status: "waiting", waits: [{ summary: "Ship it?" }] });
      expect(await finish()).toMatchObject({ status: "completed", output });
      expect([read("effects.log"), calls()]).toEqual(["before\nagent\nafter\n", []]);
    }),
  );

  test("a session goes on with its history", () =>
    restored("session", async ({ runId, finish, read, calls }) => {
      expect(await finish()).toMatchObject({ runId, outcome: "completed", reply: "It is right now." });
      expect([read("answer.txt"), read("effects.log")]).toEqual(["right\n", "agent\n"]);
      expect(calls()).toEqual(["worker 3", "worker 4"]);
    }));
});
