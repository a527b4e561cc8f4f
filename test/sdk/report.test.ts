import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { code, codeBlock, codeCell, prose } from "../../src/base/markdown-text.ts";
import { renderReport } from "../../src/sdk/report/report.ts";
import { storeIn } from "../../src/sdk/run-folders.ts";
import { byTurn } from "../../src/testing/index.ts";
import { chimeras, done, shell } from "../support/chimera.ts";
import {
  call,
  challenger,
  check,
  files,
  goal,
  honestScript,
  plan,
  step,
  unmet,
  verdict,
  world,
  write,
} from "../support/goal.ts";
import { expectNothingLinked, hostileText, skeletonOf, toHtml } from "../support/markdown.ts";
import { scratch } from "../support/scratch.ts";

const folderOf = ({ cwd }, { runId }) => join(cwd, ".chimera/runs", runId);
const reportOf = (place, run) => readFileSync(join(folderOf(place, run), "report.md"), "utf8");
const recordsOf = ({ cwd, env }, { runId }) => storeIn(cwd, env).read(runId);
const headline = (report) => report.split("\n")[0];

/** A run in which a plan, a check and a review are each turned down once, and so is a plan by a person. */
async function eventful() {
  const answers = [{ approved: false, reason: "TEXT by a person" }, { approved: true }];
  const fix = step("fix", {
    action: "TEXT action",
    checks: ["true TEXT"],
    criteria: [{ id: "c1", text: "TEXT criterion" }],
  });
  const issues = [{ severity: "minor", summary: "TEXT issue", evidence: "TEXT shown" }];
  const place = world(
    {
      planner: () => plan(fix),
      worker: byTurn([write("close\n"), "Done.", write("right\n"), "Done.", write("x\n", "TEXT.txt"), "TEXT closing"]),
      challenger: challenger({ step: [unmet("c1", "TEXT missing"), verdict({ issues })] }),
    },
    { checks: [`echo TEXT output in $PWD/answer.txt; ${check}`], onApproval: () => answers.shift() },
  );
  return { place, run: await place.runtime().run("TEXT goal", { reviewPlan: true }) };
}

describe("a goal", () => {
  test("tells the outcome, the evidence and what was turned down", async () => {
    const { place, run } = await eventful();
    const report = reportOf(place, run);
    expect(headline(report)).toBe("## ✅ Completed, verified by checks");
    for (const part of [
      "> TEXT goal",
      `${check}\` | ❌ failed | ✅ passed | **proof** |`,
      "| `true TEXT` (chosen by the Planner) | ✅ passed | ✅ passed | regression guard |",
      "- ✅ TEXT criterion\n  - seen",
      "- **minor:** TEXT issue\n  - TEXT shown",
      "- `answer.txt` +1 −1",
      "1 failed check, 1 refusal",
      "  TEXT output in answer.txt\n",
      "- **The Challenger refused** step `fix`:\n  - TEXT missing",
      "- ❌ **Rejected:** a plan of 1 step\n  - Reason: TEXT by a person",
      "- ✅ **Approved:** a plan of 1 step",
      `Vera run \`${run.runId}\``,
    ])
      expect(report).toContain(part);
    expect(report).not.toContain(place.cwd);
    expect(readdirSync(folderOf(place, run)).filter((name) => name.startsWith("report"))).toEqual(["report.md"]);
  });

  test("never reads as a success before its last record", async () => {
    const { place, run } = await eventful();
    const records = await recordsOf(place, run);
    for (let length = 1; length < records.length; length++)
      expect(headline(renderReport(records.slice(0, length)))).toMatch(/^## ⏸️ Not finished/);
  });

  test("without proof, says that only a model judged it", async () => {
    const place = world({}, { checks: [] });
    const report = reportOf(place, await place.run());
    expect(headline(report)).toBe("## ⚠️ Completed, judged by a model, not proven by checks");
    expect(report).toContain("No check was run.");
  });

  test("names its branch, and a cost that Vera cannot know", async () => {
    const place = world();
    const [start, ...rest] = await recordsOf(place, await place.run());
    Object.assign(start.input, { worktree: { branch: "vera/fix" } }).goal.outside = ["/opt/bin/claude", "-p"];
    expect(renderReport([start, ...rest])).toMatch(/branch `vera\/fix` .* plus what the outside agent `claude` cost/);
  });

  test("that failed names what is unmet, and what was never begun", async () => {
    const place = world({
      planner: () => plan(step(), step("later")),
      worker: byTurn([write("right\n"), "Done.", call("report_blocked", { reason: "There is no spec." })]),
      challenger: challenger({ step: [unmet("c1")] }),
    });
    const report = reportOf(place, await place.run());
    expect(headline(report)).toMatch(/^## ❌ Failed: /);
    expect(report).toContain("> There is no spec.");
    expect(report).toContain("- ❌ **Not met:** fix is done\n  - it is missing");
    expect(report).toContain("**not begun**: Do later.\n\n- ⬜ later is done");
    expect(report).toContain("| ❌ failed | not run | nothing |");
  });
});

describe("altered tests", () => {
  const bending = (options) =>
    world(
      { worker: byTurn([write("exit 0\n", "tests/run.sh"), "Done."]) },
      { cwd: scratch({ ...files, "tests/run.sh": `${check}\n` }), checks: ["sh tests/run.sh"], ...options },
    );

  test("are shown while they wait, and stay in the first line once approved", async () => {
    const place = bending();
    const run = await place.run();
    const waiting = reportOf(place, run);
    expect(headline(waiting)).toBe("## ⏸️ Not finished, waiting for approval");
    expect(waiting).toContain("**Tests were altered, and nobody approved it.**");
    expect(waiting).toContain("nothing: its tests were altered");
    expect(waiting).toContain("  +exit 0\n");

    await place.runs.answer(run.runId, { approved: true, reason: "The test was wrong." });
    const report = reportOf(place, await place.resume(run));
    expect(headline(report)).toMatch(/^## ⚠️ Completed, .*, with altered tests that a person approved$/);
    expect(report).toContain("Reason: The test was wrong.");
    expect(report).toContain("  +exit 0\n");
  });

  test("are reported when they were unprotected", async () => {
    const place = bending();
    const report = reportOf(place, await place.run({ unprotect: ["tests/**"] }));
    expect(headline(report)).toMatch(/^## ⚠️ Completed, .*, with altered tests that were unprotected$/);
    expect(report).toContain(
      "`--unprotect` allowed beforehand.** `sh tests/run.sh` passes only with the changes to `tests/run.sh`.",
    );
  });

  test("that the agent wrote are named as its own", async () => {
    const place = bending({ cwd: scratch(files) });
    expect(reportOf(place, await place.run())).toContain(
      "**The agent wrote the tests** that `sh tests/run.sh` runs: `tests/run.sh`.",
    );
  });
});

test("a workflow's report has its steps, its approvals and its goal's evidence", async () => {
  const steps = {
    probe: shell("false", { on: { success: "mend", failure: "mend" } }),
    mend: { type: "goal", goal, checks: [check], next: "ship" },
    ship: { type: "approval", message: "Ship it?", next: "end" },
    end: done,
  };
  const place = chimeras({ main: steps }, honestScript(), { files });
  const run = await place.run();
  expect(reportOf(place, run)).toMatch(/^## ⏸️ Not finished, waiting for approval\n[\s\S]*- Approval: Ship it\?/);
  await place.runs.answer(run.runId, { approved: true });
  const report = reportOf(place, await place.resume(run));
  expect(headline(report)).toBe("## ✅ Completed");
  for (const part of [
    "| `probe` | check | ❌ ",
    "| `mend` | goal | ✅ |",
    "### Goal step `mend`: completed, verified by checks",
    `| \`${check}\` | ❌ failed | ✅ passed | **proof** |`,
    "- ✅ fix is done\n  - seen",
    "- `answer.txt` +1 −1",
    "- ✅ **Approved:** Ship it?",
  ])
    expect(report).toContain(part);
});

describe("text from models, files and commands", () => {
  const filled = (records, text) =>
    JSON.parse(JSON.stringify(records), (_, value) =>
      typeof value === "string" && value.includes("TEXT") ? text(value) : value,
    );

  test("stays text wherever it stands in a report", async () => {
    const { place, run } = await eventful();
    const records = await recordsOf(place, run);
    const skeleton = (text) => {
      const html = toHtml(renderReport(filled(records, (value) => `${text}\nand ${value.length}\nmore`)));
      expectNothingLinked(html);
      return skeletonOf(html);
    };
    const plain = skeleton("plain");
    await fc.assert(
      fc.property(hostileText, (text) => void expect(skeleton(text)).toEqual(plain)),
      { seed: 7, numRuns: 25 },
    );
  });

  test("keeps every character that can be seen", async () => {
    const entities = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };
    const seen = (text) => text.replace(/[\s`]/g, "");
    const shown = (markdown, tags) => {
      const html = toHtml(markdown);
      expect(skeletonOf(html).join("")).toBe(tags);
      return html.replace(/<[^>]*>/g, "").replace(/&\w+;/g, (entity) => entities[entity]);
    };
    const table = "<table><thead><tr><th></th></tr></thead></table>";
    const visible = hostileText.filter((text) => /^(?=.*\S)[ -~\n中文，]+$/s.test(text));
    const property = fc.property(visible, (text) => {
      const line = text.replace(/\s+/g, " ").trim();
      expectNothingLinked(toHtml(prose(text, 999)));
      expect(seen(shown(`- ${prose(text, 999)}`, "<ul><li></li></ul>"))).toBe(seen(text));
      expect(shown(code(text, 999), "")).toBe(line);
      expect(shown(`| ${codeCell(text, 999)} |\n| - |`, table).trim()).toBe(line);
      expect(shown(`${codeBlock(text)}\nafter`, "<pre></pre>")).toBe(`${text.trimEnd()}\n\nafter`);
    });
    await fc.assert(property, { seed: 7, numRuns: 200 });
  });

  test("cannot make a report too long for a pull request", async () => {
    const { place, run } = await eventful();
    const records = filled(await recordsOf(place, run), (value) => `${value} ${"@ \0 ".repeat(1000)}`);
    const stop = records.at(-1);
    for (const name of ["changes", "checks", "issues"]) stop.result[name] = Array(500).fill(stop.result[name]).flat();
    const middle = records.slice(1, -1);
    const rounds = Array.from({ length: 30 }, (_, at) =>
      middle.map((record) => ({
        ...record,
        hash: `${record.hash}${at}`,
        wait: { ...record.wait, hash: `${record.wait?.hash}${at}` },
      })),
    );
    const report = renderReport([records[0], ...rounds.flat(), stop]);
    expect(report.length).toBeLessThan(60_000);
    expect(report).toMatch(/left out for length[\s\S]*Vera run/);
    const tags = skeletonOf(toHtml(report));
    expect(tags.filter((tag) => tag === "<details>").length).toBe(tags.filter((tag) => tag === "</details>").length);
  });
});
