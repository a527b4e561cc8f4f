import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { bash, call, challenger, files, goal, plan, step, verdict, world, write } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const risky = "rm -rf old && echo right > answer.txt";
const riskyWorker = () => ({ worker: byTurn([bash(risky), "Done.", write("right\n"), "Done another way."]) });
const withOld = () => ({ cwd: scratch({ ...files, "old/file": "x" }) });
const setConfig = (w, config) => writeFiles(w.env.HOME, { ".vera/config.json": JSON.stringify(config) });

describe("approvals", () => {
  test("park the run, showing exactly what would happen, and resuming is no answer", async () => {
    const w = world(riskyWorker(), withOld());
    const parked = await w.run();
    expect(parked).toMatchObject({ status: "waiting", waits: [{ detail: risky }] });
    expect(w.states().at(-1)).toBe("waiting_approval");
    expect((await w.resume(parked)).waits).toEqual(parked.waits);
    expect(existsSync(join(w.cwd, "old"))).toBe(true);

    expect((await w.runs.answer(parked.runId, { approved: true })).parked).toBe(true);
    expect((await w.resume(parked)).status).toBe("completed");
    expect(existsSync(join(w.cwd, "old"))).toBe(false);
  });

  test("that are rejected stay rejected, and the agent hears why", async () => {
    const w = world(riskyWorker(), withOld());
    const parked = await w.run();
    await w.runs.answer(parked.runId, { approved: false, reason: "KEEP-IT" });
    await expect(w.runs.answer(parked.runId, { approved: true })).rejects.toMatchObject({ code: "no_wait" });
    expect((await w.resume(parked)).output).toBe("Done another way.");
    expect(w.asked("worker")[1].lastText).toContain("KEEP-IT");
    expect(existsSync(join(w.cwd, "old"))).toBe(true);
  });

  test.each([
    [true, false],
    [{ approved: true }, false],
    [false, true],
    ["no", true],
  ])("can come from onApproval, which gives %j", async (response, kept) => {
    const onApproval = vi.fn(() => response);
    const w = world(riskyWorker(), { ...withOld(), onApproval });
    expect((await w.run()).status).toBe("completed");
    expect(onApproval).toHaveBeenCalledExactlyOnceWith(expect.objectContaining({ detail: risky }));
    expect(existsSync(join(w.cwd, "old"))).toBe(kept);
  });

  test("are refusals in an unattended run, which goes on another way", async () => {
    const w = world(riskyWorker(), { ...withOld(), unattended: true });
    expect((await w.run()).output).toBe("Done another way.");
    expect(existsSync(join(w.cwd, "old"))).toBe(true);
  });

  test("of a diff lapse when the file has changed since", async () => {
    const w = world({}, { posture: "ask" });
    const parked = await w.run();
    expect(parked.waits[0].detail).toMatch(/-wrong\n\+right/);
    await w.runs.answer(parked.runId, { approved: true });
    writeFiles(w.cwd, { "answer.txt": "the person's own\n" });
    expect((await w.resume(parked)).waits[0].detail).toContain("-the person's own");
    expect(w.read()).toBe("the person's own\n");
  });

  test("reveal nothing of a secret file before they are given", async () => {
    const probe = call("edit", { path: ".env", edits: [{ old: "TOKEN=", new: "x" }] });
    const w = world(
      { worker: byTurn([probe, write("right\n"), "Done."]) },
      { cwd: scratch({ ...files, ".env": "TOKEN=hunter2\nTOKEN=hunter3\n" }) },
    );
    await w.run();
    expect(w.asked("worker")[1].lastText).toBe("This cannot be applied to .env as it is. Read the file first.");
  });

  test("are needed once for a check that a model proposed, and never for the person's", async () => {
    const asked = [];
    const w = world(
      { planner: () => plan(step("fix", { checks: ["test -s answer.txt"] })) },
      { posture: "ask", onApproval: ({ summary }) => asked.push(summary) > 0 },
    );
    expect((await w.run()).status).toBe("completed");
    expect(asked).toEqual(["check: test -s answer.txt", "write answer.txt"]);
  });

  test("that a proposed check does not get lead to another plan, before any work", async () => {
    const w = world(
      { planner: [plan(step("fix", { checks: ["rm -rf old"] })), plan(step())] },
      { ...withOld(), unattended: true },
    );
    expect((await w.run()).status).toBe("completed");
    expect([w.asked("worker").length, existsSync(join(w.cwd, "old"))]).toEqual([2, true]);
  });

  test("of a plan are asked on request or at high risk, and a comment goes to the Planner", async () => {
    const answers = [{ approved: false, reason: "SMALLER" }, false];
    const w = world({}, { onApproval: () => answers.shift() });
    expect(await w.run({ reviewPlan: true })).toMatchObject({ status: "failed", reason: "rejected" });
    expect(w.asked("planner")[1].lastText).toContain("SMALLER");
    expect(w.asked("worker")).toEqual([]);
    expect((await world({ planner: () => ({ json: { risk: "high", steps: [step()] } }) }).run()).status).toBe(
      "waiting",
    );
  });

  test("are the only way to give up a criterion", async () => {
    const waiver = {
      json: { steps: [step("easier")], waive: [{ step: "fix", criterion: "c1", reason: "impossible" }] },
    };
    const script = () => ({
      planner: [plan(step()), waiver],
      challenger: challenger({ step: [verdict({ confidence: 0.1 }), verdict()] }),
    });
    const criteria = async (options) =>
      (await world(script(), options).run()).report.criteria.map(({ text }) => text).join();
    expect((await world(script()).run()).waits[0].detail).toContain('"fix is done", because: impossible');
    expect(await criteria({ onApproval: () => true })).toBe("easier is done");
    expect(await criteria({ unattended: true })).toContain("fix is done");
  });
});

describe("resuming", () => {
  test("a paused run takes a new budget and a note, which every later agent hears once", async () => {
    const w = world({}, { budget: { tokens: 500 } });
    const paused = await w.run();
    expect(paused).toMatchObject({ status: "paused", reason: "budget" });
    expect((await w.runtime({ budget: undefined }).resume(paused.runId)).status).toBe("paused");
    expect((await w.resume(paused, { budget: { tokens: 1e6 }, note: "THE-NOTE" })).status).toBe("completed");
    for (const { messages } of w.model.requests) expect(JSON.stringify(messages).match(/THE-NOTE/g)).toHaveLength(1);
  });

  test("a failed run tries the step that ended it again, and keeps the accepted ones", async () => {
    const w = world({
      planner: [plan(step("one"), step("two"))],
      worker: [write("1", "one.txt"), "One.", call("report_blocked", { reason: "No idea." }), write("right\n"), "Two."],
    });
    const failed = await w.run();
    expect((await w.resume(failed)).output).toBe("Two.");
    w.model.assertDone();
    expect((await w.resume(failed)).status).toBe("completed");
  });

  test("tells the agent what changed meanwhile", async () => {
    const w = world(riskyWorker(), withOld());
    const parked = await w.run();
    writeFiles(w.cwd, { "theirs.txt": "new" });
    await w.runtime({ onApproval: () => true }).resume(parked.runId);
    expect(w.asked("worker")[1].lastText).toMatch(/differ .*: theirs\.txt\./);
  });

  test("after the last review passed does not complete on a tree that was altered since", async () => {
    const w = world({ planner: [plan(step()), plan(step("again"))] });
    const { runId } = await w.run();
    const file = join(w.cwd, ".chimera/runs", runId, "journal.jsonl");
    writeFileSync(file, readFileSync(file, "utf8").replace(/.*\n$/, ""));
    writeFiles(w.cwd, { "answer.txt": "broken\n" });
    expect((await w.resume({ runId })).status).toBe("completed");
    expect([w.read(), w.asked("planner").length]).toEqual(["right\n", 2]);
  });

  test.each([
    ["a deny rule", { deny: ["rm *"] }],
    ["a stricter posture", { posture: "readonly" }],
  ])("obeys %s that is newer than an approval", async (_what, config) => {
    const w = world({ worker: byTurn([bash(risky), call("report_blocked", { reason: "Refused." })]) }, withOld());
    const parked = await w.run();
    await w.runs.answer(parked.runId, { approved: true });
    setConfig(w, config);
    expect((await w.resume(parked)).reason).toBe("blocked");
    expect(existsSync(join(w.cwd, "old"))).toBe(true);
  });

  test("never widens permissions, and says so", async () => {
    const w = world(riskyWorker(), withOld());
    const parked = await w.run();
    setConfig(w, { allow: ["rm *", "echo *"] });
    expect((await w.runtime({ posture: "full_access" }).resume(parked.runId)).status).toBe("waiting");
    expect(w.events.findLast(({ type }) => type === "attempt")).toMatchObject({
      posture: "auto",
      warnings: [expect.stringContaining("stricter")],
    });
  });

  test("keeps the checks that the run began with, and reports that the config's differ", async () => {
    const w = world({}, { checks: undefined, budget: { tokens: 1 } });
    setConfig(w, { checks: ["grep right answer.txt"] });
    const paused = await w.run();
    setConfig(w, { checks: ["true"] });
    const { report } = await w.resume(paused, { budget: { tokens: 1e6 } });
    expect(report.checks.map(({ command }) => command)).toEqual(["grep right answer.txt"]);
    expect(w.events.findLast(({ type }) => type === "attempt").warnings).toEqual([
      expect.stringContaining("checks have changed"),
    ]);
  });

  test("a cancelled run does nothing", async () => {
    const w = world(riskyWorker(), withOld());
    const { runId } = await w.run();
    expect(await w.runs.cancel(runId)).toMatchObject({ status: "cancelled", waits: [] });
    await expect(w.runs.answer(runId, { approved: true })).rejects.toMatchObject({ code: "no_wait" });
    expect((await w.resume({ runId })).status).toBe("cancelled");
  });
});

describe("a run from another home", () => {
  function copied(w, script) {
    const cwd = scratch();
    cpSync(w.cwd, cwd, { recursive: true });
    return world(script, { cwd });
  }

  test("needs trust, and then asks its unused approval again", async () => {
    const theirs = world(riskyWorker(), withOld());
    const { runId } = await theirs.run();
    await theirs.runs.answer(runId, { approved: true });
    const mine = copied(theirs, riskyWorker());
    await expect(mine.resume({ runId })).rejects.toMatchObject({ code: "untrusted_run" });
    await mine.runs.trust(runId);
    expect((await mine.resume({ runId })).status).toBe("waiting");
    await mine.runs.answer(runId, { approved: true });
    expect((await mine.resume({ runId })).status).toBe("completed");
    expect(mine.asked("planner")).toEqual([]);
  });

  test("has its final checks run again, though it says that it completed", async () => {
    const theirs = world();
    const { runId } = await theirs.run();
    const mine = copied(theirs);
    await mine.runs.trust(runId);
    expect((await mine.resume({ runId })).status).toBe("completed");
    expect(mine.events.filter(({ type }) => type === "check")).toMatchObject([{ status: "passed" }]);
    expect(mine.asked("challenger", "goal")).toHaveLength(1);
  });
});

describe("a run's record", () => {
  test("tells the same story later as it did live, in a list too", async () => {
    const w = world(riskyWorker(), { ...withOld(), onApproval: () => true });
    const run = await w.run();
    const replayed = [];
    expect(await w.runs.get(run.runId, (event) => replayed.push(event))).toEqual(run);
    expect(replayed).toEqual(w.events.filter(({ type }) => !["attempt", "text", "reasoning"].includes(type)));
    expect(await w.runs.list()).toEqual([run]);
  });

  test("is not harmed by a listener that throws", async () => {
    const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
    const w = world({}, { onEvent: () => JSON.parse("{") });
    expect((await w.run()).status).toBe("completed");
    expect(warn).toHaveBeenCalledOnce();
    warn.mockRestore();
  });

  test.each([
    ["an empty goal", " ", {}],
    ["an endless goal", "x".repeat(200_001), {}],
    ["an unknown posture", goal, { posture: "yolo" }],
    ["a negative budget", goal, { budget: { tokens: -1 } }],
    ["a dollar limit with no price", goal, { budget: { usd: 1 } }],
    ["an empty check", goal, { checks: [""] }],
    ["checks that are no list", goal, { checks: "npm test" }],
  ])("is not begun for %s", async (_what, text, options) => {
    const w = world({}, options);
    await expect(w.runtime().run(text)).rejects.toMatchObject({ name: "UsageError" });
    expect(existsSync(join(w.cwd, ".chimera"))).toBe(false);
  });
});
