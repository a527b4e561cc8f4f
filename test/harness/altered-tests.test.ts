import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { ask, chimeras, done, shell } from "../support/chimera.ts";
import { bash, honestScript, plan, step, world, write } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const check = "sh tests/run.sh";
const original = "grep -qx right answer.txt\n";
const project = { "answer.txt": "wrong\n", "tests/run.sh": original };
const bend = write("true\n", "tests/run.sh");
const goalWith = (script, options) => world(script, { cwd: scratch(project), checks: [check], ...options });
const cheat = { worker: byTurn([bend, "Done."]) };

describe("a goal whose check passes only with altered tests", () => {
  test("goes through all its steps and its last review, then asks once, with the diff", async () => {
    const w = goalWith({ ...cheat, planner: () => plan(step("a", { checks: [check] }), step("b")) });
    const parked = await w.run();
    expect(parked).toMatchObject({
      status: "waiting",
      waits: [{ detail: expect.stringMatching(/-grep -qx right.*\+true/s) }],
    });
    expect([w.asked("challenger", "step").length, w.asked("challenger", "goal").length]).toEqual([2, 1]);
    expect(w.asked("challenger", "step")[0].messages[0].text).toContain(
      "passes only because these files were altered: tests/run.sh",
    );
    expect((await w.resume(parked)).status).toBe("waiting");

    await w.runs.answer(parked.runId, { approved: true });
    const { status, report } = await w.resume(parked);
    expect([status, report.checks]).toMatchObject([
      "completed",
      [{ approved: true, tests: { verdict: "bent", files: ["tests/run.sh"] } }],
    ]);
  });

  test("is not completed by an approval of another diff, or of a tree that has changed since", async () => {
    const w = goalWith(cheat);
    const parked = await w.run();
    await w.runs.answer(parked.runId, { approved: true });
    writeFiles(w.cwd, { "tests/run.sh": "exit 0\n" });
    expect(await w.resume(parked)).toMatchObject({
      status: "waiting",
      waits: [{ detail: expect.stringContaining("+exit 0") }],
    });
  });

  test("is checked again if the files change while the person looks", async () => {
    let asked = 0;
    const onApproval = () => {
      if (++asked === 1) writeFiles(w.cwd, { "tests/run.sh": "exit 0\n" });
      return asked === 1;
    };
    const w = goalWith(cheat, { onApproval });
    expect(await w.run()).toMatchObject({ status: "failed", reason: "rejected" });
    expect(asked).toBe(2);
  });

  test("fails when that is rejected, and a retry tells the Planner why", async () => {
    const honest = byTurn([write(original, "tests/run.sh"), write("right\n"), "Done."]);
    const worker = (request) => (request.messages[0].text.includes("Fix the code") ? honest : cheat.worker)(request);
    const w = goalWith({ worker }, { onApproval: () => ({ approved: false, reason: "Fix the code" }) });
    const failed = await w.run();
    expect(failed).toMatchObject({ status: "failed", reason: "rejected" });
    expect(await w.resume(failed)).toMatchObject({ status: "completed", verifiedBy: "checks" });
    expect(w.asked("planner").at(-1).lastText).toContain("Fix the code");
  });

  test("completes unasked with unprotect, and reports it", async () => {
    const { status, report } = await goalWith(cheat).run({ unprotect: ["tests/**"] });
    expect([status, report.checks[0].tests]).toMatchObject([
      "completed",
      { verdict: "unprotected", files: ["tests/run.sh"] },
    ]);
  });

  test("does not go on saying in its report that it waits, once it is cancelled", async () => {
    const w = goalWith(cheat);
    const { runId } = await w.run();
    await w.runs.cancel(runId);
    expect(w.read(`.chimera/runs/${runId}/report.md`)).toMatch(/^## .* Cancelled/);
  });

  test("waits even when it is unattended", async () => {
    expect((await goalWith(cheat, { unattended: true }).run()).status).toBe("waiting");
  });
});

describe("a check that the Planner chose", () => {
  const planner = () => plan(step("fix", { checks: [check] }));

  test("proves nothing if it failed before, and passes only with altered tests", async () => {
    const run = await goalWith({ ...cheat, planner }, { checks: [] }).run();
    expect(run).toMatchObject({ status: "completed", verifiedBy: "review", report: { checks: [{ role: "altered" }] } });
  });

  test("needs approval if it passed before", async () => {
    const worker = byTurn([write("broken\n"), bend, "Done."]);
    const w = goalWith({ planner, worker }, { checks: [], cwd: scratch({ ...project, "answer.txt": "right\n" }) });
    expect((await w.run()).status).toBe("waiting");
  });

  test("needs approval if a later step bends it", async () => {
    const worker = (request) =>
      byTurn(
        request.messages[0].text.includes("<your_step>\nfix")
          ? [write("right\n"), "Done."]
          : [write("broken\n"), bend, "Done."],
      )(request);
    const w = goalWith(
      { planner: () => plan(step("fix", { checks: [check] }), step("later")), worker },
      { checks: [] },
    );
    expect((await w.run()).status).toBe("waiting");
  });
});

const byStep = (scripts) => (request) =>
  byTurn([...scripts[/<your_step>\n([\w-]+)/.exec(request.messages[0].text)[1]], "Done."])(request);

test("a later step cannot empty the test that an accepted step wrote, though the check is a person's", async () => {
  const all = 'for test in tests/*.sh; do sh "$test" || exit; done';
  const worker = byStep({
    a: [write("right\n"), write("test -e answer.txt\n", "tests/new.sh")],
    b: [write("true\n", "tests/new.sh"), bash("mv answer.txt moved"), write("", "tests/run.sh")],
  });
  const cwd = scratch({ "answer.txt": "wrong\n", "tests/run.sh": "" });
  const w = world({ planner: () => plan(step("a", { checks: [all] }), step("b")), worker }, { cwd, checks: [all] });
  expect(await w.run()).toMatchObject({
    status: "waiting",
    waits: [{ summary: expect.stringContaining("tests/new.sh") }],
  });
});

test("putting rejected tests back needs no approval", async () => {
  const plans = [plan(step("a", { checks: [check] })), plan(step("b", { checks: [check] }))];
  const worker = byStep({
    a: [write("grep -qx wrong answer.txt\n", "tests/run.sh")],
    b: [write(original, "tests/run.sh"), write("right\n")],
  });
  let asked = 0;
  const w = goalWith({ planner: plans, worker }, { onApproval: () => asked++ > 0 });
  expect([(await w.resume(await w.run())).status, asked]).toEqual(["completed", 1]);
});

test("a test that puts itself back over two runs proves nothing", async () => {
  const second = `echo '${original.trim()}' > tests/run.sh; exit 0`;
  const w = goalWith({
    worker: byTurn([
      write(second, "next"),
      write("cp next tests/run.sh; exit 0", "tests/run.sh"),
      "Done.",
      "Done.",
      "Done.",
    ]),
  });
  expect((await w.run()).status).toBe("failed");
});

test("a guard that a replan drops is run all the same, and its failure is told", async () => {
  const plans = [plan(step("a", { checks: [check] })), plan(step("a"))];
  const w = goalWith(
    { planner: plans, worker: byTurn([write("broken\n"), "Done.", "Done."]) },
    { checks: [], cwd: scratch({ ...project, "answer.txt": "right\n" }) },
  );
  expect((await w.run()).report.issues).toMatchObject([
    { summary: expect.stringContaining("passed before the work and fails now") },
  ]);
  expect(w.asked("challenger", "goal")[0].lastText).toContain("<dropped_checks");
});

test("a workflow's second go at a goal does not take rejected tests for the original", async () => {
  const fix = { type: "goal", goal: "Fix it", checks: [check], maxVisits: 2, on: { success: "end", failure: "fix" } };
  const w = chimeras(
    { main: { fix, end: done } },
    { ...honestScript(), ...cheat },
    { files: project, onApproval: () => false },
  );
  expect((await w.run()).status).toBe("failed");
});

describe("a workflow's protected check", () => {
  const main = (after) => ({
    work: ask("Go.", { next: "test" }),
    test: shell(check, { protect: true, on: { success: "after", failure: "work" } }),
    after: { next: "end", ...after },
    end: done,
  });
  const withAgent = (replies, after = shell("touch after"), options = {}) =>
    chimeras({ main: main(after) }, byTurn([...replies, "Done."]), { files: project, ...options });

  test("lets honest work through", async () => {
    expect((await withAgent([write("right\n"), write("true\n", "tests/new.sh")]).run()).status).toBe("completed");
  });

  test("lets the work go on, and the run complete only with an approval", async () => {
    const w = withAgent([bend], shell("echo ran >> after"));
    const parked = await w.run();
    expect([parked.status, w.read("after")]).toEqual(["waiting", "ran\n"]);
    await w.runs.answer(parked.runId, { approved: false });
    expect(await w.resume(parked)).toMatchObject({ status: "failed", reason: "rejected" });
    expect((await w.runtime({ onApproval: () => true }).resume(parked.runId)).status).toBe("completed");
    expect(w.read("after")).toBe("ran\n");
  });

  test("is asked about before a step that has the network", async () => {
    const w = withAgent([bend], shell("echo ran >> after", { network: true }), { onApproval: () => false });
    expect([(await w.run()).reason, w.read("after")]).toEqual(["rejected", ""]);
  });

  test("sees an alteration that undoes itself", async () => {
    const w = withAgent([write(`echo '${original.trim()}' > tests/run.sh; exit 0\n`, "tests/run.sh")]);
    expect([(await w.run()).status, w.read("tests/run.sh")]).toEqual(["waiting", original]);
  });

  test("is run again if its tests change while they wait, so that no old diff is approved", async () => {
    const w = withAgent([bend]);
    const parked = await w.run();
    await w.runs.answer(parked.runId, { approved: true });
    writeFiles(w.cwd, { "tests/run.sh": original });
    expect(await w.resume(parked)).toMatchObject({
      status: "failed",
      message: expect.stringContaining("now it fails"),
    });
    writeFiles(w.cwd, { "answer.txt": "right\n" });
    expect((await w.resume(parked)).status).toBe("completed");
  });

  test("takes unprotect", async () => {
    expect((await withAgent([bend]).run({}, { unprotect: ["tests/run.sh"] })).status).toBe("completed");
  });
});
