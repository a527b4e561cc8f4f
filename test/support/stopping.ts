import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { cli, processesWith } from "./cli.ts";
import { bash, write } from "./goal.ts";
import { writeFiles } from "./scratch.ts";

const patiently = { timeout: 30_000 };

/** Tests of every way to stop a real process in mid-command, to be run with and without a sandbox. */
export function stoppingTests(config) {
  /** A run whose command, and a child of that, go on until the file `go` appears. */
  async function busy() {
    const marker = `marker-${randomUUID()}`;
    const command = `echo ran >> ran.log; sh -c 'while :; do sleep 0.05; done # ${marker}' & touch started; until test -e go; do sleep 0.05; done`;
    const c = await cli({ worker: byTurn([bash(command), write("right\n"), "Done."]) }, { config });
    const running = c.start(c.runArgs, { detached: true });
    await vi.waitFor(() => expect(existsSync(join(c.cwd, "started"))).toBe(true), patiently);
    const { runId, status } = await c.latest();
    expect(status).toBe("running");
    const leavesNoProcess = async () => {
      if (process.platform === "linux") await vi.waitFor(() => expect(processesWith(marker)).toEqual([]), patiently);
    };
    if (process.platform === "linux") expect(processesWith(marker)).not.toEqual([]);
    return { ...c, ...running, runId, leavesNoProcess };
  }

  async function resumesWithoutRepeating(c) {
    expect((await c.vera("resume", c.runId)).code).toBe(0);
    expect([c.read(), c.read("ran.log")]).toEqual(["right\n", "ran\n"]);
  }
  const toldOfDoubt = (c) => c.provider.requests.some(({ lastText }) => lastText.includes("may have partly run"));

  test("kill -9 leaves no process, and resume does not run the command again", async () => {
    const c = await busy();
    expect(await c.vera("resume", c.runId)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`process ${c.child.pid}`),
    });
    c.child.kill("SIGKILL");
    await c.done;
    await c.leavesNoProcess();
    expect((await c.vera("show", c.runId)).stdout).toMatch(/Cut off: bash echo ran[\s\S]*Interrupted/);
    await resumesWithoutRepeating(c);
    expect(toldOfDoubt(c)).toBe(true);
  });

  test("Ctrl-C stops cleanly, and prints the resume command", async () => {
    const c = await busy();
    process.kill(-c.child.pid, "SIGINT");
    expect(await c.done).toMatchObject({ code: 130, stdout: expect.stringContaining(`vera resume ${c.runId}`) });
    await c.leavesNoProcess();
    await resumesWithoutRepeating(c);
    expect(toldOfDoubt(c)).toBe(true);
  });

  test("cancel from another process ends the run and its commands", async () => {
    const c = await busy();
    const follower = c.vera("show", c.runId, "--follow", "--json");
    expect((await c.vera("cancel", c.runId, "--json")).json.status).toBe("cancelled");
    expect([(await c.done).code, (await follower).json.status]).toEqual([1, "cancelled"]);
    await c.leavesNoProcess();
  });

  test("pause lets the command finish first", async () => {
    const c = await busy();
    const pausing = c.vera("pause", c.runId);
    await vi.waitFor(
      () => expect(c.read(`.chimera/runs/${c.runId}/journal.jsonl`)).toContain("Paused by a person"),
      patiently,
    );
    writeFiles(c.cwd, { go: "" });
    expect([(await c.done).code, (await pausing).code, (await c.latest()).status, c.read()]).toEqual([
      3,
      0,
      "paused",
      "wrong\n",
    ]);
    await resumesWithoutRepeating(c);
    expect(toldOfDoubt(c)).toBe(false);
  });
}
