import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { widthOf, withinMargins } from "../../src/cli/layout.ts";
import { commandIn, goalIn } from "../../src/cli/repl/input.ts";
import { ReplyStream, renderReply } from "../../src/cli/repl/reply-stream.ts";
import { grantFor } from "../../src/sdk/chat/grants.ts";

const shown = (text, width = 30) => renderReply(text, width).slice(1);

const prose = [
  ...["\n", "\n\n", "\n\n", "\n\n", "\r\n", "\r", " ", "  ", "\t", "word", "two words ", "漢字かな", "😀", "\ufeff"],
  ...["# ", "#", "- ", "1. ", "2", ". ", "> ", "---", "===", "**", "*", "`", "~~", "\\", "<div>", "<!--", "-->"],
  ...["| a | b |\n", "|---|--:|\n", "[x]", "[x]: /there", "(here)", "\x1b", "[31m", "\x9b", "&#x202e;", "&#13;"],
];
const replies = fc
  .array(fc.constantFrom(...prose, "```", "```js\n", "~~~", "    "), { minLength: 10, maxLength: 60 })
  .map((parts) => parts.join(""));

/** Streams `text` in pieces of these sizes, and gives what was printed on the way. */
function stream(reply, text, sizes, height) {
  const printed = [];
  for (let at = 0, n = 0; at < text.length; n++) {
    const size = sizes[n % sizes.length];
    reply.add(text.slice(at, at + size));
    at += size;
    const { done, live } = reply.frame(30, height);
    expect(live.length).toBeLessThanOrEqual(height);
    expect([...done, ...live].join("")).not.toMatch(/[^\P{Cc}\t]|\u202e/u);
    printed.push(...done);
  }
  return printed;
}

describe("a reply", () => {
  test("with thousands of marks in one paragraph keeps them as text", () => {
    expect(shown("[a](b) ".repeat(1001))[0]).toBe("[a](b) [a](b) [a](b) [a](b)");
    expect(shown("[a](b) ".repeat(1000))[0]).toMatch(/^a \(b\) /);
  });

  test("renders the same in any pieces as whole, also after a failed try, and its escapes stay text", async () => {
    let printedEarly = 0;
    const sizes = fc.array(fc.integer({ min: 1, max: 24 }), { minLength: 1, maxLength: 5 });
    await fc.assert(
      fc.property(replies, sizes, fc.integer({ min: 1, max: 6 }), fc.nat(60), (text, sizes, height, failsAt) => {
        const reply = new ReplyStream();
        const printed = stream(reply, text.slice(0, failsAt), sizes, height);
        reply.discard();
        printed.push(...stream(reply, text, sizes, height));
        printedEarly += Number(printed.length > 0);
        expect([...printed, ...reply.end(30)]).toEqual(renderReply(text, 30));
      }),
      { seed: 6, numRuns: 80, examples: [["\tcode\n\n*\n", [1], 1, 0]] },
    );
    expect(printedEarly).toBeGreaterThan(30);
  });

  test("of a failed try leaves nothing if it fitted the screen, and is marked as replaced if it did not", () => {
    for (const [height, left] of [
      [20, ""],
      [2, "One.(The reply above was cut off. This one takes its place.)"],
    ]) {
      const reply = new ReplyStream();
      const printed = stream(reply, "One.\n\nTwo.\n\nThr", [4], height);
      reply.discard();
      expect([...printed, ...reply.end(30, "Other.")].join("")).toBe(`${left}Other.`);
    }
  });

  test("is wrapped by columns, with lists and quotes hanging", () => {
    expect(
      shown("## Title\n\n1. one two three four five six seven\n   - in\n\n> quoted [docs](http://d.test)"),
    ).toEqual([
      ...["## Title", "", "1. one two three four five six", "   seven", "   • in", ""],
      "▎ quoted docs (http://d.test)",
    ]);
    expect(shown("漢".repeat(20)).map(widthOf)).toEqual([30, 10]);
  });

  test("has its code at the margin and unwrapped, also inside a list", () => {
    const line = `\tif (${"long && ".repeat(9)}x) *y*`;
    expect(shown(`- run:\n  \`\`\`c\n  ${line}\n  \`\`\``, 12)).toEqual([
      "• run:",
      "── c ───────",
      line,
      "─".repeat(12),
    ]);
  });

  test("has its tables aligned, wrapped, or turned into records, as the width allows", () => {
    const table = "| Name | Count |\n|---|--:|\n| 漢字 and more words | 7 |";
    expect(shown(table)).toEqual([
      "Name                 Count",
      "───────────────────  ─────",
      "漢字 and more words      7",
    ]);
    expect(shown(table, 18).slice(2)).toEqual(["漢字 and         7", "more words"]);
    expect(shown(table, 14)).toEqual(["Name: 漢字 and", "more words", "Count: 7"]);
  });

  test("that is nested very deeply is still shown", () => {
    expect(shown(`${">".repeat(500)} deep`, 80).join("")).toContain("deep");
  });
});

describe("what is typed", () => {
  test.each([
    ["/cost", { name: "/cost", args: "" }],
    ["/run a\nb", { name: "/run", args: "a\nb" }],
    ["/cots now", { name: "/cots", args: "now" }],
    ["/usr/bin is on my PATH", undefined],
    ["/tmp is full", undefined],
    ["/notes.txt", undefined],
    ["see /cost", undefined],
  ])("%j", (text, command) => expect(commandIn(text, ["/cost", "/run"])).toEqual(command));

  test.each([
    ["Don't break it", { goal: "Don't break it", checks: [] }],
    [
      "Fix --check npm test --check='make a' --worktree",
      { goal: "Fix", checks: ["npm test", "make a"], worktree: true },
    ],
    [
      `"Add a --check flag" --check "prettier --check ."`,
      { goal: "Add a --check flag", checks: ["prettier --check ."] },
    ],
    [`Add --checksum --check "./a b" x`, { goal: "Add --checksum", checks: [`"./a b" x`] }],
  ])("/run %s", (args, request) => expect(goalIn(args)).toMatchObject(request));

  test.each(["", "--check true", "Fix --check", "Fix --worktree now"])("/run %s is refused", (args) =>
    expect(() => goalIn(args)).toThrow(/For example/),
  );
});

test("a grant covers no other command, no wider use of the same one, and no high-risk file", () => {
  const key = (summary, detail, reason) => grantFor({ summary, detail, reason })?.key;
  const keys = [
    key("bash rm -rf a", "rm -rf a", "it deletes recursively"),
    key("bash rm -rf a", "rm -rf a\n/", "it deletes recursively"),
    key("bash rm -rf a", "rm -rf a", "it asks for the network"),
    key("edit a", "@@", "it makes a change"),
  ];
  expect(new Set(keys.filter(Boolean)).size).toBe(4);
  expect(key("write .env", "@@", ".env is a secret file")).toBeUndefined();
  expect(key("Work on this plan?", "1. fix", "you asked to review it")).toBeUndefined();
});

test("a long line of progress breaks between words, and stays behind its gutter", () => {
  const rows = withinMargins("Short\n    │ one two three four five six seven", 26).split("\n");
  expect(rows.map((row) => row.trimEnd())).toEqual(["Short", "    │ one two three", "    │ four five six seven"]);
});
