import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { ask, cel, chimeras, done, shell, workflowFiles } from "../support/chimera.ts";
import { bash, check, files, honestScript } from "../support/goal.ts";
import { git, scratch, writeFiles } from "../support/scratch.ts";

const logs = (name, more) => shell(`echo ${name} >> log`, more);
const needs = (file, more) => shell(`echo ${file} >> log; test -e ${file}`, more);

test("resuming a failed run tries only what failed, however deep it lies", async () => {
  const w = chimeras({
    main: {
      first: logs("first", { next: "fan" }),
      fan: {
        type: "parallel",
        concurrency: 1,
        branches: { fine: logs("fine"), inner: { type: "workflow", workflow: "inner" } },
        next: "end",
      },
      end: { type: "done", output: cel("steps.fan.branches.inner.output") },
    },
    inner: {
      before: logs("before", { next: "gate" }),
      gate: needs("key", { next: "end" }),
      end: { type: "done", output: 7 },
    },
  });
  const failed = await w.run();
  expect(failed).toMatchObject({
    status: "failed",
    resumable: true,
    message: expect.stringMatching(/^fan: inner: gate: /),
  });
  expect((await w.resume(failed)).status).toBe("failed");
  writeFiles(w.cwd, { key: "" });
  expect(await w.resume(failed)).toMatchObject({ status: "completed", output: 7 });
  expect(await w.resume(failed)).toMatchObject({ status: "completed", output: 7 });
  expect(w.read("log")).toBe("first\nfine\nbefore\nkey\nkey\nkey\n");
});

test("after a fail step, the task that led there is tried again only if it had failed", async () => {
  const w = chimeras({
    main: {
      gate: needs("key", { on: { success: "publish", failure: "no" } }),
      publish: logs("publish", { next: "no" }),
      no: { type: "fail", message: "Not today" },
    },
  });
  const failed = await w.run();
  expect(failed).toMatchObject({ status: "failed", message: "Not today", resumable: true });
  writeFiles(w.cwd, { key: "" });
  expect(await w.resume(failed)).toMatchObject({ status: "failed", resumable: false });
  expect(await w.resume(failed)).toMatchObject({ status: "failed", message: "Not today" });
  expect(w.read("log")).toBe("key\nkey\npublish\n");
});

test("a loop limit fails the run, and a resume gives the allowance afresh", async () => {
  const w = chimeras({
    main: {
      count: shell("echo x >> log; test $(wc -l < log) = 5", {
        maxVisits: 3,
        on: { success: "end", failure: "count" },
      }),
      end: done,
    },
  });
  const failed = await w.run();
  expect([failed.status, failed.reason, w.read("log")]).toEqual(["failed", "limit", "x\nx\nx\n"]);
  expect((await w.resume(failed)).status).toBe("completed");
});

test("a rejection is a failure that no retry overrules, and a resume asks again", async () => {
  const answers = [{ approved: false, reason: "Too soon" }, true];
  const fan = { type: "parallel", retries: 3, branches: { gate: { type: "approval", message: "Ship?" } }, next: "end" };
  const w = chimeras({ main: { fan, end: done } }, undefined, { onApproval: () => answers.shift() });
  const failed = await w.run();
  expect(failed).toMatchObject({ status: "failed", reason: "rejected", message: expect.stringContaining("Too soon") });
  expect((await w.resume(failed)).status).toBe("completed");
});

test("a run keeps the definition that it began with, and says so", async () => {
  const main = (output) => ({ main: { gate: needs("key", { next: "end" }), end: { type: "done", output } } });
  const w = chimeras(main("old"));
  const failed = await w.run();
  writeFiles(w.cwd, { key: "", ...workflowFiles(main("new")) });
  expect((await w.resume(failed)).output).toBe("old");
  expect(w.events.findLast(({ type }) => type === "attempt").warnings).toEqual([
    expect.stringContaining("have changed"),
  ]);
});

test("a run's folder reads well, stays out of git, and goes on inside an agent step in another checkout", async () => {
  const stop = new AbortController();
  const second = () => {
    if (stop.signal.aborted) return "All done.";
    stop.abort();
    return { fault: "hang" };
  };
  const w = chimeras(
    {
      main: {
        inputs: { task: { type: "string" } },
        steps: {
          work: ask(cel("inputs.task"), { next: "test" }),
          test: shell("echo out; echo err >&2", { next: "end" }),
          end: { type: "done", output: cel("steps.work.text") },
        },
      },
    },
    byTurn([bash("echo once >> log; echo hello"), second]),
  );
  git(w.cwd, "init", "-q");
  const { runId, status } = await w.run({ task: "Say hello." }, { signal: stop.signal });
  expect(status).toBe("interrupted");
  expect(git(w.cwd, "status", "--short")).toBe("?? .pi/\n?? log\n");

  const folder = `.chimera/runs/${runId}`;
  const other = scratch();
  git(other, "init", "-q");
  cpSync(join(w.cwd, folder), join(other, folder), { recursive: true });
  expect(await w.runtime({ cwd: other }).resume(runId)).toMatchObject({ status: "completed", output: "All done." });
  expect([readdirSync(other).sort(), git(other, "status", "--short")]).toEqual([[".chimera", ".git"], ""]);
  expect(w.model.requests.map(({ turn }) => turn)).toEqual([0, 1, 1]);

  cpSync(join(other, folder), join(w.cwd, folder), { recursive: true });
  const read = (file) => w.read(`${folder}/${file}`);
  expect(read("workflow.yaml")).toBe(w.read(".pi/chimeras/main.yaml"));
  expect(JSON.parse(read("inputs.json"))).toEqual({ task: "Say hello." });
  expect(["prompt.md", "output.md"].map((file) => read(`steps/work.1/${file}`))).toEqual(["Say hello.", "All done."]);
  expect(read("steps/work.1/agent.log")).toMatch(/Say hello\..*=== bash echo once.*\nhello\n.*All done\./s);
  expect(["stdout.log", "stderr.log"].map((file) => read(`steps/test.1/${file}`))).toEqual(["out\n", "err\n"]);
});

test("a check that was cut off runs again only if a person says so, or it is repeatable", async () => {
  for (const repeatable of [false, true]) {
    const w = chimeras({
      main: { slow: shell("test -e log || { echo x > log; sleep 30; }", { repeatable, next: "end" }), end: done },
    });
    const stop = new AbortController();
    const running = w.run({}, { signal: stop.signal });
    await expect.poll(() => w.read("log")).toBe("x\n");
    stop.abort();
    const resumed = await w.resume(await running);
    expect(resumed).toMatchObject(
      repeatable
        ? { status: "completed" }
        : { status: "waiting", waits: [{ reason: expect.stringContaining("cut off") }] },
    );
  }
});

test("a check that failFast stopped is not run again by a resume, unless a person says so", async () => {
  const branches = {
    deploy: shell("echo deploy >> log; sleep 30"),
    lint: shell("test -e key && sleep 0.1 || { until test -e log; do sleep 0.02; done; false; }"),
  };
  const w = chimeras({ main: { fan: { type: "parallel", failFast: true, branches, next: "end" }, end: done } });
  const failed = await w.run();
  writeFiles(w.cwd, { key: "" });
  expect(await w.resume(failed)).toMatchObject({
    status: "waiting",
    waits: [{ summary: expect.stringMatching(/deploy.*again/) }],
  });
  expect(w.read("log")).toBe("deploy\n");
});

test("a caller's retries start a called workflow afresh, and never overrule a rejection in it", async () => {
  const inner = {
    gate: { type: "approval", message: "Go?", on: { success: "count", failure: "no" } },
    count: logs("count", { next: "enough" }),
    enough: shell("test $(wc -l < log) = 9", { on: { success: "end", failure: "no" } }),
    no: { type: "fail" },
    end: done,
  };
  const fan = {
    type: "parallel",
    retries: 5,
    backoff: "0s",
    branches: { inner: { type: "workflow", workflow: "inner" } },
    next: "end",
  };
  const answers = [true, true, false, true];
  const w = chimeras({ main: { fan, end: done }, inner }, undefined, { onApproval: () => answers.shift() });
  expect(await w.run()).toMatchObject({ status: "failed", reason: "rejected" });
  expect([w.read("log"), answers]).toEqual(["count\ncount\n", [true]]);
});

test("a goal step is reviewed again if the files changed before it could end, and not once it has", async () => {
  const fix = { type: "goal", goal: "Make answer.txt right", checks: [check], next: "gate" };
  const w = chimeras(
    { main: { fix, gate: { type: "approval", message: "Ship?", next: "end" }, end: done } },
    honestScript(),
    { files },
  );
  const { runId } = await w.run();
  const journal = `.chimera/runs/${runId}/journal.jsonl`;
  const lines = w.read(journal).split("\n");
  const last = lines.findLastIndex((line) => line.includes("tree-after-review"));
  writeFiles(w.cwd, { [journal]: `${lines.slice(0, last + 1).join("\n")}\n`, ...files });
  expect([(await w.resume({ runId })).status, w.read("answer.txt")]).toEqual(["waiting", "right\n"]);

  writeFiles(w.cwd, files);
  await w.runs.answer(runId, { approved: true });
  expect([(await w.resume({ runId })).status, w.read("answer.txt")]).toEqual(["completed", "wrong\n"]);
});
