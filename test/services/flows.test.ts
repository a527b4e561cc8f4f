import { cpSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { checkout, cli } from "../support/cli.ts";
import { chinese, edited, english, staged, without } from "../support/flows.ts";
import { call, challenger, files, unmet, verdict, write } from "../support/goal.ts";
import { git, scratch, writeFiles } from "../support/scratch.ts";

const [main, draft] = [".flow/flow.md", ".flow/flows/draft/README.md"];
const stepOf = ({ messages }) => /<your_step>\n([^:]+)/.exec(messages[0].text)[1];
const isWriter = ({ system }) => /You write|你负责写/.test(system);
const honest = (request) =>
  isWriter(request) && request.turn === 0
    ? write("right\n")
    : `${isWriter(request) ? "Wrote" : "Edited"} ${stepOf(request)}.`;

async function project(flow, script = {}, options = {}) {
  const it = await cli({ planner: [], worker: honest, ...script }, { cwd: scratch({ ...files, ...flow }), ...options });
  return {
    ...it,
    flow: (...args) => it.vera("flow", "run", "--json", ...args),
    asked: (agent) => it.provider.requests.filter((request) => request.agent === agent),
  };
}

test.each([
  ["English steps", english, ".flow/flows", ["It is right", "It is short", "It was read"]],
  ["Chinese steps", chinese, ".flow/flows", ["答案正确", "答案简短", "已经读过"]],
  ["English stages", staged(english), ".vera/flows/stages", ["It is right", "It is short", "It was read"]],
  ["Chinese stages", staged(chinese), ".vera/flows/stages", ["答案正确", "答案简短", "已经读过"]],
])("%s are validated and run, each agent in its turn", async (_, flow, briefs, [right, short, read]) => {
  const it = await project(flow);
  expect((await it.vera("flow", "validate", "--json")).json).toEqual({
    steps: [
      { id: "draft", agents: ["writer", "editor"], criteria: [right, short], dependsOn: [] },
      { id: "sign-off", agents: ["editor"], criteria: [read], dependsOn: ["draft"] },
    ],
  });
  const { code, json, stderr } = await it.flow();
  expect([code, json.status], stderr).toEqual([0, "completed"]);
  const turns = it.asked("worker").filter(({ turn }) => turn === 0);
  expect(turns.map((request) => [stepOf(request), isWriter(request)])).toEqual([
    ["draft", true],
    ["draft", false],
    ["sign-off", false],
  ]);
  expect(turns[2].lastText).toContain("Edited draft.");
  expect(it.asked("planner")).toEqual([]);
  expect(it.asked("challenger").map(({ lastText }) => /<criteria>\n- (.*)/.exec(lastText)[1])).toEqual([
    `c1: ${right}`,
    `c1: ${read}`,
    expect.stringMatching(/^goal: /),
  ]);
  expect(it.read(`${briefs}/draft/output/summary.md`)).toMatch(/Wrote draft.*Edited draft.*answer\.txt/s);
  expect(json.report.changes.map(({ path }) => path)).toEqual(["answer.txt"]);
});

test.each([
  ["a missing brief", without(english, draft), `${main}:13: `],
  ["an unknown agent", edited(chinese, main, "writer", "nobody"), `${main}:14: `],
  [
    "a cycle",
    edited(staged(english), ".vera/flows/flow/answer/main.md", /$/, "  depends_on: [sign-off]"),
    "main.md:21: ",
  ],
])("%s is refused before any model call", async (_, flow, place) => {
  const it = await project(flow);
  for (const action of ["run", "validate"])
    expect(await it.vera("flow", action)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(place),
    });
  expect([it.provider.requests, existsSync(join(it.cwd, ".chimera"))]).toEqual([[], false]);
});

test("a step goes back max_retries times, and the failed run can be resumed", async () => {
  const attempts = ["one\n", "two\n", "right\n"];
  const worker = (request) => (isWriter(request) && request.turn % 2 === 0 ? write(attempts.shift()) : "Done.");
  const it = await project(english, { worker });
  const failed = await it.flow();
  expect([failed.code, failed.json.reason, attempts, it.asked("challenger")]).toEqual([1, "limit", ["right\n"], []]);
  expect((await it.vera("resume", failed.json.runId, "--json")).json.status).toBe("completed");
});

test("a confidence under the minimum score is no pass", async () => {
  const it = await project(english, { challenger: () => verdict({ confidence: 0.75 }) });
  expect((await it.flow()).json).toMatchObject({ status: "failed", message: expect.stringContaining("Step draft") });
});

test("the last review and --check hold the whole flow to account", async () => {
  const refusing = await project(english, { challenger: challenger({ goal: [unmet("goal")] }) });
  expect((await refusing.flow()).json.status).toBe("failed");
  const checked = await project(english);
  expect((await checked.flow("--check", "test -f missing.txt")).json.status).toBe("failed");
});

test("--review-plan waits before any work", async () => {
  const it = await project(english);
  const { code, json } = await it.flow("--review-plan");
  expect([code, it.provider.requests]).toEqual([3, []]);
  expect(json.waits[0].detail).toBeDefined();
  expect((await it.vera("approve", json.runId, "--json")).json.status).toBe("completed");
});

test("a missing workspace is made, and its agents read the flow's folder but cannot change it", async () => {
  const flow = edited(english, main, "workspace: ..", "workspace: ../out/new");
  const steps = [
    call("read", { path: `../../${draft}` }),
    write("No rules.", `../../${draft}`),
    write("right\n"),
    "Done.",
  ];
  const it = await project(flow, { worker: (request) => (isWriter(request) ? byTurn(steps)(request) : "Done.") });
  const { json, stderr } = await it.flow();
  expect(json.status, stderr).toBe("completed");
  expect(it.asked("worker")[1].lastText).toContain("Correct the answer.");
  expect([it.read("out/new/answer.txt"), it.read(), it.read(draft)]).toEqual(["right\n", "wrong\n", english[draft]]);
  expect(it.read(".flow/flows/draft/output/summary.md")).toContain("Done.");
});

test.each([
  ["steps", english],
  ["stages", staged(chinese)],
])("in %s, a second run's Challenger is given the lesson of the first", async (_, flow) => {
  const summary = "The answer has a stray byte-order mark";
  const found = verdict({ issues: [{ severity: "critical", summary, evidence: "answer.txt:1" }] });
  const worker = (request) =>
    isWriter(request) && request.turn % 2 === 0 ? write(`right\n${request.turn}\n`) : "Done.";
  const it = await project(flow, { worker, challenger: challenger({ step: [found, verdict()] }) });
  expect((await it.flow()).json.status).toBe("completed");
  expect(it.read(".flow/challenger/lessons/draft.md")).toContain(summary);

  const before = it.asked("challenger").length;
  writeFiles(it.cwd, files);
  expect((await it.flow()).json.status).toBe("completed");
  expect(it.asked("challenger")[before].lastText).toContain(summary);
});

test("the example completes unasked, once its checks have sent back a test that shows no bug", async () => {
  const cwd = scratch();
  cpSync(join(checkout, "examples/flow"), cwd, { recursive: true });
  git(cwd, "init", "-q");
  git(cwd, "add", "-A");
  git(cwd, "commit", "-qm", "Start");
  const text = (path) => readFileSync(join(cwd, path), "utf8");
  const [idle, tests, code] = [text("test/split-bill.test.mjs"), "test/regression.test.mjs", "src/split-bill.mjs"];
  const telling = `${idle}test("odd", () => assert.deepEqual(splitBill(1001, 2), [501, 500]));\n`;
  const fixed = text(code).replace("() => Math.round(cents / people)", "(_, at) => Math.ceil((cents - at) / people)");
  const log = text("CHANGELOG.md").replace("Unreleased\n", "Unreleased\n\n- Shares add up.\n");
  const work = {
    reproduce: byTurn([write(idle, tests), "Done.", write(telling, tests), "Done."]),
    fix: byTurn([write(fixed, code), "Done."]),
    changelog: byTurn([write(log, "CHANGELOG.md"), "Done."]),
  };
  const criteria = ["goal", "c1", "c2", "c3"].map((id) => ({ id, met: true, evidence: "seen" }));
  const script = { worker: (request) => work[stepOf(request)](request), challenger: () => verdict({ criteria }) };
  const it = await project({}, script, { cwd });
  const { json, stderr } = await it.flow();
  expect(json, stderr).toMatchObject({ status: "completed", verifiedBy: "checks", waits: [] });
  expect(it.asked("worker")[2].lastText).toContain("none of them shows the bug");
});
