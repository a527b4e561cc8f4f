import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FileStore } from "../../src/core.ts";
import { byTurn, crashSweep } from "../../src/testing/index.ts";
import { ask, cel, chimeras, shell } from "../support/chimera.ts";
import { fakeClock } from "../support/clock.ts";
import { bash, call, goal, world } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

/** Neither the edit nor the command is safe to repeat: each would leave a second mark. */
const edit = call("edit", { path: "answer.txt", edits: [{ old: "wrong", new: "wrong+" }] });
const command = "rm -rf old && echo ran >> ran.log && echo right >> answer.txt";

test("a crash before or after any append resumes to the same result, with no side effect repeated", {
  timeout: 600_000,
}, async () => {
  const crashes = await crashSweep(() => {
    const cwd = scratch({ "answer.txt": "wrong\n", "old/file": "x" });
    // Told that the command may have partly run, this agent looks before it sends it again.
    const goOn = ({ lastText }) =>
      lastText.includes("may have partly run") && !existsSync(join(cwd, "ran.log")) ? bash(command) : "Done again.";
    let approvals = 0;
    const w = world(
      { worker: byTurn([edit, "Done.", bash(command), goOn, "Done again."]) },
      { cwd, onApproval: () => ++approvals > 0 },
    );
    return {
      store: new FileStore({ folder: join(cwd, ".chimera"), keyFile: join(w.env.HOME, "key") }),
      start: (store) => w.runtime({ store }).run(goal),
      resume: (store, runId) => w.runtime({ store }).resume(runId),
      check(run, crash) {
        expect(run).toMatchObject({ status: "completed", output: "Done again.", verifiedBy: "checks" });
        expect([w.read(), w.read("ran.log"), existsSync(join(cwd, "old"))]).toEqual([
          "wrong+\nright\n",
          "ran\n",
          false,
        ]);
        // Only a reply that the crash lost is asked for twice, and only a command that never started is sent twice.
        const lostReply = crash?.when === "before" && crash.record.type === "end" && crash.record.kind === "model";
        const neverStarted = crash?.when === "after" && crash.record.intent?.summary?.startsWith("bash") === true;
        expect(w.model.requests).toHaveLength(8 + Number(lostReply) + Number(neverStarted));
        expect(approvals).toBe(1 + Number(neverStarted));
      },
    };
  });
  expect(crashes).toBeGreaterThan(100);
});

test("a crash before or after any append, in a loop with retries, branches and an approval, changes nothing", {
  timeout: 600_000,
}, async () => {
  const mark = call("edit", { path: "marks", edits: [{ old: ".", new: "+." }] });
  const main = {
    implement: ask("Mark it.", { timeout: "1h", next: "test" }),
    test: shell("grep -q ++ marks", { retries: 1, on: { success: "audit", failure: "implement" } }),
    audit: {
      type: "parallel",
      require: "any",
      failFast: true,
      branches: { ignored: { type: "approval", message: "Never answered" }, review: ask("Review it.") },
      next: "ship",
    },
    ship: { type: "approval", message: "Ship?", next: "publish" },
    publish: shell("echo published >> log", { next: "end" }),
    end: { type: "done", output: `${cel("steps.implement.visits")} ${cel("steps.audit.branches.review.text")}` },
  };
  const crashes = await crashSweep(() => {
    const asked = [];
    const onApproval = ({ summary }) => {
      asked.push(summary);
      if (summary === "Never answered") return undefined;
      // Asked whether to run a command again, this person looks first.
      return !summary.includes("published") || w.read("log") === "";
    };
    const script = { implement: byTurn([mark, "Marked."]), review: () => "Fine." };
    const w = chimeras({ main }, script, { files: { marks: "." }, onApproval, clock: fakeClock() });
    return {
      start: (store) => w.runtime({ store }).run("main"),
      resume: (store, runId) => w.runtime({ store }).resume(runId),
      check(run, crash) {
        const lost = (kind) => crash?.when === "before" && crash.record.type === "end" && crash.record.kind === kind;
        const refused = lost("command") && crash.record.key.startsWith("publish");
        expect(run).toMatchObject(
          refused ? { status: "failed", reason: "rejected" } : { status: "completed", output: "2 Fine.", waits: [] },
        );
        expect([w.read("marks"), w.read("log")]).toEqual(["++.", "published\n"]);
        expect(w.model.requests).toHaveLength(5 + Number(lost("model")));
        expect(asked.filter((summary) => summary === "Ship?")).toHaveLength(1);
      },
    };
  });
  expect(crashes).toBeGreaterThan(100);
});
