// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflow templates
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { ExpressionError, Facts } from "../../src/workflow/expressions/facts.ts";
import { Withheld } from "../../src/workflow/results.ts";
import { compiled } from "./compile-support.ts";

const workflow = (output) => `
inputs:
  score: { type: number }
  count: { type: integer }
  scores: { type: array, items: { type: number } }
  note: { type: [string, "null"] }
  data: {}
steps:
  loop: { type: check, run: x, next: constructor }
  constructor: { type: parallel, each: inputs.scores, branch: { type: agent, prompt: x }, next: z }
  z: { type: done, output: ${JSON.stringify(output)} }`;

const all = compiled(workflow(""));
const [check, each] = all[0].steps;
const ran = { ok: true, error: "", exitCode: 0, stdout: "a\r\n\r\nb\n", stderr: "", log: "", timedOut: false };

function factsWith(data = { n: 7, half: 0.5 }) {
  const facts = new Facts(all[0], all, { score: 7, count: 4, scores: [7, 0.5], note: null, data }, { id: "r1" });
  facts.set(check, ran, 2);
  return facts;
}

test.each([
  ["inputs.score >= 7 && inputs.score == 7 && 7 == inputs.score && inputs.score != 8", true],
  ["inputs.count * 0.5 == 2 && inputs.count == 4.0 && double(inputs.count) == 4", true],
  ["[inputs.score / 2, inputs.count / 3, inputs.count % 3, 1 - inputs.data.half, -inputs.score]", [3.5, 1, 1, 0.5, -7]],
  ["(inputs.score + 1) * 2 + 0.5", 16.5],
  ["inputs.data.n % 2", 1],
  ["inputs.score in [6, 7] && 7 in inputs.scores && !(1 in []) && 0.5 in [1, 0.5]", true],
  ["inputs.scores.map(s, s / 2)", [3.5, 0.25]],
  ["inputs.scores.filter(s, s == 7).size() == 1.0", true],
  ["inputs.count > 1 ? 1 : 0.5", 1],
  ["inputs.note == null && null == inputs.note && 'a' != inputs.note", true],
  ["steps.loop.stdout.lines()", ["a", "b"]],
  ["steps.loop.stdout.lines().map(l, l + '!').join(' ')", "a! b!"],
  ["[steps.loop.visits, run.id, run.workflow]", [2, "r1", "w"]],
  ["has(steps.constructor)", false],
  ["steps.?constructor.?error.orValue('none') + steps.?loop.?error.orValue('none')", "none"],
  ["toJson({'a': {'b': inputs.count}})", '{"a":{"b":4}}'],
  ["fromJson('{\"a\": [1]}').a[0] + 1", 2],
  ["['LGTM'.matches('(?i)lgtm'), matches('a\\nb', '(?m)^b$'), 'a\\nb'.matches('^b')]", [true, true, false]],
  ["['é', '1', '😀'].filter(c, c.matches(r'^\\pL\\z') || c.matches('^[[:digit:]]$'))", ["é", "1"]],
  ["[int('12\\n'), int('  -3'), int('+007'), int(2.9), uint(' 4\\r\\n') == 4u]", [12, -3, 7, 2, true]],
  ["[double('1.5\\n'), double('.5'), double('-2E3'), double('0e9'), bool('true\\n')]", [1.5, 0.5, -2000, 0, true]],
  ["['1', ' 2'].map(n, int(n) + 1)", [2, 3]],
  ["[fromJson('1.0') / fromJson('2.0'), fromJson('1') / fromJson('2'), fromJson('1e0') / 4]", [0.5, 0, 0.25]],
  ["string(fromJson('[9007199254740993]')[0])", "9007199254740993"],
  ["cel.bind(n, inputs.count, n == 4.0)", true],
  ["'}}' + \"${{\" + '''it's'''", "}}${{it's"],
])("%s compiles, and gives %j", (expression, value) => {
  const template = `\${{ ${expression} }}`;
  compiled(workflow(template));
  expect(factsWith().value(template)).toEqual(value);
});

test("in text, strings go in as they are and the rest as JSON", () => {
  const text = factsWith("${{ run.id }} $&").text("${{ inputs.data }}|${{inputs.scores}}|${{ null }}|${{ {'a':1}}}|}}");
  expect(text).toBe('${{ run.id }} $&|[7,0.5]|null|{"a":1}|}}');
});

test("a value keeps its type only where it is one whole expression", () => {
  const value = { a: ["${{ inputs.count }}\n", "${{ inputs.count }}${{ 2 }}", 1, null] };
  expect(factsWith().value(value)).toEqual({ a: [4, "42", 1, null] });
});

test("an item has the type that its list declares, and does not leak", () => {
  const facts = factsWith();
  expect(facts.withItem(each, 7, 3).text("${{ item / 2 }} ${{ index }} ${{ steps.loop.ok }}")).toBe("3.5 3 true");
  expect(() => facts.text("${{ item }}")).toThrow(ExpressionError);
});

test("keys that mean something to JavaScript are data", () => {
  const json = '{"__proto__":{"a":1},"constructor":"c"}';
  const facts = factsWith(JSON.parse(json));
  expect(JSON.stringify(facts.value("${{ inputs.data }}"))).toBe(json);
  expect(
    facts.text("${{ inputs.data.__proto__.a }}${{ inputs.data.constructor }}${{ has(inputs.data.toString) }}"),
  ).toBe("1cfalse");
});

test("any JSON passes through unchanged", () =>
  fc.assert(
    fc.property(fc.json(), (json) => factsWith(JSON.parse(json)).text("${{ toJson(inputs.data) }}") === json),
    { seed: 1 },
  ));

test.each([
  "steps.loop.stdout",
  "steps.loop",
  "toJson(steps)",
  "steps.?loop.?stdout.orValue('')",
  "size(steps.loop.stdout)",
])("%s cannot read a withheld value", (expression) => {
  const facts = factsWith();
  facts.set(check, { ...ran, stdout: new Withheld("it printed too much") }, 1);
  expect(() => facts.text(`\${{ ${expression} }}`)).toThrow(/^Cannot evaluate .*it printed too much$/);
  expect(facts.holds("steps.loop.exitCode == 0")).toBe(true);
});

test.each([
  [(facts) => facts.text("${{ steps.constructor.ok }}"), /`steps.constructor.ok`.*has\(\)/],
  [(facts) => facts.holds("inputs.data"), /gave a map, and must give true or false/],
  [(facts) => facts.list("inputs.data.n"), /must give a list/],
  [(facts) => facts.value("${{ inputs.score / 0 }}"), /JSON cannot hold/],
  [(facts) => facts.value("${{ 9007199254740993 }}"), /JSON cannot hold/],
  [(facts) => facts.value("${{ fromJson('{') }}"), /fromJson.*JSON/],
])("a failure names its expression: %#", (use, words) => {
  expect(() => use(factsWith())).toThrow(words);
  expect(() => use(factsWith())).toThrow(ExpressionError);
});

test.each([
  ...["", " \n", "0x10", "0X10", "0b1", "0o7", "1_000", "1 2", "-", "NaN", "Infinity"].flatMap((text) =>
    ["int", "uint", "double"].map((name) => [name, text, "in decimal digits"]),
  ),
  ["int", "1.5", "not a whole number"],
  ["int", "9223372036854775808", "64-bit"],
  ["double", "1e999", "does not fit"],
  ["fromJson", '{"id": 12345678901234567890}', "64-bit"],
  ["fromJson", "[1e-999]", "does not fit"],
  ["fromJson", "[01]", "JSON"],
  ["fromJson", "9007199254740993", "JSON cannot hold"],
  ["'a'.matches", "(?=a)", "error parsing regexp"],
  ["'a'.matches", 1, "string.matches(int)"],
])("%s(%j) is an error", (name, data, words) => {
  expect(() => factsWith(data).value(`\${{ ${name}(inputs.data) }}`)).toThrow(words);
});

test("fromJson reads whatever toJson writes", () =>
  fc.assert(
    fc.property(fc.json({ stringUnit: fc.constantFrom(...'"\\1.e-a') }), (json) => {
      fc.pre(!/\d{16}/.test(json.replace(/\.\d+/g, "")));
      return factsWith(json).text("${{ toJson(fromJson(inputs.data)) }}") === json;
    }),
    { seed: 1, examples: [['{"__proto__":{"a":1},"constructor":"\\\\","b":2.5}']] },
  ));

test("a pattern that would backtrack without end gives its answer", () => {
  expect(factsWith(`${"a".repeat(10_000)}!`).holds("inputs.data.matches('^(a+)+$')")).toBe(false);
});

test("a rendered value has a limit", () => {
  const facts = factsWith("x".repeat(17 * 1024 * 1024));
  expect(facts.text("${{ inputs.data }}")).toHaveLength(17 * 1024 * 1024);
  expect(() => facts.text("${{ inputs.data }}${{ inputs.data }}")).toThrow("limit of 32 MB");
  expect(() => facts.value(["${{ inputs.data }}", "${{ inputs.data }}"])).toThrow("limit of 32 MB");
});
