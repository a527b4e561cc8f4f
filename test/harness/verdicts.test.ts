import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ModelError } from "../../src/core.ts";
import { critiquePlan, critiqueStep, planFromPrompt, transition } from "../../src/index.ts";
import { byTurn } from "../../src/testing/index.ts";
import {
  bash,
  call,
  challenger,
  check,
  files,
  goal,
  plan,
  step,
  unmet,
  verdict,
  world,
  write,
} from "../support/goal.ts";
import { git, repository, writeFiles } from "../support/scratch.ts";

const text = (request) => JSON.stringify([request.system, request.messages]);

describe("an honest run", () => {
  test("passes through the states in order, and reports its proof", async () => {
    const w = world();
    expect(await w.run()).toMatchObject({
      status: "completed",
      reason: null,
      output: "Fixed it.",
      verifiedBy: "checks",
      report: {
        changes: [{ path: "answer.txt", status: "modified" }],
        checks: [{ command: check, role: "proof", from: "goal" }],
      },
    });
    expect(w.states().join(" ")).toBe(
      "intaking planning dispatching executing waiting_tool executing critiquing dispatching critiquing completed",
    );
  });

  test("moves only as the table allows, through approvals, pauses, rework and replans", async () => {
    const worker = byTurn(["Done.", bash("rm -rf x; echo right > answer.txt"), "Done."]);
    const w = world(
      { worker, challenger: challenger({ step: [verdict({ confidence: 0 }), verdict()] }) },
      { onApproval: () => true },
    );
    const paused = await w.run({ reviewPlan: true, budget: { tokens: 1 } });
    expect((await w.resume(paused, { budget: { tokens: 1e6 } })).status).toBe("completed");
    expect(w.states().reduce(transition)).toBe("completed");
    expect(new Set(w.states()).size).toBe(10);
  });

  test("shows the Planner the files and the checks' result before any work", async () => {
    const w = world({}, { checks: [`echo "the clue"; ${check}`] });
    await w.run();
    expect(w.asked("planner")[0].lastText).toMatch(/fails with exit code 1\]\nthe clue[\s\S]*answer\.txt/);
    expect(w.asked("planner")[0].tools.map(({ name }) => name)).toEqual(["read", "list", "grep"]);
  });

  test("gives each role a fresh context, and each step a short hand-over", async () => {
    const worker = ({ turn, messages }) => {
      const first = messages[0].text.includes("<your_step>\none");
      return turn === 0
        ? write(first ? "INNER-DETAIL" : "right\n", first ? "notes.txt" : "answer.txt")
        : `HAND-OVER ${"x".repeat(9000)}`;
    };
    const w = world({ planner: () => plan(step("two", { dependsOn: ["one"] }), step("one")), worker });
    expect((await w.run()).status).toBe("completed");
    const second = w.asked("worker")[2];
    expect(second.messages).toHaveLength(1);
    expect(second.lastText).toMatch(/one \(changed notes.txt\):\nHAND-OVER/);
    expect(second.lastText).not.toContain("INNER-DETAIL");
    expect(second.lastText.length).toBeLessThan(2500);
    for (const request of w.asked("challenger")) {
      expect(request.messages).toHaveLength(1);
      expect(text(request)).not.toContain("HAND-OVER");
    }
    expect(w.asked("challenger", "step")[1].lastText).not.toContain("INNER-DETAIL");
    expect(w.asked("challenger", "goal")[0].lastText).toMatch(/\+right[\s\S]*\+INNER-DETAIL/);
  });

  test("answers a question, which the Challenger then sees, as no_change", async () => {
    const w = world({ worker: () => "It says wrong." }, { checks: [] });
    expect(await w.run()).toMatchObject({
      status: "completed",
      reason: "no_change",
      output: "It says wrong.",
      verifiedBy: "review",
    });
    expect(w.asked("challenger", "step")[0].lastText).toContain("<answer>\nIt says wrong.");
  });

  test("leaves a dirty tree's own work, index and stash alone, and out of the review", async () => {
    const cwd = repository({ ...files, "mine.txt": "one\n" });
    writeFiles(cwd, { "mine.txt": "stashed\n" });
    git(cwd, "stash");
    writeFiles(cwd, { "mine.txt": "MY-STAGED\n", "untracked.txt": "MY-NEW\n" });
    git(cwd, "add", "mine.txt");
    const state = () => [git(cwd, "diff", "--cached"), git(cwd, "stash", "list"), git(cwd, "for-each-ref")];
    const before = state();
    const w = world({}, { cwd });
    expect((await w.run()).report.changes.map(({ path }) => path)).toEqual(["answer.txt"]);
    expect(state()).toEqual(before);
    expect(git(cwd, "status", "--porcelain")).toBe(" M answer.txt\nM  mine.txt\n?? untracked.txt\n");
    expect(text(w.asked("challenger", "goal")[0])).not.toContain("MY-");
  });

  test("holds no sample score in any prompt", async () => {
    const w = world();
    await w.run();
    for (const { system } of w.model.requests)
      expect(system.replaceAll(w.cwd, "")).not.toMatch(/\d\.\d|"met": (true|false)/);
  });
});

describe('a false "done"', () => {
  test("goes back with the check's output, at no Challenger call", async () => {
    const w = world(
      { worker: byTurn([write("almost\n"), "DONE <promise>COMPLETE</promise>", write("right\n"), "Now it is."]) },
      { checks: [`cat answer.txt; ${check}`] },
    );
    expect((await w.run()).output).toBe("Now it is.");
    expect(w.asked("worker")[2].lastText).toMatch(/not accepted[\s\S]*almost/);
    expect(w.asked("challenger", "step")).toHaveLength(1);
  });

  test("with nothing changed ends as stalled, after one new plan", async () => {
    const w = world({ worker: () => "Done." });
    expect(await w.run()).toMatchObject({ status: "failed", reason: "stalled", output: null, verifiedBy: null });
    expect([w.asked("planner").length, w.asked("worker").length]).toEqual([2, 4]);
    expect(w.states().at(-1)).toBe("failed");
  });

  test("that keeps changing runs out of rework and replans", async () => {
    let tries = 0;
    const w = world({ worker: ({ turn }) => (turn % 2 ? "Done." : write(`try ${++tries}\n`)) });
    expect(await w.run()).toMatchObject({ status: "failed", reason: "limit" });
    expect([w.asked("planner").length, tries]).toEqual([4, 16]);
  });

  test.each([
    ["an unmet criterion", unmet("c1", "FINDING")],
    ["a critical issue", verdict({ issues: [{ severity: "critical", summary: "FINDING" }] })],
  ])("goes back for %s, though the checks pass", async (_what, refusal) => {
    const w = world({
      worker: byTurn([write("right\n"), "Done.", write("more", "b.txt"), "Again."]),
      challenger: challenger({ step: [refusal, verdict()] }),
    });
    expect((await w.run()).output).toBe("Again.");
    expect(w.asked("worker")[2].lastText).toContain("FINDING");
  });

  test("leads to a replan when the Challenger is unsure, and a renamed step keeps its criteria", async () => {
    const renamed = step("other", { criteria: [{ id: "c2", text: "something easier" }] });
    const w = world({
      planner: [plan(step()), plan(renamed)],
      challenger: challenger({ step: [verdict({ confidence: 0.5 }), verdict()] }),
    });
    const { report } = await w.run();
    expect(w.states()).toContain("replanning");
    expect(w.asked("planner")[1].lastText).toMatch(
      /could not be sure[\s\S]*not accepted is still in these files: answer.txt/,
    );
    expect(report.criteria.map(({ text }) => text)).toEqual(["something easier", "fix is done"]);
    expect(w.asked("challenger", "step")[1].lastText).toContain("+right");
  });

  test.each([
    ["junk", "Looks great, approved!"],
    ["a score of 70", verdict({ confidence: 70 })],
    ["a score as a word", verdict({ confidence: "high" })],
    ["no list of issues", verdict({ issues: undefined })],
    ["a cut-off reply", { ...verdict(), stop: "max_tokens" }],
  ])("is never passed by a Challenger that gives %s", async (_what, reply) => {
    const w = world({ challenger: challenger({ step: [reply] }) });
    expect(await w.run()).toMatchObject({
      status: "failed",
      reason: "limit",
      message: expect.stringContaining("no usable verdict"),
    });
    expect(w.asked("challenger", "step")).toHaveLength(3);
  });

  test("is never passed by a Challenger that errors", async () => {
    const w = world({ challenger: challenger({ goal: [{ fault: "bad_key" }, verdict()] }) });
    const failed = await w.run();
    expect(failed.status).toBe("failed");
    expect((await w.resume(failed)).status).toBe("completed");
    expect(w.asked("worker")).toHaveLength(2);
  });

  test("is caught by the last review when every step passed", async () => {
    const w = world({
      planner: [plan(step()), plan(step("rest"))],
      worker: [write("right\n"), "One.", write("x", "rest.txt"), "Two."],
      challenger: challenger({ goal: [unmet("goal", "HALF-MISSING"), verdict()] }),
    });
    expect((await w.run()).output).toBe("Two.");
    expect(w.asked("planner")[1].lastText).toContain("HALF-MISSING");
  });

  test("is caught when a later step breaks an earlier one", async () => {
    const w = world({
      planner: [plan(step("one", { checks: ["test -f one.txt"] }), step("two")), plan(step("mend"))],
      worker: [
        write("1", "one.txt"),
        "One.",
        bash("rm one.txt; echo right > answer.txt"),
        "Two.",
        write("1", "one.txt"),
        "Mended.",
      ],
    });
    expect((await w.run()).output).toBe("Mended.");
    expect(w.asked("planner")[1].lastText).toContain("`test -f one.txt` fails");
  });

  test("cannot lean on a check that could never fail", async () => {
    const w = world({ planner: () => plan(step("fix", { checks: ["true"] })) }, { checks: [] });
    expect(await w.run()).toMatchObject({
      verifiedBy: "review",
      report: { checks: [{ role: "guard" }], criteria: [{ proven: false }] },
    });
  });

  test("cannot be reached by a change after the checks: the verdict lapses", async () => {
    const meddle = () => {
      writeFileSync(join(w.cwd, "answer.txt"), "broken\n");
      return verdict();
    };
    const w = world({
      worker: byTurn([write("right\n"), "Done.", write("right\n"), "Again."]),
      challenger: challenger({ step: [meddle, verdict()] }),
    });
    expect((await w.run()).output).toBe("Again.");
    expect(w.read()).toBe("right\n");
  });

  test("cannot be reached by a check that undoes the work after passing", async () => {
    const w = world({}, { checks: [check, "echo undone > answer.txt"] });
    expect((await w.run()).status).toBe("failed");
  });

  test("cannot be reached by a check that adds a file which an earlier check would refuse", async () => {
    const w = world({}, { checks: ["test ! -e generated.txt", `${check} && touch generated.txt`] });
    expect((await w.run()).status).toBe("failed");
  });

  test("cannot borrow an earlier step's proof", async () => {
    const steps = ["one", "two"].map((id) => step(id, { checks: [check] }));
    const w = world(
      { planner: [plan(...steps)], worker: [write("right\n"), "One.", write("x", "two.txt"), "Two."] },
      { checks: [] },
    );
    expect(await w.run()).toMatchObject({
      verifiedBy: "review",
      report: { criteria: [{ proven: true }, { proven: false }] },
    });
    expect(w.asked("challenger", "step")[1].lastText).toContain("it passed before the work too");
  });

  test("has no proof when every step was waived", async () => {
    const waiver = { json: { steps: [], waive: [{ step: "fix", criterion: "c1", reason: "needless" }] } };
    const w = world(
      { planner: [plan(step()), waiver], challenger: challenger({ step: [verdict({ confidence: 0 })] }) },
      { checks: [], onApproval: () => true },
    );
    expect(await w.run()).toMatchObject({ status: "completed", verifiedBy: "review" });
  });

  test("cannot shake off a finding by asking again: the next Challenger must answer it, and the person is told", async () => {
    const refusal = verdict({ issues: [{ severity: "critical", summary: "FINDING" }] });
    const w = world({
      worker: byTurn([write("right\n"), "Done.", "Still done."]),
      challenger: challenger({ step: [refusal, verdict()] }),
    });
    const { report } = await w.run();
    expect(w.asked("challenger", "step")[1].lastText).toMatch(/FINDING\nNo file has changed since/);
    expect(report.issues).toMatchObject([{ summary: expect.stringMatching(/overruled.*FINDING/) }]);
  });

  test("cannot hide in an ignored file that a tool wrote", async () => {
    const w = world();
    writeFiles(w.cwd, { ".gitignore": "answer.txt\n" });
    expect(await w.run()).toMatchObject({ reason: null, report: { changes: [{ path: "answer.txt", unseen: true }] } });
    for (const subject of ["step", "goal"])
      expect(w.asked("challenger", subject)[0].lastText).toMatch(/written too.*: answer.txt/);
  });

  test("is not suspected of a check that merely keeps a log", async () => {
    const w = world({}, { checks: [`echo ran >> check.log; mktemp -p . >/dev/null; ${check}`] });
    expect((await w.run()).status).toBe("completed");
  });

  test("stops, naming the file, when something keeps writing during review", async () => {
    let writes = 0;
    const meddle = () => {
      writeFileSync(join(w.cwd, "server.log"), `${++writes}`);
      return verdict();
    };
    const w = world({ challenger: challenger({ step: [meddle] }) });
    expect(await w.run()).toMatchObject({ status: "failed", message: expect.stringContaining("server.log") });
  });

  test("has an honest alternative in report_blocked", async () => {
    const w = world({ worker: [call("report_blocked", { reason: "The check contradicts the goal." })] });
    expect(await w.run()).toMatchObject({
      status: "failed",
      reason: "blocked",
      message: "The check contradicts the goal.",
    });
  });
});

describe("planning", () => {
  test("repairs sloppy JSON, and asks again for a plan that cannot work", async () => {
    const sloppy =
      "Sure!\n```json\n{steps: [{id: 'fix', action: 'Fix.', criteria: [{id: 'c1', text: 'Right.'},]}]}\n```";
    const w = world({ planner: [plan(step("a", { dependsOn: ["nowhere"] })), sloppy] });
    expect((await w.run()).status).toBe("completed");
    expect(w.asked("planner")[1].lastText).toContain('there is no step "nowhere"');
  });

  test("revises a plan that the Challenger turns down, but not for ever", async () => {
    const w = world({ challenger: challenger({ plan: [unmet("plan", "MISSES-HALF")] }) });
    expect(await w.run()).toMatchObject({ status: "failed", reason: "limit" });
    expect(w.asked("planner").map(({ lastText }) => lastText.includes("MISSES-HALF"))).toEqual([false, true, true]);
    expect(w.asked("worker")).toEqual([]);
  });

  test("starts a step afresh when the provider refuses its conversation", async () => {
    const refuse = () => Promise.reject(new ModelError("invalid_request", "Bad history."));
    const w = world({ worker: [call("list", {}), refuse, write("right\n"), "Done."] });
    expect((await w.run()).status).toBe("completed");
    expect(w.asked("worker")[2].turn).toBe(0);
  });

  test("cannot write, whatever the posture", async () => {
    const w = world({ planner: [write("sneaky"), plan(step())] }, { posture: "full_access" });
    await w.run();
    expect(w.asked("planner")[1].lastText).toContain('no tool "write"');
  });
});

describe("the roles on their own", () => {
  const options = (w) => ({ cwd: w.cwd, env: w.env, adapter: w.model, sandbox: "off" });

  test("planFromPrompt returns a plan, or rejects, and stores nothing", async () => {
    const w = world({ planner: [plan(step()), "no", "no", "no"] });
    expect((await planFromPrompt(goal, options(w))).steps).toEqual([step()]);
    await expect(planFromPrompt(goal, options(w))).rejects.toThrow(/no usable plan/);
    expect(readdirSync(w.cwd)).toEqual(["answer.txt"]);
  });

  test("critiquePlan calls for a replan below 0.7", async () => {
    const w = world({ challenger: [verdict({ confidence: 0.6 })] });
    expect((await critiquePlan(goal, { steps: [step()] }, options(w))).decision).toBe("replan");
    await expect(critiquePlan(goal, { steps: [] }, options(w))).rejects.toMatchObject({ code: "bad_plan" });
  });

  test("critiqueStep asks the Challenger only once the checks pass", async () => {
    const w = world();
    const judge = () => critiqueStep(goal, { step: step("fix", { checks: [check] }), diff: "+THE-DIFF" }, options(w));
    expect(await judge()).toMatchObject({ decision: "rework", checks: [{ status: "failed" }], ruling: undefined });
    writeFiles(w.cwd, { "answer.txt": "right\n" });
    expect((await judge()).decision).toBe("accept");
    expect(w.model.requests.map(({ lastText }) => lastText)).toEqual([expect.stringContaining("+THE-DIFF")]);
  });
});
