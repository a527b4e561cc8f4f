import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { checkCases, readCases } from "../../src/evals/read-cases.ts";
import { checked, says } from "../support/evals.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

function read(name, text, files = {}) {
  const root = scratch({ [name]: text, ...files });
  return readCases(join(root, name), root);
}

const formats = {
  "cases.json": (cases) => JSON.stringify(cases, null, "\t"),
  "cases.jsonl": (cases) => cases.map((one) => `${JSON.stringify(one)}\n`).join("\n"),
  "cases.yaml": (cases) => stringify(cases),
};

test("any text comes through each format, also with a byte-order mark and CRLF", async () => {
  const root = scratch();
  const text = fc.string({ unit: "grapheme", minLength: 1 }).map((text) => `<${text}>`);
  const property = fc.property(text, text, fc.boolean(), (input, expected, windows) => {
    for (const [name, write] of Object.entries(formats)) {
      const plain = write([says({ input, expected_output: expected }), says({ id: "two" })]);
      writeFiles(root, { [name]: windows ? `\ufeff${plain.replaceAll("\n", "\r\n")}` : plain });
      const { cases } = readCases(join(root, name), root);
      expect(cases).toMatchObject([{ input, expectation: { text: expected } }, { id: "two" }]);
    }
  });
  await fc.assert(property, { seed: 8, numRuns: 30 });
});

test.each(["42", "1.10", "007", "true", "1e3"])("YAML's %s is the text as typed", (typed) => {
  const { cases } = read("c.yaml", `- { id: 01, input: x, eval: exact, expected_output: ${typed} }`);
  expect(cases).toMatchObject([{ id: "01", expectation: { text: typed } }]);
});

test("JSON's numbers are as typed too, and null leaves a key out", () => {
  const line = '{"id": 1, "input": "x", "eval": "exact", "expected_output": 1.50, "criteria": null}';
  expect(read("c.jsonl", line)).toMatchObject({ cases: [{ id: "1", expectation: { text: "1.50" } }], warnings: [] });
});

test.each(Object.keys(formats))("every mistake in %s is reported at once, with its line", (name) => {
  const text = formats[name]([
    says(),
    says(),
    says({ id: "a", expected_ouput: "x" }),
    says({ id: "b", expected_output: " " }),
    says({ id: "c", eval: "regex", expected_output: "(a" }),
    says({ id: "d", eval: "regex", expected_output: "a*" }),
    { id: "e", input: "x", eval: "tool_match", expected_tools: [] },
    { id: "f", input: "x", eval: "llm_judge" },
    says({ id: "g", eval: "exakt" }),
    says({ id: "h", workspace: "nowhere" }),
    says({ id: "i", impossible: true }),
    checked("x", { id: "j", hidden: "." }),
    { id: "k", input: "x" },
  ]);
  const lineOf = (part) => text.split("\n").findIndex((line) => line.includes(part)) + 1;
  const mistakes = [
    "have 12 mistakes",
    'The id "one" is already on line',
    new RegExp(`${name}:${lineOf("expected_ouput")}:\\d+: .*Did you mean "expected_output"`),
    '"expected_output" is empty',
    new RegExp(`:${lineOf("(a")}:\\d+: This is not a valid pattern`),
    "matches any text",
    '"expected_tools" is empty',
    'needs "criteria" or "expected_output"',
    'Did you mean "exact"',
    "There is no folder",
    "An impossible case",
    "cannot be hidden",
    'needs "eval"',
  ];
  for (const mistake of mistakes) expect(() => read(name, text)).toThrow(mistake);
});

test.each([
  ["c.json", "", "has no cases"],
  ["c.json", "[]", "has no cases"],
  ["c.jsonl", "\n\n", "has no cases"],
  ["c.yaml", "# later\n", "This file is empty. Write one list of cases"],
  ["c.yaml", "id: a", "not a list"],
  ["c.json", '[\n{"id": "a"\n"input": "b"}]', "c.json:3:1: This is not valid JSON"],
  ["c.json", '{"id": "a"}\n{"id": "b"}', "name the file .jsonl"],
  ["c.jsonl", '{"id": "a", "id": "b"}\n{"id"\n7', /:1:13: "id" is set twice.*:2:\d+: .*JSON.*:3:1: .*must be a map/s],
  ["c.csv", "id,input", "ends in .json"],
])("%s holding %j is refused", (name, text, message) => {
  expect(() => read(name, text)).toThrow(message);
});

test("a JSON list is read from a .jsonl file too", () => {
  expect(read("c.jsonl", formats["cases.json"]([says()])).cases).toMatchObject([{ id: "one" }]);
});

test("a check's command is `check`, or else `command`, or else `expected_output`", () => {
  const cases = [{ check: "a", expected_output: "ok" }, { command: "b" }, { expected_output: "c" }];
  const suite = checkCases(
    cases.map((keys, id) => ({ id: `${id}`, input: "x", eval: "check", ...keys })),
    scratch(),
  );
  expect(suite.cases.map(({ expectation: { command, prints } }) => [command, prints])).toEqual([
    ["a", "ok"],
    ["b", undefined],
    ["c", undefined],
  ]);
});

test("an expectation that its kind does not use is named", () => {
  expect(checkCases([says({ criteria: "Polite" })], scratch()).warnings).toEqual([
    'cases:1: "criteria" plays no part in grading "one".',
  ]);
});
