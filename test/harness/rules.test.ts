import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readJsonReply } from "../../src/harness/json-reply.ts";
import { carryCriteria, inOrder, planSchema } from "../../src/harness/plan.ts";
import { rule } from "../../src/harness/verdict.ts";
import { transition, transitions } from "../../src/index.ts";
import { step } from "../support/goal.ts";

describe("the state table", () => {
  const states = Object.keys(transitions);

  test("has eleven states, all within reach of intaking", () => {
    const reached = new Set(["intaking"]);
    for (const state of reached) for (const next of transitions[state]) reached.add(next);
    expect([...reached].sort()).toEqual(states.toSorted());
    expect(states).toHaveLength(11);
  });

  test("leads to completed from critiquing alone", () => {
    expect(transition("critiquing", "completed")).toBe("completed");
    for (const from of states.filter((state) => state !== "critiquing")) {
      expect(() => transition(from, "completed")).toThrow(`cannot go from ${from} to completed`);
    }
  });

  test.each([
    ["intaking", "executing"],
    ["planning", "critiquing"],
    ["completed", "planning"],
    ["failed", "executing"],
    ["idle", "planning"],
  ])("throws on a jump from %s to %s", (from, to) =>
    expect(() => transition(from, to)).toThrow(expect.objectContaining({ code: "illegal_transition" })),
  );
});

describe("a ruling", () => {
  const wanted = ["a", "b"].map((id) => ({ id, text: id }));
  const met = (id, more) => ({ id, met: true, evidence: "seen", ...more });
  const issue = (severity) => [{ severity, summary: "s", evidence: "" }];

  test.each([
    ["everything is met", {}, "accept"],
    ["confidence is exactly 0.7", { confidence: 0.7 }, "accept"],
    ["an issue is major", { issues: issue("major") }, "accept"],
    ["an unknown criterion is unmet", { criteria: [met("a"), met("b"), met("z", { met: false })] }, "accept"],
    ["a criterion is left out", { criteria: [met("a")] }, "rework"],
    ["a criterion has no evidence", { criteria: [met("a"), met("b", { evidence: " " })] }, "rework"],
    ["a criterion is both met and unmet", { criteria: [met("a"), met("b"), met("b", { met: false })] }, "rework"],
    ["an issue is critical", { issues: issue("critical") }, "rework"],
    ["confidence is 0.69", { confidence: 0.69 }, "replan"],
  ])("when %s", (_what, more, decision) => {
    expect(rule({ confidence: 1, criteria: [met("a"), met("b")], issues: [], ...more }, wanted).decision).toBe(
      decision,
    );
  });
});

describe("reading a reply", () => {
  const read = (text, whole = true) => readJsonReply(text, { whole });

  test.each([
    '{"a": ["}"]}',
    '\uFEFF{"a": ["}"]}\r\n',
    'Here it is:\n```json\n{"a": ["}"]}\n```\nUse {it} well.',
    'Here:\r\n```json\r\n{"a": ["}"]}\r\n```\r\n',
    'For f() { return 1 } I say {"a": ["}"]} and no more.',
    "{a: ['}',], // why\n}",
  ])("finds the object in %j", (text) => expect(read(text)).toEqual({ a: ["}"] }));

  test.each([
    ["no JSON", "All good, approved!"],
    ["two objects", '```json\n{"a": 1}\n```\n```json\n{"a": 2}\n```'],
    ["a verdict that breaks off", '{"issues": [{"severity": "minor"}, {"severity": "crit'],
  ])("refuses %s", (_what, text) => expect(() => read(text)).toThrow());

  test("closes a plan that lacks its last brackets", () => {
    expect(read('{"steps": [{"id": "a"}', false)).toEqual({ steps: [{ id: "a" }] });
  });
});

describe("a plan", () => {
  test.each([
    ["has no step", [], /at least one step/],
    ["repeats an id", [step("a"), step("a")], /earlier step/],
    ["names a step that does not exist", [step("a", { dependsOn: ["z"] })], /no step .*z/],
    [
      "goes in a circle",
      [step("a", { dependsOn: ["b"] }), step("b", { dependsOn: ["a"] }), step("c")],
      /circle: a, b"/,
    ],
    ["has a step with no criterion", [step("a", { criteria: [] })], /criteria/],
  ])("is refused when it %s", (_what, steps, message) => expect(() => planSchema().parse({ steps })).toThrow(message));

  test("may, as a replan, be empty or depend on an accepted step", () => {
    expect(planSchema([]).parse({ steps: [] }).steps).toEqual([]);
    expect(planSchema(["done"]).parse({ steps: [step("a", { dependsOn: ["done"] })] }).steps).toHaveLength(1);
  });

  test("runs each step after those it depends on", () => {
    const steps = [step("c", { dependsOn: ["b"] }), step("a"), step("b", { dependsOn: ["a"] })];
    expect(inOrder(steps).map(({ id }) => id)).toEqual(["a", "b", "c"]);
  });

  test("keeps every open criterion through any series of replans", async () => {
    const criteria = fc.uniqueArray(
      fc.record({ id: fc.constantFrom("c1", "c2", "c3"), text: fc.constantFrom("P.", "Q.", "R.", "S.") }),
      { selector: ({ id }) => id, minLength: 1 },
    );
    const steps = fc.uniqueArray(fc.record({ id: fc.constantFrom("x", "y", "z"), criteria }), {
      selector: ({ id }) => id,
    });
    await fc.assert(
      fc.property(fc.array(steps, { minLength: 2, maxLength: 4 }), (plans) => {
        const last = plans.reduce((open, next) => carryCriteria(open, next));
        const kept = last.flatMap(({ criteria }) => criteria.map(({ text }) => text)).join(" ");
        for (const { text } of plans.flat().flatMap(({ criteria }) => criteria)) expect(kept).toContain(text);
        for (const { criteria } of last) expect(new Set(criteria.map(({ id }) => id)).size).toBe(criteria.length);
      }),
      { seed: 3 },
    );
  });
});
