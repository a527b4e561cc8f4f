// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflow templates
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { gateTest, pathTest, postorder } from "../../src/workflow/language/graph.ts";
import { mermaidOf } from "../../src/workflow/language/mermaid.ts";
import { workflowJsonSchema } from "../../src/workflow/language/schema.ts";
import { describeMistake } from "../../src/workflow/library.ts";
import { compiled, outcomeOf, sample } from "./compile-support.ts";
import { brokenWorkflows, seed, soundWorkflows, workflowTexts } from "./generated.ts";

const said = (text) => outcomeOf(text).mistakes.map(describeMistake);
const step = (keys) => `steps:\n  a: { ${keys}, next: z }\n  z: { type: done }\n`;

/** The text has exactly one mistake, at the place marked `‸`. */
function expectMistake(marked, words) {
  const lines = marked.slice(0, marked.indexOf("‸")).split("\n");
  const found = said(marked.replace("‸", ""));
  expect(found).toEqual([expect.stringContaining(words)]);
  expect(found[0].split(": ")[0]).toBe(`w.yaml:${lines.length}:${lines.at(-1).length + 1}`);
}

test("the sample compiles to plain JSON with its defaults", () => {
  const [definition] = compiled(sample);
  expect(JSON.parse(JSON.stringify(definition))).toStrictEqual(definition);
  expect(definition).toMatchObject({ name: "fix-until-green", visible: true, start: "implement", source: sample });
  expect(definition.steps[1]).toEqual({
    ...{
      id: "test",
      line: 16,
      type: "check",
      run: "npm test",
      env: {},
      protect: false,
      network: false,
      repeatable: false,
    },
    ...{ retries: 0, backoffMs: 1000, timeoutMs: 600_000, maxVisits: 10, success: "audit", failure: "implement" },
  });
  expect(definition.steps[2]).toMatchObject({ require: "all", branches: [{ timeoutMs: 1_800_000 }, { id: "review" }] });
});

test("scalars that stand for text stay as they were typed", () => {
  const [{ steps }] = compiled(
    step("type: check, run: true, timeout: 1h30m, env: { A: 1.10, B: 007, C: True, D: '' }"),
  );
  expect(steps[0]).toMatchObject({ run: "true", timeoutMs: 5_400_000, env: { A: "1.10", B: "007", C: "True", D: "" } });
});

test("other programs' tool names become Vera's", () => {
  const [{ steps }] = compiled(step("type: agent, prompt: x, tools: [Read, read, Shell, lookup]"));
  expect(steps[0].tools).toEqual(["read", "bash", "lookup"]);
});

test("an each is bare, and its branch has the step's id", () => {
  const [{ steps }] = compiled(
    step('type: parallel, each: "${{ [1] }}", branch: { type: agent, prompt: "${{ item }}" }'),
  );
  expect(steps[0]).toMatchObject({ each: "[1]", concurrency: 4, branch: { id: "a" } });
});

describe("one mistake gives one message, at its place", () => {
  test.each([
    ["    next: test", "    ‸nxet: test", 'Did you mean "next"?'],
    ["    next: test", "    next: ‸tset", 'Did you mean "test"?'],
    ["    next: test", "    next: ‸elsewhere", "The steps are: implement"],
    ["    next: test", "    ‸onSuccess: test\n    next: test", "on: { success"],
    ["    next: test", "    next: ‸test\n    on: { success: test }", "same thing"],
    ["{ success: audit", "{ ‸sucess: audit", 'Did you mean "success"?'],
    ["failure: implement", "‸failur: implement", 'Did you mean "failure"?'],
    ["steps:\n", "‸step:\n", 'Did you mean "steps"?'],
    ["steps:\n", "start: ‸implemnt\nsteps:\n", 'Did you mean "implement"?'],
    ["type: check\n", "type: ‸chek\n", 'Did you mean "check"?'],
    ["agent: coder", "agent: ‸codr", 'Did you mean "coder"?'],
    ["retries: 1", "tools: [read, ‸grpe]", 'Did you mean "grep"?'],
    ["retries: 1", "tools: [‸'Bash(git:*)']", "no tool"],
    ["retries: 1", "retries: ‸101", "at most 100"],
    ["retries: 1", "retries: ‸1.5", "whole number"],
    ["retries: 1", "instructions: ‸${{ inputs.task }}", "plain text"],
    ["retries: 1", "retries: 1\n    ‸retries: 2", "already a key, on line 13"],
    ["timeout: 10m", "timeout: ‸600", "600s"],
    ["timeout: 10m", "timeout: ‸10 minutes", "1h30m"],
    ["timeout: 10m", "timeout: ‸0s", "more than zero"],
    ["timeout: 10m", "timeout: ‸9999h", "limit of 500h"],
    ["run: npm test", "run: npm test ‸${{ inputs.dir }}", "env: {"],
    ["run: npm test", "run: ‸! grep TODO a", "quotes"],
    ["    run: npm test", "‸\trun: npm test", "spaces"],
    ["posture: readonly", "posture: ‸read-only", 'Did you mean "readonly"?'],
    ["posture: readonly", "‸next: verdict", "parallel step itself"],
    ["lint: { type: check", "lint: { type: ‸goal", "agent, check, approval, workflow"],
    ["lint: {", "‸run-lint: {", "run_tests"],
    ["lint: {", "‸in: {", "reserve"],
    ["env: { DIR", "env: { ‸A-B", "name of a variable"],
    ["visable: true", "visable: ‸no", "true or false"],
    ["visable: true", "visable: true\nvisible: ‸false", "disagree"],
    ["task: { type: string }", "task: ‸string", "{ type: string }"],
    ["task: { type: string }", "task: { type: string, ‸required: true }", 'unless it has a "default"'],
    ["task: { type: string }", "task: { type: ‸strng }", 'Did you mean "string"?'],
    ["task: { type: string }", "task: { type: string, ‸minLenght: 1 }", 'Did you mean "minLength"?'],
    ["task: { type: string }", "task: ‸{ type: string, pattern: '(' }", "cannot be checked"],
    ["task: { type: string }", "task: ‸{ $ref: '#' }", "circle"],
    ["task: { type: string }", "task: { ‸minimum: 1 }", 'without "type: number"'],
    ["task: { type: string }", "task: { type: string, ‸not: { const: a } }", "cannot check"],
    ["default: src", "default: ‸3", "does not fit"],
    ["required: [ok]", "required: [‸okk]", 'Did you mean "ok"?'],
    ["output.ok, next", "output.‸okay, next", "The fields are: ok"],
    ["  verdict:\n", "  verdict: { type: done }\n  ‸verdict:\n", "already a key"],
    ["when: steps.audit.branches.review.output.ok", "when: ‸steps.test.stdout", "true or false"],
    ["when: steps.audit.branches.review.output.ok", "when: ‸steps.test.exitCode == 'a'", "does not apply"],
    ["when: steps.audit.branches.review.output.ok", "when: ‸!steps.test.ok", "quotes"],
    ["when: steps.audit.branches.review.output.ok", "when: ‸!a && b", "quotes"],
    ["when: steps.audit.branches.review.output.ok", "when: steps.test.ok ‸and true", "&&"],
    ["{ next: giveUp }", "‸{ when: 'true', next: giveUp }", "no default"],
    ["has(steps.test)", "has(steps.‸tets)", 'Did you mean "test"?'],
    ["has(steps.test) ? steps.test.stdout : ''", "steps.‸test.stdout", "has(steps.test) ? … : ''"],
    ["has(steps.test) ? steps.test.stdout : ''", "steps.?test.?‸stdot.orValue('')", 'Did you mean "stdout"?'],
    ["has(steps.test) ? steps.test.stdout : ''", "‸steps.?test.?stdout", "orValue"],
    ["inputs.task }}", "‸task }}", 'Did you mean "inputs.task"?'],
    ["inputs.task }}", "‸item }}", '"each"'],
    ["inputs.task }}", "inputs.task.‸length }}", "size(inputs.task)"],
    ["inputs.task }}", "‸inputs.task.line() }}", 'Did you mean "lines"?'],
    ["inputs.dir }}", "steps.‸audit.branches.review.text }}", "cannot have run"],
    ["inputs.dir }}", "steps.‸verdict.next }}", 'No path leads from "verdict" to "audit"'],
    ["steps.implement.text", "steps.implement.‸output", '"output" schema'],
    ["Review the uncommitted change.", "Review ‸${{ inputs.dir }", "never closed"],
    ["Review the uncommitted change.", "|\n          One\n\n            two ${{ inputs.‸dri }}", '"dir"'],
    ["Review the uncommitted change.", ">- # note\n          One\n          ${{ inputs.‸dri }}", '"dir"'],
    ["Review the uncommitted change.", "'It''s ${{ inputs.‸dri }}'", '"dir"'],
    ["Review the uncommitted change.", '"\\"a\\"\\n\\u00e9 ${{ inputs.‸dri }}"', '"dir"'],
    ["Review the uncommitted change.", "‸*nothing", "No anchor"],
    ["defects }\n", "defects }\n  ‸spare: { type: done }\n", "never be reached"],
    [
      "giveUp: { type: fail, message: The review found defects }",
      "‸giveUp: { type: approval, message: x, next: giveUp }",
      "no way",
    ],
    ["defects }\n", "defects }\n‸---\nsteps: {}\n", "second YAML document"],
  ])("%j as %j", (before, after, words) =>
    expectMistake(
      sample.replace(before, () => after),
      words,
    ),
  );

  test.each([
    ["‸", "empty"],
    ["‸```yaml\nsteps: {}\n```\n", "Markdown fence"],
    ["‸name:\u00a0a\nsteps: {}\n", "no-break"],
    ["‸# nothing\n", "empty"],
    ["‸- a\n", "must be a map"],
    ["steps:\n  ‸- { type: done }\n", 'no "- "'],
    ["steps: ‸{}", "empty"],
    ["steps:\n  ‸a: { type: agent, prompt: x }\n  z: { type: done }", "what follows"],
    ["steps:\n  ‸a: { type: parallel, each: '[1]', next: z }\n  z: { type: done }", 'one "branch"'],
    [step("type: parallel, each: ‸run.id, branch: { type: approval, message: x }"), "must give a list"],
    [
      step("type: parallel, each: \"[{'a': 1}]\", branch: { type: approval, message: '${{ item.‸b }}' }"),
      "The fields are: a",
    ],
    [step("type: goal, goal: x, checks: ['a ‸${{ run.id }}']"), "shell code"],
    [step("type: approval, message: x, ‸timeout: 1m"), "belongs to steps of type agent"],
  ])("%j", expectMistake);
});

test("mistakes of every kind come at once, in the order of the file", () => {
  const text = sample
    .replace("retries: 1", "retries: many")
    .replace("next: verdict", "next: verdct")
    .replace("output.ok,", "output.fine,")
    .replace("steps.implement.text", "steps.implement.txt")
    .concat("  spare: { type: done }\n");
  expect(outcomeOf(text).mistakes.map(({ line }) => line)).toEqual([13, 31, 35, 37, 39]);
});

test.each([
  "steps.?test.stdout.orValue('')",
  "has(steps.test) && !steps.test.ok",
  "'test' in steps ? steps['test'].exitCode : 'none'",
  "has(steps.implement) ? steps.implement.visits : 0",
  "[{'test': 1}].map(steps, steps.test)",
  "inputs.task.lines().exists(line, steps.test.stdout.contains(line))",
  "inputs.task != null",
])("%s could be right in the first step", (expression) => {
  expect(said(sample.replace("has(steps.test) ? steps.test.stdout : ''", expression))).toEqual([]);
});

describe("what an expression can never find", () => {
  const flow = ({ passed = "true", failed = "true", retry = "z" }) => `inputs:
  level: { type: integer, enum: [-1, 2] }
  tags: { type: array, items: { anyOf: [{ const: x }, { const: y }] } }
  free: { anyOf: [{ const: x }, { type: string }] }
steps:
  a:
    type: agent
    prompt: "\${{ has(steps.a) ? steps.a.error : '' }}"
    output: { type: object, properties: { k: { enum: [pass, fail] } } }
    on: { success: good, failure: bad }
  good: { type: decision, decide: [{ when: "${passed}", next: ${retry} }, { next: z }] }
  bad: { type: decision, decide: [{ when: "${failed}", next: a }, { next: z }] }
  z: { type: done, output: "\${{ [steps.a.output.k, steps.good.next == 'z'] }}" }`;

  test.each([
    [{ failed: "steps.‸a.output.k == 'pass'" }, "only its failure leads"],
    [{ failed: "steps.‸a.output.k == 'pass'", retry: "a" }, "only its failure leads"],
    [{ failed: "inputs.level == 2 && steps.‸a['output'].k == 'pass'" }, "only its failure leads"],
    [{ failed: "has(steps.‸a.output.k)" }, "steps.a.error"],
    [{ passed: "steps.a.output.k == ‸'passed'" }, 'Did you mean "pass"?'],
    [{ passed: "‸'nothing' != steps.a.output.k" }, "are: pass, fail"],
    [{ passed: "steps.a.output.k in ['pass', ‸'FAIL']" }, 'Did you mean "fail"?'],
    [{ passed: "‸'w' in inputs.tags" }, "are: x, y"],
    [{ passed: "inputs.tags.exists(tag, tag == ‸'w')" }, "are: x, y"],
    [{ passed: "inputs.level == ‸-2" }, "are: -1, 2"],
    [{ passed: "steps.bad.next == ‸'good'" }, "are: a, z"],
    [{ passed: "steps.a.text.matches(‸'(?=a)')" }, "RE2"],
    [{ passed: "matches(steps.a.text, ‸'(')" }, "missing closing )"],
    [{ passed: "‸int(duration('1h')) > 0" }, "no matching overload"],
  ])("%j", (parts, words) => expectMistake(flow(parts), words));

  test.each([
    { failed: "steps.a.output.k == 'pass'", retry: "bad" },
    { failed: "steps.a.ok && steps.a.output.k == 'pass'" },
    { failed: "has(steps.a.output) && steps.a.output.k == 'pass'" },
    { failed: "steps.a.?output.k.orValue('none') == 'none'" },
    { failed: "steps.?a.output.k.orValue('none') == 'none'" },
    { passed: "steps.a.output.k != null && steps.a.output.k + 'ed' == 'passed'" },
    { passed: "(inputs.level == 2.0 ? steps.a.output.k : 'other') == 'other'" },
    { passed: "inputs.level == -1 && -inputs.level == 1" },
    { passed: "inputs.free == 'w' && 'w' in inputs.tags + ['w']" },
    { passed: "steps.a.text.matches('(?i)lgtm')" },
  ])("%j could be right", (parts) => expect(said(flow(parts))).toEqual([]));
});

describe("limits", () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`).join("\n");
  const tower = Array.from({ length: 99 }, (_, n) => `x-${n + 1}: &a${n + 1} [*a${n}]`).join("\n");
  test.each([
    ["flow nesting", `a: ${"[".repeat(1_000_000)}`, "limit of 64 levels"],
    ["block nesting", "- ".repeat(1_000_000), "limit of 64 levels"],
    ["nesting by aliases", `x-0: &a0 a\n${tower}`, "limit of 64 levels"],
    ["an alias bomb", `x-0: &a0 a\n${bomb}`, "limit of 4 MB"],
    ["an alias of itself", "x-0: &a [*a]", "No anchor"],
    ["a deep expression", step(`type: agent, prompt: "\${{ ${"(".repeat(50_000)} }}"`), "maxDepth (100)"],
    ["a long expression", step(`type: agent, prompt: "\${{ 1${"+1".repeat(50_000)} }}"`), "maxAstNodes (1500)"],
  ])("%s is refused", (_, text, words) => expect(said(text)).toEqual([expect.stringContaining(words)]));

  test("a long chain of steps compiles", () => {
    const steps = Array.from({ length: 2000 }, (_, n) => `  s${n}: { <<: *ask, next: s${n + 1} }`);
    const text = `x-ask: &ask { type: agent, prompt: x }\nsteps:\n${steps.join("\n")}\n  s2000: { type: done }`;
    expect(compiled(text)[0].steps).toHaveLength(2001);
  });

  test("a flood of mistakes is cut short, and says so", () => {
    const found = said(`steps:\n${Array.from({ length: 300 }, (_, n) => `  s${n}: { type: done }`).join("\n")}`);
    expect(found).toHaveLength(101);
    expect(found.at(-1)).toContain("limit of 100");
  });
});

test("a mistake is one line, with terminal escapes spelled out", () => {
  expect(said(step('type: agent, prompt: x, "\\e[2J\\nb": 1'))).toEqual([expect.stringMatching(/^.*\\u001b\[2J b.*$/)]);
});

describe("generated workflows", () => {
  const check = (texts, numRuns, holds) => fc.assert(fc.property(texts, holds), { seed, numRuns });

  test("sound ones compile", () => check(soundWorkflows, 50, (text) => void expect(said(text)).toEqual([])));

  test("broken ones do not", () => check(brokenWorkflows, 50, (text) => outcomeOf(text).compiled === undefined));

  test("any either compiles or gets located mistakes", () =>
    check(workflowTexts, 200, (text) => {
      const { compiled, mistakes } = outcomeOf(text);
      expect(compiled === undefined).toBe(mistakes.length > 0);
      for (const { line, column, message, suggestion } of mistakes) {
        expect(column).toBeGreaterThan(0);
        expect(column).toBeLessThanOrEqual(text.split("\n")[line - 1].length + 1);
        expect(message && suggestion).toMatch(/\w/);
      }
    }));

  test("paths and gates agree with a plain search", () =>
    check(fc.array(fc.array(fc.nat(6), { maxLength: 3 }), { minLength: 7, maxLength: 7 }), 100, (edges) => {
      const [leads, isGate, reached] = [pathTest(edges, 0), gateTest(edges, 0), postorder(edges, 0)];
      return reached.every((a) =>
        reached.every(
          (b) =>
            leads(a, b) === edges[a].some((next) => postorder(edges, next).includes(b)) &&
            isGate(a, b) === !postorder(edges, 0, new Set([a])).includes(b),
        ),
      );
    }));
});

test("the JSON Schema describes every key", () => {
  const schema = workflowJsonSchema();
  const bare = [];
  JSON.stringify(schema, (key, value) => {
    if (key === "properties") bare.push(...Object.keys(value).filter((name) => !value[name].description));
    return value;
  });
  expect(bare).toEqual([]);
  expect(schema.required).toEqual(["steps"]);
  const check = schema.properties.steps.additionalProperties.anyOf.find(
    (kind) => kind.properties.type.const === "check",
  );
  expect(check.properties).toMatchObject({
    timeout: { default: "30m" },
    backoff: { default: "1s" },
    retries: { default: 0 },
  });
});

test("Mermaid keeps ids and text inert", () => {
  const [definition] = compiled(`steps:
  end: { type: check, run: 'a "<b>" | \`c\`', on: { success: start, failure: end } }
  start: { type: done }`);
  expect(mermaidOf(definition).split("\n  ")).toEqual([
    "flowchart TD",
    'start(("start")) --> step_end',
    'step_end["end<br>a #34;#60;b#62;#34; #124; #96;c#96;"]',
    'step_start(["start<br>done"])',
    'step_end -->|"success"| step_start',
    'step_end -.->|"failure"| step_end',
  ]);
});

test("Mermaid gets no label that it would refuse or obey", () => {
  const decide = [
    { when: "direction TB", next: "a" },
    { when: " ", next: "a" },
  ];
  const chart = mermaidOf({ start: "a", steps: [{ id: "a", type: "decision", decide }] });
  expect(chart).toContain('|"direction#32;TB"|');
  expect(chart).toContain('|"#32;"|');
});
