import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { builtCommand, cli, launch, processesWith } from "../support/cli.ts";
import { bash, call, check, goal, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { scratch } from "../support/scratch.ts";
import { stoppingTests } from "../support/stopping.ts";

describe.skipIf(lacks("bwrap"))("in the sandbox", () => stoppingTests({ sandbox: {} }));

describe.skipIf(lacks("bwrap"))("kill -9 at random instants", async () => {
  const edit = call("edit", { path: "answer.txt", edits: [{ old: "wrong", new: "wrong+" }] });
  const worker = byTurn([
    edit,
    "Done.",
    bash("rm -rf old; echo ran >> ran.log; sleep 0.05"),
    write("right\n", "second.txt"),
    "Done again.",
  ]);
  const delays = await fc.sample(fc.array(fc.nat(160), { minLength: 6, maxLength: 6 }), { seed: 9, numRuns: 10 });

  test.each(delays.map((ms, at) => [at % 2 ? "off" : {}, ms]))(
    "with sandbox %j, after %j ms of each attempt",
    async (sandbox, waits) => {
      const c = await cli(
        { worker },
        { config: { sandbox }, cwd: scratch({ "answer.txt": "wrong\n", "old/file": "x" }) },
      );
      let args = ["run", goal, "--check", "test -e second.txt"];
      let kills = 0;
      for (let run = {}; run.status !== "completed";) {
        const { child, done } = c.start(args);
        const ms = waits.shift();
        // An attempt prints its conditions as it begins.
        if (ms !== undefined) child.stderr.once("readable", () => sleep(ms).then(() => child.kill("SIGKILL")));
        if ((await done).code === null) kills++;
        await vi.waitFor(() => expect(processesWith(c.cwd)).toEqual([]), 30_000);
        run = await c.latest();
        expect(["interrupted", "waiting", "completed"]).toContain(run.status);
        args = [run.status === "waiting" && run.waits.length > 0 ? "approve" : "resume", run.runId];
      }
      expect(kills).toBeGreaterThan(0);
      expect(c.read()).toBe("wrong+\n");
      const doubted = c.provider.requests.some(({ lastText }) => lastText.includes("may have partly run"));
      if (!doubted || existsSync(join(c.cwd, "ran.log"))) expect(c.read("ran.log")).toBe("ran\n");
      expect(
        readdirSync(c.cwd).filter((name) => !/^(\.chimera|answer.txt|second.txt|ran.log|old)$/.test(name)),
      ).toEqual([]);
    },
  );
});

test.skipIf(lacks("unshare"))("a full disk gives a clear error, and the run resumes once there is room", async () => {
  const fill = bash("echo ran >> ran.log; cat /dev/zero > node_modules/filler; seq 5000");
  const c = await cli({ worker: byTurn([fill, write("right\n"), "Done."]) });
  const script = `
    mount -t tmpfs -o size=2m none "$PWD" && cd "$PWD" && mkdir node_modules && echo wrong > answer.txt
    "$@" run "$GOAL" --check "$CHECK"; echo "first: $?"
    rm node_modules/filler
    "$@" resume $(ls .chimera/runs); echo "second: $?"; cat ran.log`;
  const env = { ...c.env, GOAL: goal, CHECK: check };
  const { stdout, stderr } = await launch(["unshare", "-rm", "sh", "-c", script, "sh", ...builtCommand], {
    cwd: c.cwd,
    env,
  }).done;
  expect(stderr).toMatch(/error: The disk is full.*\nResume: +vera resume/);
  expect(stdout).toMatch(/first: 1[\s\S]*Completed[\s\S]*second: 0\nran\n$/);
});
