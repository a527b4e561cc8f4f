import { visibleWidth } from "@earendil-works/pi-tui";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { askInTurn } from "../../src/pi/approvals.ts";
import { page } from "../../src/pi/page.ts";
import { shown } from "../../src/pi/shown.ts";
import { callView, questionView, replyView, reportView } from "../../src/pi/views.ts";

const colorless = { fg: (_, text) => text, bold: (text) => text };
const drawn = (lines, width = 80) => page(lines, colorless, 1).render(width);
const viewing = (expanded) => ({ expanded, expandKey: "ctrl+o" });

const runWith = (more) => ({
  runId: "run-1",
  title: "fix",
  status: "failed",
  reason: null,
  message: null,
  output: null,
  waits: [],
  usage: { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, usd: null },
  runningMs: 0,
  folder: "runs/run-1",
  steps: [],
  earlierSteps: 0,
  ...more,
});

test("no text reaches the terminal as a control, or passes the edge of the screen", async () => {
  const piece = fc.constantFrom(
    "\u001b[2J",
    "\u001b]0;t\u0007",
    "\u009b",
    "\r",
    "\n",
    "\t",
    "\u202e",
    "  ",
    "│ ",
    "漢字",
    "word",
  );
  const text = fc.array(piece, { maxLength: 60, size: "max" }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.property(text, fc.integer({ min: 10, max: 120 }), fc.boolean(), (text, width, expanded) => {
      const steps = [{ path: text, type: "check", status: "failed", detail: text, log: text, ms: 0 }];
      const waits = [{ type: "approval", id: "1", summary: text }];
      const run = runWith({ title: text, message: text, output: text, folder: text, steps, waits });
      const lines = [
        callView("chimera", { name: text, inputs: { [text]: text } }, viewing(expanded)),
        replyView({ text, ...shown([run]) }, viewing(expanded)),
        replyView({ text }, viewing(expanded)),
        reportView({ text }),
        questionView({ text }),
      ];
      // Cutting a line ends it with pi's own reset.
      const rows = drawn(lines.flat(), width).map((row) => row.replaceAll("\u001b[0m", ""));
      expect(rows.filter((row) => /[\p{Cc}\u202e]/u.test(row) || visibleWidth(row) > width)).toEqual([]);
    }),
    { seed: 7, numRuns: 60 },
  );
});

test("a compact run counts what it leaves out, and an expanded one shows it", () => {
  const steps = [1, 2, 3, 4, 5, 6, 7].map((visit) => ({ path: `test.${visit}`, type: "check", status: "ok", ms: 0 }));
  const said = { text: "", ...shown([runWith({ steps, earlierSteps: 10, output: [1, 2, 3, 4, 5, 6] })]) };
  const [compact, expanded] = [false, true].map((each) => drawn(replyView(said, viewing(each))).join("\n"));
  expect(compact).toMatch(/12 other steps\n +✓ test #3[\s\S]*3 more lines[\s\S]*ctrl\+o/);
  expect(expanded).toMatch(/10 other steps\n +✓ test \(check\)[\s\S]*│ \][\s\S]*runs\/run-1/);
});

describe("questions", () => {
  /** Dialogs that stay open until the test answers them. */
  function screen() {
    const open = [];
    const dialog = (title) => new Promise((answer) => open.push({ title, answer }));
    const ask = askInTurn({ select: dialog, input: dialog });
    return {
      open,
      ask: (summary, more) => ask({ runId: "run-1", id: "1", summary, signal: new AbortController().signal, ...more }),
      answer: async (value) => (await vi.waitUntil(() => open.shift(), { interval: 1 })).answer(value),
    };
  }

  test("come one at a time, each with all that would happen, and one that has lapsed is not shown", async () => {
    const { open, ask, answer } = screen();
    const answers = [
      ask("Run a command", { detail: "echo \u001b[8m\nrm x", reason: "it deletes" }),
      ask("Lapsed", { signal: AbortSignal.abort() }),
      ask("Third"),
    ];
    await vi.waitUntil(() => open.length > 0, { interval: 1 });
    expect(open.map(({ title }) => title)).toEqual([
      "Run run-1 asks: Run a command\nAsked because it deletes.\n│ echo \\u001b[8m\n│ rm x",
    ]);
    for (const value of ["Approve", "Reject", " too soon "]) await answer(value);
    expect(await Promise.all(answers)).toEqual([
      { approved: true },
      undefined,
      { approved: false, reason: "too soon" },
    ]);
  });

  test("one that is too long for a dialog is shown whole beside it", async () => {
    const [preview, select] = [vi.fn(), vi.fn()];
    const request = {
      runId: "run-1",
      summary: "Write",
      detail: "+line\n".repeat(500),
      signal: new AbortController().signal,
    };
    await askInTurn({ select }, preview)(request);
    expect(preview.mock.calls[0][0].match(/│ \+line/g)).toHaveLength(500);
    expect(select.mock.calls[0][0]).toBe("Run run-1 asks: Write\nThe whole request is shown above.");
  });

  test.each([[[undefined]], [["Decide later"]], [["Reject", undefined]]])("%j answers nothing", async (values) => {
    const { ask, answer } = screen();
    const asked = ask("Ship?");
    for (const value of values) await answer(value);
    expect(await asked).toBeUndefined();
  });
});
