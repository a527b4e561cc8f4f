import { randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { ask, cel, chimeras, done, shell } from "../support/chimera.ts";
import { processesWith } from "../support/cli.ts";
import { fakeClock } from "../support/clock.ts";
import { bash, call, check, files, honestScript } from "../support/goal.ts";
import { writeFiles } from "../support/scratch.ts";

const giving = (expression) => ({ type: "done", output: cel(expression) });
const pricey = { prices: { "scripted/model": { input: 1000, output: 0 } } };

describe("a check", () => {
  test("passes a megabyte from one command to the next, byte for byte, and never as code", async () => {
    const nasty = `'; touch owned; ${cel("1 + 1")} $(touch owned) \`touch owned\`\n\u00e9\r\n`;
    const w = chimeras({
      main: {
        inputs: { text: { type: "string" } },
        steps: {
          make: shell('printf %s "$TEXT"; seq 200000', { env: { TEXT: cel("inputs.text") }, next: "keep" }),
          keep: shell("cat > kept", { stdin: cel("steps.make.stdout"), next: "end" }),
          end: done,
        },
      },
    });
    expect(await w.run({ text: nasty })).toMatchObject({ status: "completed", output: null });
    const numbers = Array.from({ length: 200_000 }, (_, at) => `${at + 1}\n`).join("");
    expect(w.read("kept") === nasty + numbers).toBe(true);
    expect(w.read("owned")).toBe("");
  });

  test("never hands on a part of an output that was too long to keep", async () => {
    const w = chimeras({
      main: {
        make: shell("seq 1500000", { next: "tail" }),
        tail: shell("tail -1 > last", { stdin: cel("steps.make.log"), next: "keep" }),
        keep: shell("cat > kept", { stdin: cel("steps.make.stdout"), on: { success: "end", failure: "end" } }),
        end: done,
      },
    });
    expect(await w.run()).toMatchObject({ status: "failed", message: expect.stringContaining("more than 8 MB") });
    expect([w.read("last"), w.read("kept")]).toEqual(["1500000\n", ""]);
  });

  test("of several lines fails if any of them does", async () => {
    const w = chimeras({ main: { both: shell("false\necho fine", { next: "end" }), end: done } });
    expect((await w.run()).status).toBe("failed");
  });

  test("can be watched while it runs", async () => {
    const wait = shell("echo begun; until test -e go; do sleep 0.02; done", { next: "end" });
    const w = chimeras({ main: { wait, end: done } });
    const running = w.run();
    await expect
      .poll(() => w.read(`.chimera/runs/${w.events[0]?.runId}/steps/wait.1/stdout.log`), { timeout: 20_000 })
      .toBe("begun\n");
    writeFiles(w.cwd, { go: "" });
    expect((await running).status).toBe("completed");
  });

  test("that times out is a failure to route", async () => {
    const w = chimeras({
      main: {
        slow: shell("sleep 30", { timeout: "50ms", on: { success: "no", failure: "end" } }),
        no: { type: "fail" },
        end: giving("[steps.slow.timedOut ? steps.slow.error : '']"),
      },
    });
    expect((await w.run()).output).toEqual(["`sleep 30` did not end within 50ms."]);
  });

  test("is retried with a pause that doubles", async () => {
    const clock = fakeClock();
    const flaky = shell("echo x >> tries; test $(wc -l < tries) = 4", { retries: 5, backoff: "2s", next: "end" });
    const w = chimeras({ main: { flaky, end: giving("steps.flaky.visits") } }, undefined, { clock });
    expect(await w.run()).toMatchObject({ status: "completed", output: 1 });
    expect(clock.slept).toEqual([2000, 4000, 8000]);
  });
});

describe("an agent step", () => {
  const routed = (more) => ({
    main: {
      work: ask("Go.", { on: { success: "no", failure: "end" }, ...more }),
      no: { type: "fail" },
      end: giving("steps.work.error"),
    },
  });

  test.each([
    ["a provider's refusal", { fault: "bad_key" }, /key/i],
    ["a blocked agent", call("report_blocked", { reason: "No such file." }), /^No such file\.$/],
    ["a model that hangs", { fault: "hang" }, /did not end within 80ms/],
  ])("fails on %s, and that is routed", async (_, reply, error) => {
    const w = chimeras(routed(reply.fault === "hang" ? { timeout: "80ms" } : {}), () => reply);
    expect(await w.run()).toMatchObject({ status: "completed", output: expect.stringMatching(error) });
  });

  test("ends its command when it times out, before the next step begins", async () => {
    const marker = randomUUID();
    let left = ["not looked at"];
    const w = chimeras(
      {
        main: {
          work: ask("Go.", { timeout: "500ms", on: { success: "end", failure: "after" } }),
          after: ask("Look.", { next: "end" }),
          end: done,
        },
      },
      {
        work: () => bash(`sleep 30 # ${marker}\ntrue`),
        after: () => {
          left = processesWith(marker);
          return "Seen.";
        },
      },
    );
    expect((await w.run()).status).toBe("completed");
    expect(left).toEqual([]);
  });

  test("cannot widen the run's posture", async () => {
    const script = byTurn([call("write", { path: "a", content: "x" }), ({ lastText }) => lastText]);
    const w = chimeras(
      { main: { work: ask("Go.", { posture: "full_access", next: "end" }), end: giving("steps.work.text") } },
      script,
      { posture: "readonly" },
    );
    expect((await w.run()).output).toMatch(/^Refused/);
    expect(w.read("a")).toBe("");
  });

  test("with an unknown model stops the run before anything is spent", async () => {
    const w = chimeras({
      main: { a: ask("Go.", { next: "b" }), b: ask("Go.", { model: "nobody", next: "end" }), end: done },
    });
    await expect(w.run()).rejects.toThrow(/main\.yaml:\d+: There is no model named "nobody"/);
    expect([w.model.requests, await w.runs.list()]).toEqual([[], []]);
  });
});

describe("a parallel step", () => {
  test("with failFast stops its other branches, takes back their questions and frees their budget", async () => {
    const marker = randomUUID();
    const branches = {
      slow: shell(`touch began; sleep 30 # ${marker}\ntrue`),
      thinking: ask("Think."),
      gate: { type: "approval", message: "Go on?" },
      bad: shell("until test -e began; do sleep 0.02; done; exit 3"),
      never: shell("touch never"),
    };
    const w = chimeras(
      {
        main: {
          fan: { type: "parallel", failFast: true, branches, on: { success: "end", failure: "after" } },
          after: ask("Look.", { next: "end" }),
          end: giving("[steps.fan.error, steps.fan.branches.never.error, steps.after.text]"),
        },
      },
      { thinking: () => ({ fault: "hang" }), after: () => `${processesWith(marker).length} left` },
    );
    // The second call fits only with a shorter reply, so it would wait for good on a reservation that was never settled.
    const run = await w.run({}, { budget: { tokens: 50_000 } });
    expect(run).toMatchObject({ status: "completed", waits: [] });
    expect(run.output).toEqual([expect.stringMatching(/^bad: .* exited with 3\.$/), "It was stopped.", "0 left"]);
    expect(w.ended()).toEqual(
      expect.arrayContaining(["fan.1/slow:stopped", "fan.1/gate:stopped", "fan.1/thinking:stopped"]),
    );
    expect(w.ended().join()).not.toContain("never");
  });

  test("keeps the list's order, and its bound on how many run at once", async () => {
    let [running, most] = [0, 0];
    const script = async ({ lastText }) => {
      most = Math.max(most, ++running);
      await new Promise((resolve) => setTimeout(resolve, 40 - 4 * Number(lastText)));
      running--;
      return `${lastText}!`;
    };
    const fan = {
      type: "parallel",
      each: "[1, 2, 3, 4, 5, 6, 7]",
      concurrency: 3,
      branch: ask(cel("item")),
      next: "end",
    };
    const w = chimeras({ main: { fan, end: giving("steps.fan.results.map(r, r.text)") } }, script);
    expect((await w.run()).output).toEqual(["1!", "2!", "3!", "4!", "5!", "6!", "7!"]);
    expect(most).toBe(3);
  });

  test.each([
    ["all", "[]", "completed"],
    ["any", "[]", "failed"],
    ["all", "[0, 1]", "failed"],
    ["any", "[1, 0]", "completed"],
    ["any", "[1, 2]", "failed"],
  ])("that requires %s of the exit codes %s is %s", async (require, each, status) => {
    const fan = {
      type: "parallel",
      require,
      each,
      branch: shell("exit $CODE", { env: { CODE: cel("item") } }),
      next: "end",
    };
    expect((await chimeras({ main: { fan, end: done } }).run()).status).toBe(status);
  });

  test("that requires any has succeeded if one branch did before its time-out", async () => {
    const branches = { quick: ask("Go."), slow: shell("sleep 30") };
    const fan = { type: "parallel", require: "any", timeout: "1s", branches, next: "end" };
    expect((await chimeras({ main: { fan, end: done } }).run()).status).toBe("completed");
  });

  test("lets its other branches finish while one waits for a person", async () => {
    const branches = { gate: { type: "approval", message: "Go on?" }, work: shell("sleep 0.1; echo ran >> log") };
    const w = chimeras({ main: { fan: { type: "parallel", branches, timeout: "1m", next: "end" }, end: done } });
    const parked = await w.run();
    expect([parked.status, w.read("log")]).toEqual(["waiting", "ran\n"]);
    await w.runs.answer(parked.runId, { approved: true });
    expect([(await w.resume(parked)).status, w.read("log")]).toEqual(["completed", "ran\n"]);
  });
});

test("an expression that goes wrong fails the run, whatever on.failure says", async () => {
  const probe = shell("true", {
    env: { X: cel("fromJson('{}').gone") },
    retries: 3,
    on: { success: "no", failure: "end" },
  });
  const w = chimeras({ main: { probe, no: { type: "fail" }, end: done } });
  expect(await w.run()).toMatchObject({
    status: "failed",
    resumable: false,
    message: expect.stringMatching(/gone.*main\.yaml:3/s),
  });
  expect(w.ended()).toEqual(["probe.1:failed"]);
});

test("a goal step completes only as the harness does, and is not run again when a later step is retried", async () => {
  const w = chimeras(
    {
      main: {
        fix: { type: "goal", goal: "Make answer.txt right", checks: [check], next: "later" },
        later: shell("test -e once || { touch once; false; }", { next: "end" }),
        end: giving("[steps.fix.verifiedBy] + steps.fix.changes"),
      },
    },
    honestScript(),
    { files },
  );
  const failed = await w.run();
  const calls = w.model.requests.length;
  expect(await w.resume(failed)).toMatchObject({ status: "completed", output: ["checks", "answer.txt"] });
  expect(w.model.requests).toHaveLength(calls);
});

describe("limits", () => {
  const loop = (limits) => ({
    limits,
    steps: {
      work: ask("Go.", { maxVisits: 50, next: "again" }),
      again: {
        type: "decision",
        maxVisits: 50,
        decide: [{ when: "steps.work.visits < 40", next: "work" }, { next: "end" }],
      },
      end: done,
    },
  });

  test("of the workflow pause the run until a person raises them", async () => {
    const w = chimeras({ main: loop({ usd: 5 }) }, undefined, { config: pricey, budget: { usd: 1000 } });
    const paused = await w.run();
    expect(paused).toMatchObject({ status: "paused", reason: "budget" });
    expect(paused.usage.usd).toBeLessThanOrEqual(5);
    expect((await w.resume(paused)).usage).toEqual(paused.usage);
    expect((await w.resume(paused, { budget: { usd: 500 } })).status).toBe("completed");
  });

  test("of the workflow cannot raise the budget", async () => {
    const run = await chimeras({ main: loop({ usd: 900 }) }, undefined, { config: pricey }).run();
    expect(run).toMatchObject({ status: "paused", message: expect.stringContaining("$10 ") });
  });

  test("of a called workflow fail its step", async () => {
    const main = {
      inner: { type: "workflow", workflow: "loop", on: { success: "no", failure: "end" } },
      no: { type: "fail" },
      end: giving("steps.inner.error"),
    };
    const run = await chimeras({ main, loop: loop({ usd: 5 }) }, undefined, { config: pricey }).run();
    expect(run.output).toContain('$5 of the workflow "loop"');
    expect(run.usage.usd).toBeLessThanOrEqual(5);
  });
});
