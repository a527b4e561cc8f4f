import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chimeras, done, workflowFiles } from "../support/chimera.ts";
import { apiKey, cli } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const linesOf = (text) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const gated = { main: { gate: { type: "approval", message: "Ship $(touch owned)?", next: "end" }, end: done } };

test("--events prints the journal's records and nothing else, live and afterwards", async () => {
  const c = await cli();
  const live = linesOf((await c.run("--events")).stdout);
  const { runId } = live[0];
  expect(live).toEqual(linesOf(c.read(`.chimera/runs/${runId}/journal.jsonl`)).map(({ crc: _, ...record }) => record));
  const shown = linesOf((await c.vera("show", runId, "--events", "--json")).stdout);
  expect(shown).toEqual([...live, expect.objectContaining({ runId, status: "completed" })]);
  expect((await c.vera("runs", "--events")).code).toBe(2);
});

test("notify runs when a run waits and when it ends, with the run as data and no key", async () => {
  const log = join(scratch(), "log");
  const notify = `{ echo "$VERA_STATUS: $VERA_MESSAGE $MOCK_KEY"; cat; } >> ${log}; exit 3`;
  const c = await cli({}, { cwd: scratch(workflowFiles(gated)), config: { notify } });
  const parked = await c.vera("workflow", "run", "main");
  expect([parked.code, parked.stderr]).toEqual([3, expect.stringContaining("The notify command exited with 3.")]);
  expect((await c.vera("approve", (await c.latest()).runId)).code).toBe(0);
  const [waiting, summary, completed] = readFileSync(log, "utf8").split("\n");
  expect([waiting, JSON.parse(summary).status, completed]).toEqual([
    "waiting: Ship $(touch owned)? ",
    "waiting",
    "completed:  ",
  ]);
  expect(readFileSync(log, "utf8")).not.toContain(apiKey);
});

test("notify tells of a question that a live run has open, and of none that is answered at once", async () => {
  const config = { notify: 'echo "$VERA_STATUS" >> told' };
  const quick = chimeras(gated, undefined, { config, onApproval: () => true });
  const onApproval = () =>
    expect
      .poll(() => slow.read("told"), { timeout: 20_000 })
      .toBe("waiting\n")
      .then(() => true);
  const slow = chimeras(gated, undefined, { config, onApproval });
  await Promise.all([quick.run(), slow.run()]);
  expect([quick.read("told"), slow.read("told")]).toEqual(["completed\n", "waiting\ncompleted\n"]);
});

test.each([
  [20_000, false],
  [20_001, true],
])("a question about rewriting %i lines says whether it is cut short", async (lines, cutShort) => {
  const c = await cli(
    {},
    { cwd: scratch({ "answer.txt": Array.from({ length: lines }, (_, n) => `${n}\n`).join("") }) },
  );
  const { code, stdout } = await c.start([...c.runArgs, "--posture", "ask"]).done;
  expect([code, stdout.includes("A yes also covers what is left out")]).toEqual([3, cutShort]);
});
