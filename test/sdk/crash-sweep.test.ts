import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FileStore } from "../../src/core.ts";
import { byTurn, crashSweep } from "../../src/testing/index.ts";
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
