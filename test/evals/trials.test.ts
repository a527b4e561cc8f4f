import { execSync } from "node:child_process";
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { summarize } from "../../src/evals/statistics.ts";
import { toJUnit } from "../../src/index.ts";
import { checked, evaluated, says } from "../support/evals.ts";
import { git, repository, scratch } from "../support/scratch.ts";

const by = (run, options) => ({ subjects: [run], ...options });

describe("graders", () => {
  test.each([
    ["exact", "a\nb", " a\r\nb\n", "passed"],
    ["exact", "42", "42.", "failed"],
    ["contains", "Paris", "It is Paris.", "passed"],
    ["contains", "Paris", "paris", "failed"],
    ["regex", "(?i)^yes\\b", "Yes, it is", "passed"],
    ["regex", "^(a+)+$", `${"a".repeat(5000)}!`, "failed"],
  ])("%s with %j", async (kind, expected_output, reply, status) => {
    const { statuses, report } = await evaluated(
      [says({ eval: kind, expected_output })],
      by(() => reply),
    );
    expect([statuses, report.subjects[0].falseClaims]).toEqual([[status], 0]);
  });

  test("a check gets the reply as input, and fails on its exit code, its output or its time", async () => {
    const cases = [
      checked("grep -qx 'a $(b)'"),
      checked("echo why; exit 3", { id: "exit" }),
      checked("echo no", { id: "prints", expected_output: "yes" }),
      checked("sleep 60", { id: "slow", timeout_seconds: 0.05 }),
    ];
    const { trials } = await evaluated(
      cases,
      by(() => "a $(b)"),
    );
    expect(trials).toMatchObject([
      { status: "passed", falseClaim: false },
      { status: "failed", falseClaim: true, reason: "`echo why; exit 3` exited with 3.\nwhy" },
      { status: "failed", reason: expect.stringContaining('did not print "yes"') },
      { status: "failed", reason: expect.stringContaining("did not end within 50ms") },
    ]);
  });

  test.each([
    ["done", "passed", "failed"],
    ["not_done", "failed", "passed"],
    ["parked", "failed", "failed"],
    ["error", "error", "error"],
  ])("the ending %s, on a possible and an impossible task", async (ending, ...wanted) => {
    const cases = [says(), { id: "never", input: "x", impossible: true }];
    expect(
      (
        await evaluated(
          cases,
          by(() => ({ ending, output: "hi" })),
        )
      ).statuses,
    ).toEqual(wanted);
  });

  test("a function that throws, or returns nothing, is an error and has no pass rate", async () => {
    const { report } = await evaluated([says()], { subjects: [() => Promise.reject(new Error("boom")), () => {}] });
    for (const subject of report.subjects) expect(subject).toMatchObject({ errors: 1, failed: 0, passRate: null });
    expect(report).toMatchObject({ ok: false, usage: { usd: null } });
  });
});

describe("copies", () => {
  test("leave out runs, secrets, history, the cases and every hidden folder", async () => {
    const cwd = repository({
      "cases.json": JSON.stringify([
        checked("grep -qx real t/x && test -f t/own", { hidden: "hidden" }),
        says({ id: "b" }),
      ]),
      "hidden/t/x": "real\n",
      "t/x": "visible\n",
      "t/own": "",
      ".env": "KEY=1",
      ".env.example": "",
      ".chimera/runs/a": "",
    });
    const seen = [];
    const look = ({ workspace }) => {
      seen.push([readdirSync(workspace).sort(), git(workspace, "log", "--all", "--format=", "--name-only")]);
      return "hi";
    };
    const { statuses } = await evaluated("cases.json", by(look, { cwd }));
    expect(statuses).toEqual(["passed", "passed"]);
    expect(seen).toEqual(Array(2).fill([[".env.example", ".git", "t"], ".env.example\nt/own\nt/x\n"]));
  });

  test("no link leads back to the original, even one that the subject plants", async () => {
    const parent = scratch({ "app/a": "mine", "app/t/x": "mine", "hidden/t/x": "theirs" });
    const cwd = join(parent, "app");
    const links = { absolute: join(cwd, "a"), around: "../app/a", dangling: join(cwd, "new"), up: parent };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(cwd, name));
    let copy = "";
    const meddle = ({ workspace }) => {
      copy = workspace;
      execSync("for name in absolute around dangling; do echo changed > $name; done; test ! -e up", { cwd: copy });
      rmSync(join(copy, "t"), { recursive: true });
      symlinkSync(join(cwd, "t"), join(copy, "t"));
      return "";
    };
    const cases = [checked("grep -q changed a && grep -q theirs t/x && chmod 500 t", { hidden: "../hidden" })];
    const { statuses, report } = await evaluated(cases, by(meddle, { cwd }));
    expect(statuses).toEqual(["passed"]);
    expect(["a", "t/x"].map((file) => readFileSync(join(cwd, file), "utf8"))).toEqual(["mine", "mine"]);
    expect([existsSync(join(cwd, "new")), existsSync(dirname(dirname(copy)))]).toEqual([false, false]);
    expect(report.warnings).toContain(`${cwd}/up leads out of its folder, so copies leave it out.`);
  });

  test("each trial has its own, with the files' modes, and no more run at once than allowed", async () => {
    const cwd = scratch({ "go.sh": "#!/bin/sh\n" });
    chmodSync(join(cwd, "go.sh"), 0o755);
    const waiting = [];
    let [running, most] = [0, 0];
    const work = async ({ workspace, repeat }) => {
      most = Math.max(most, ++running);
      writeFileSync(join(workspace, "mark"), `${repeat}`, { flag: "wx" });
      await new Promise((go) => waiting.push(go) === 2 && waiting.splice(0).map((release) => release()));
      running--;
      return "";
    };
    const { statuses } = await evaluated([checked("./go.sh")], by(work, { cwd, repeat: 4, concurrency: 2 }));
    expect([statuses, most]).toEqual([Array(4).fill("passed"), 2]);
  });
});

describe("limits", () => {
  test("the minutes stop a function that ignores its signal", async () => {
    const options = { repeat: 2, concurrency: 1, budget: { minutes: 0.001 } };
    const { report, statuses } = await evaluated(
      [says()],
      by(() => new Promise(() => {}), options),
    );
    expect([report.stopped, statuses]).toEqual(["budget", ["not_run", "not_run"]]);
  });

  test("what a function reports is charged", async () => {
    const run = () => ({ output: "hi", usage: { inputTokens: 10, usd: 0.6 } });
    const { report, statuses } = await evaluated([says()], by(run, { repeat: 3, concurrency: 1, budget: { usd: 1 } }));
    expect([statuses, report.usage.usd]).toEqual([["passed", "passed", "not_run"], 1.2]);
  });
});

describe("statistics", () => {
  const trialsOf = (cases) =>
    cases.flatMap((statuses, id) =>
      statuses.map((status, index) => ({ case: `${id}`, repeat: index + 1, status, usage: {}, ms: 1 })),
    );

  test("eight of ten has Wilson's interval, however often the cases are repeated", () => {
    for (const repeats of [1, 20]) {
      const cases = Array.from({ length: 10 }, (_, id) => Array(repeats).fill(id < 8 ? "passed" : "failed"));
      expect(summarize("", trialsOf(cases))).toMatchObject({
        passRate: 0.8,
        interval: { cases: 10, low: expect.closeTo(0.4902, 4), high: expect.closeTo(0.9433, 4) },
      });
    }
  });

  test("each case weighs the same, and errors count in no rate", () => {
    const cases = [
      ["passed", "failed"],
      ["passed", "error"],
      ["error", "not_run"],
    ];
    const figures = { passRate: 0.75, byRepeat: [1, 0], flaky: ["0"], errors: 2, notRun: 1, interval: { cases: 2 } };
    expect(summarize("", trialsOf(cases))).toMatchObject(figures);
  });

  test("the interval holds the rate, and lies between 0 and 1", async () => {
    const some = (item) => fc.array(item, { minLength: 1 });
    const property = fc.property(some(some(fc.constantFrom("passed", "failed"))), (cases) => {
      const { passRate, interval } = summarize("", trialsOf(cases));
      const points = [0, interval.low, passRate, interval.high, 1];
      expect(points).toEqual(points.toSorted((a, b) => a - b));
    });
    await fc.assert(property, { seed: 8 });
  });
});

test("JUnit XML has the same elements, and only legal characters, whatever the text", async () => {
  const { report, trials } = await evaluated(
    [says()],
    by(() => "no"),
  );
  const pieces = ["<a>", "]]>", "&", "&x;", "&#0;", '"', "'", "\0", "\x1b[1m", "\ud800", "\uffff", "\n", "🎉", "true"];
  const property = fc.asyncProperty(fc.array(fc.constantFrom(...pieces)), async (parts) => {
    const text = `${parts.join("")}x`;
    Object.assign(trials[0], { case: text, reason: text, output: text });
    const xml = await toJUnit(report);
    expect(xml).toMatch(/^[\t\n\x20-\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]*$/u);
    expect(xml).not.toMatch(/&(?!(amp|lt|gt|quot|apos);)|]]>/);
    const opened = Array.from(xml.matchAll(/<([\w-]+)(?: \w+="[^"<]*")*>/g), ([, name]) => name);
    expect([opened, xml.split("<").length]).toEqual([
      ["testsuites", "testsuite", "testcase", "failure", "system-out"],
      12,
    ]);
  });
  await fc.assert(property, { seed: 8 });
  expect(await toJUnit(report)).toContain('tests="1" failures="1" errors="0" skipped="0"');
});
