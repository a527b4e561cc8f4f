import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { merge } from "../../examples/sdk-reviewer/merge.ts";
import { readOptions } from "../../examples/sdk-reviewer/options.ts";
import { toMarkdown } from "../../examples/sdk-reviewer/report/markdown.ts";
import { toSarif } from "../../examples/sdk-reviewer/report/sarif.ts";
import { toJson, toText } from "../../examples/sdk-reviewer/report/terminal.ts";
import { showPart, split } from "../../examples/sdk-reviewer/split.ts";
import { checkout } from "../support/cli.ts";
import { finding } from "./reviewing.ts";

test("the reviewer imports only itself, the package root, zod and Node's modules", () => {
  const root = join(checkout, "examples/sdk-reviewer");
  const imports = readdirSync(root, { recursive: true })
    .filter((name) => name.endsWith(".ts"))
    .flatMap((name) =>
      [...readFileSync(join(root, name), "utf8").matchAll(/\b(?:from|import|require)[ (]"([^"]+)"/g)].map(
        ([, target]) => (target.startsWith(".") ? resolve(root, dirname(name), target) : target),
      ),
    );
  const outside = imports.filter((target) => !target.startsWith(`${root}/`) && !target.startsWith("node:"));
  expect(new Set(outside)).toEqual(new Set(["vera", "zod"]));
});

test("splitting keeps every character in order, within the limit, and cuts no file that fits", async () => {
  const text = fc.tuple(fc.constantFrom("x", "é", "😀", ""), fc.nat(900)).map(([unit, times]) => unit.repeat(times));
  const hunks = fc.array(fc.array(text, { minLength: 1, maxLength: 6 }), { maxLength: 3 });
  const content = (files) =>
    files
      .flatMap(({ path, hunks }) =>
        hunks.flat().flatMap(({ number, text }) => [...text].map((unit) => path + number + unit)),
      )
      .join();
  const property = fc.property(
    fc.array(hunks, { maxLength: 4 }),
    fc.integer({ min: 1000, max: 9000 }),
    (texts, limit) => {
      const files = texts.map((hunks, index) => ({
        path: `file${index}`,
        summary: "added",
        hunks: hunks.map((lines) => lines.map((text, number) => ({ sign: "+", number, text }))),
      }));
      const parts = split(files, limit);
      expect(content(parts.flat())).toBe(content(files));
      for (const part of parts) expect(Buffer.byteLength(showPart(part))).toBeLessThanOrEqual(limit);
      for (const file of files) if (Buffer.byteLength(showPart([file])) <= limit) expect(parts.flat()).toContain(file);
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 50 });
});

test.each([
  ["the same words", "security", {}, 1],
  ["the same words from one lens", "correctness", {}, 1],
  ["other words for it", "security", { summary: "add() subtracts the arguments instead of adding" }, 1],
  ["a neighbouring line", "security", { line: 2 }, 1],
  ["a neighbouring line from one lens", "correctness", { line: 2 }, 2],
  ["another defect on the line", "security", { summary: "add overflows for large numbers" }, 2],
  ["a distant line", "security", { line: 50 }, 2],
  ["another file", "security", { file: "b.js" }, 2],
])("merging: %s", (_, lens, fields, groups) => {
  expect(
    merge([
      { lens: "correctness", finding: finding() },
      { lens, finding: finding(fields) },
    ]),
  ).toHaveLength(groups);
});

describe("reports", () => {
  const hostile =
    "EVIL \u001b[2J\u009b\u202e <img src=x> ![a](https://e.invalid) {0} @EVIL `\n```\n\n# EVIL\r::error::EVIL";
  function report(fields = {}) {
    const texts = { summary: hostile, mechanism: hostile, evidence: hostile, file: hostile, reasoning: hostile };
    const judged = finding({
      ...texts,
      lenses: ["security"],
      duplicates: [],
      verdict: "upheld",
      citation: "valid",
      ...fields,
    });
    return {
      status: "incomplete",
      target: { files: ["first.js"] },
      findings: [judged],
      refuted: [judged],
      failures: [{ pass: "security", files: [hostile], kind: "output", message: hostile }],
      omitted: [{ file: hostile, reason: "binary" }],
      models: [],
      usage: {},
    };
  }

  test.each([toText, toJson, toMarkdown, toSarif])("hold no terminal control (%#)", (render) => {
    expect(render(report())).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  });

  test("keep a model's text whole in JSON, and off the start of a line in the terminal", () => {
    expect(JSON.parse(toJson(report()))).toEqual(report());
    expect(toText(report())).not.toMatch(/^\s*(#|::|`)/m);
  });

  test("keep it inside code in Markdown", () => {
    const markdown = toMarkdown(report());
    const prose = markdown.replace(/^(`{3,})text\n.*?\n\1`*$/gms, "").replace(/(`+) .*? \1(?!`)/g, "");
    expect(markdown).toContain("<img src=x>");
    expect(prose).not.toMatch(/EVIL|[<[@`]/);
  });

  test("give SARIF no link or placeholder, and only places that exist", () => {
    const result = (citation) => JSON.parse(toSarif(report({ file: "a b/é#.js", citation }))).runs[0].results[0];
    const artifactLocation = { uri: "a%20b/%C3%A9%23.js", uriBaseId: "%SRCROOT%" };
    expect(result("valid").message.text).toContain("!\\[a\\](https://e.invalid) {{0}}");
    expect(result("valid").locations).toEqual([{ physicalLocation: { artifactLocation, region: { startLine: 1 } } }]);
    expect(result("no_such_line").locations).toEqual([{ physicalLocation: { artifactLocation } }]);
    expect(result("no_such_file").locations[0].physicalLocation.artifactLocation.uri).toBe("first.js");
  });
});

test.each([
  ["", "exactly one of"],
  ["--uncommitted --base main", "exactly one of"],
  ["--commit a --commit b", "given twice"],
  ["--base=", "needs a value"],
  ["--uncommitted --jsno", "--jsno"],
  ["--uncommitted --fail-on major", "critical, high, medium, low"],
  ["--uncommitted --json --sarif", "cannot both print"],
  ["--uncommitted --json r --sarif r", "a file of its own"],
  ["--uncommitted --sarif no/such/folder", "Cannot write"],
  ["--uncommitted --budget-usd 0", "above 0"],
])("refuses the arguments %j", (args, message) => {
  expect(() => readOptions(args.match(/\S+/g) ?? [])).toThrow(message);
});

test("one summary with and without a line is one finding", () => {
  expect(merge([10, undefined].map((line, at) => ({ lens: `lens-${at}`, finding: finding({ line }) })))).toHaveLength(
    1,
  );
});

test("a model's text is no command for a CI runner, and keeps its value", () => {
  const text = "##[error]x ##vso[task.complete]";
  expect([toJson(text).includes("["), JSON.parse(toJson(text))]).toEqual([false, text]);
});
