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

  test.each([
    call("write", { path: ".env", content: "MODE=new\n" }),
    call("edit", { path: ".env", edits: [{ old: "MODE=old", new: "MODE=new" }] }),
  ])("of a change to a secret file store none of its old text", async (change) => {
    const onApproval = vi.fn(() => true);
    const w = world(
      { worker: byTurn([change, write("right\n"), "Done."]) },
      { cwd: scratch({ ...files, ".env": "TOKEN=hunter2\nMODE=old\n" }), onApproval },
    );
    const { runId } = await w.run();
    expect([w.read(".env"), onApproval.mock.calls[0][0].detail]).toEqual(
      Array(2).fill(expect.stringContaining("MODE=new")),
    );
    expect(w.read(`.chimera/runs/${runId}/journal.jsonl`)).not.toContain("hunter2");
  });

  test("that are rejected stay so under permissions that would not have asked", async () => {
    const w = world({ worker: byTurn([write("x", "unwanted"), call("report_blocked", { reason: "Refused." })]) });
    const { runId } = await w.run({ budget: { tokens: 1 } });
    await w.runtime({ posture: "ask" }).resume(runId, { budget: { tokens: 1e6 } });
    expect((await w.resume({ runId })).status).toBe("waiting");
    await w.runs.answer(runId, { approved: false });
    expect((await w.runtime({ posture: "auto" }).resume(runId)).reason).toBe("blocked");
    expect(existsSync(join(w.cwd, "unwanted"))).toBe(false);
  });

  test("that end a live run do not leave it to be resumed by whoever answered", async () => {
    const answers = [];
    const onApproval = ({ runId }) => new Promise(() => answers.push(w.runs.answer(runId, { approved: false })));
    const w = world({}, { onApproval });
    expect((await w.run({ reviewPlan: true })).reason).toBe("rejected");
    expect((await answers[0]).parked).toBe(false);
  });

  test("of an untrusted project's check are asked again on a retry", async () => {
    const answers = [false, true, true];
    const w = world({}, { checks: undefined, posture: "ask", onApproval: () => answers.shift() });
    writeFiles(w.cwd, { ".vera/config.json": '{ "checks": ["grep right answer.txt"] }' });
    const failed = await w.run();
    expect([failed.reason, (await w.resume(failed)).status]).toEqual(["rejected", "completed"]);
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
      warnings: [expect.stringMatching(/posture and allow. Start a new run/)],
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

  test("takes the config's budget of today, unless one was chosen for the run", async () => {
    const w = world(riskyWorker(), withOld());
    setConfig(w, { budget: { tokens: 1e6 } });
    const { runId } = await w.run();
    setConfig(w, { budget: { tokens: 100 } });
    expect((await w.runtime({ onApproval: () => true }).resume(runId)).reason).toBe("budget");
    expect((await w.resume({ runId }, { budget: { tokens: 1e6 } })).status).toBe("completed");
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

  test("says that another run is at work in the same folder", async () => {
    const other = world({ worker: () => "Nothing." });
    const w = world({
      planner: async () => (await other.runtime({ cwd: w.cwd, checks: [] }).run("Look")) && plan(step()),
    });
    const { runId } = await w.run();
    expect(other.events[0].warnings).toEqual([expect.stringContaining(runId)]);
  });

  test("is not begun with an option that does not exist", async () => {
    expect(() => world().runtime({ postur: "readonly" })).toThrow(/no option "postur"/);
    await expect(world().run({ check: ["true"] })).rejects.toThrow(/no option "check"/);
  });

  test.each([() => JSON.parse("{"), async () => JSON.parse("{")])(
    "is not harmed by a listener that throws (%#)",
    async (onEvent) => {
      const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
      const w = world({}, { onEvent });
      expect((await w.run()).status).toBe("completed");
      expect(warn).toHaveBeenCalledOnce();
      warn.mockRestore();
    },
  );

  test.each([
    ["an empty goal", " ", {}],
    ["an endless goal", "x".repeat(200_001), {}],
    ["an unknown posture", goal, { posture: "yolo" }],
    ["a negative budget", goal, { budget: { tokens: -1 } }],
    ["a dollar limit with no price", goal, { budget: { usd: 1 } }],
    ["an empty check", goal, { checks: [""] }],
    ["checks that are no list", goal, { checks: "false" }],
  ])("is not begun for %s", async (_what, text, options) => {
    const w = world({}, options);
    await expect(w.runtime().run(text)).rejects.toMatchObject({ name: "UsageError" });
    expect(existsSync(join(w.cwd, ".chimera"))).toBe(false);
  });
});
