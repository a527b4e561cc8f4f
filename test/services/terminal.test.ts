import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { cli } from "../support/cli.ts";
import { bash, plan, step, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { writeFiles } from "../support/scratch.ts";
import { onTerminal } from "../support/tmux.ts";

describe.skipIf(lacks("tmux"))("on a terminal", () => {
  test("the plan is a live checklist with the action, time and cost, which is gone at the end", async () => {
    const worker = [
      write("1", "one.txt"),
      "One.",
      bash("until test -e go; do sleep 0.05; done"),
      write("right\n"),
      "Two.",
    ];
    const c = await cli({
      planner: () => plan(step("one"), step("two"), step("three")),
      worker: [...worker, "Three."],
    });
    const terminal = onTerminal(c, c.runArgs);
    await terminal.shows(
      /✓ one: Do one.\n▸ two: Do two.\n○ three: Do three.\n. bash until test -e go.*\n +\d+s · \S+ tokens/,
    );
    writeFiles(c.cwd, { go: "" });
    await terminal.shows(/Completed[\s\S]*exit 0/);
    expect(terminal.screen()).not.toContain("Ctrl-C stops");
  });

  test("a row of wide characters is cut to the terminal's width", async () => {
    const c = await cli({
      planner: () => plan({ ...step("one"), action: "日本語".repeat(60) }),
      worker: () => bash("sleep 60"),
    });
    const terminal = onTerminal(c, c.runArgs);
    await terminal.shows(/▸ one: [日本語]+…\n. bash sleep 60/);
  });

  test("approvals are asked in place, with the diff or the command", async () => {
    const c = await cli({ worker: byTurn([write("right\n"), bash("echo hello"), ({ lastText }) => lastText]) });
    const terminal = onTerminal(c, [...c.runArgs, "--posture", "ask"]);
    await terminal.shows(/│ -wrong\n +│ \+right[\s\S]*Approve\?/);
    terminal.type("y");
    await terminal.shows(/│ echo hello[\s\S]*Approve\?/);
    terminal.type("n");
    await terminal.shows(/Why not/);
    terminal.type("no greetings", "Enter");
    await terminal.shows(/Completed[\s\S]*rejected this, saying: no greetings[\s\S]*exit 0/);
  });

  test("keys typed before a question appears do not answer it", async () => {
    const c = await cli({
      worker: byTurn([bash("until test -e go; do sleep 0.05; done"), bash("rm -rf answer.txt"), "Done."]),
    });
    const terminal = onTerminal(c, c.runArgs);
    await terminal.shows(/bash until test/);
    terminal.type("y", "Enter", "history");
    await terminal.shows(/history/);
    writeFiles(c.cwd, { go: "" });
    await terminal.shows(/Approve\?\n.*○ Yes \/ ● No/);
    terminal.type("C-c");
    await terminal.shows(/exit 130/);
    expect(c.read()).toBe("wrong\n");
  });

  test("a question can be answered from another process, or left with Ctrl-C", async () => {
    const c = await cli({ worker: byTurn([write("right\n"), bash("echo hello"), "Done."]) });
    const terminal = onTerminal(c, [...c.runArgs, "--posture", "ask"]);
    await terminal.shows(/Approve\?/);
    const { runId, status } = await c.latest();
    expect([status, (await c.vera("approve", runId)).code]).toEqual(["waiting", 0]);
    await terminal.shows(/│ echo hello[\s\S]*Approve\?/);
    terminal.type("C-c");
    await terminal.shows(new RegExp(`vera resume ${runId}\\s+exit 130`));
    expect((await c.vera("approve", runId)).code).toBe(0);
    expect((await c.latest()).status).toBe("completed");
  });

  test("an untrusted config is offered for trust", async () => {
    const c = await cli();
    writeFiles(c.cwd, { ".vera/config.json": '{ "allow": ["make *"] }' });
    const terminal = onTerminal(c, c.runArgs);
    await terminal.shows(/make \*[\s\S]*Trust/);
    terminal.type("y");
    await terminal.shows(/exit 0/);
    expect((await c.vera("trust")).stdout).toContain("Nothing here needs trust");
  });
});
