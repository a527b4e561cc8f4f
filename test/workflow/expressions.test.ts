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

test("a rendered value has a limit", () => {
  const facts = factsWith("x".repeat(17 * 1024 * 1024));
  expect(facts.text("${{ inputs.data }}")).toHaveLength(17 * 1024 * 1024);
  expect(() => facts.text("${{ inputs.data }}${{ inputs.data }}")).toThrow("limit of 32 MB");
  expect(() => facts.value(["${{ inputs.data }}", "${{ inputs.data }}"])).toThrow("limit of 32 MB");
});
