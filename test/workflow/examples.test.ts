import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { differences } from "../../scripts/workflows/expectation.mjs";
import { keysUsedIn, languageKeys } from "../../scripts/workflows/language-keys.mjs";
import { ChimeraRuntime } from "../../src/index.ts";
import { byTurn, ScriptedModel } from "../../src/testing/index.ts";
import { checkout } from "../support/cli.ts";
import { call, challenger, check, files, plan, step, write } from "../support/goal.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

const shipped = (path) => readFileSync(join(checkout, path), "utf8");
const example = (name) => shipped(`examples/workflows/${name}.yaml`);

/** Runs the workflow `source`, which lies in a scratch home with `home`. `answers` are given to its approvals in turn. */
function project(source, cwd, script = {}, { answers = [], home, config } = {}) {
  const env = { PATH: process.env.PATH, HOME: scratch({ "main.yaml": source, ...home }) };
  const model = new ScriptedModel(script);
  const questions = [];
  const onApproval = (question) => answers[questions.push(question) - 1];
  const runtime = new ChimeraRuntime({ cwd, env, adapter: model, sandbox: "off", config, onApproval });
  return {
    cwd,
    env,
    model,
    questions,
    runtime,
    run: (inputs) => runtime.run(join(env.HOME, "main.yaml"), { inputs }),
    prompts: (agent) =>
      model.requests.filter((request) => request.agent === agent && request.turn === 0).map(({ lastText }) => lastText),
    read: (path) => readFileSync(join(cwd, path), "utf8"),
  };
}

describe("fix-until-green", () => {
  const fixing = (script, cwd = repository(files)) => project(example("fix-until-green"), cwd, script);
  const noisy = `${check} || { echo "it says $(cat answer.txt)" >&2; exit 1; }`;
  const repair = byTurn([write("right\n"), "Repaired."]);
  const audit = (...objections) => ({ json: { objections } });

  test("calls no model when the tests pass", async () => {
    expect((await fixing({}).run({ test: "true" })).output).toMatch("pass already");
  });

  test.each([
    ["with git", repository, "+right"],
    ["without git", scratch, "no git history"],
  ])("repairs from the test's output, and audits the change, %s", async (_, folder, evidence) => {
    const p = fixing({ repair, audit: [audit()] }, folder(files));
    expect(await p.run({ test: noisy })).toMatchObject({ status: "completed", output: "Repaired." });
    expect(p.prompts("repair")).toEqual([expect.stringContaining("it says wrong")]);
    expect(p.prompts("audit")[0]).toContain(evidence);
    expect(p.prompts("audit")[0]).not.toContain("Repaired.");
  });

  test("makes a change first, and sends an objection back", async () => {
    const p = fixing({ implement: repair, repair: ["Restored the test."], audit: [audit("A test is gone"), audit()] });
    expect((await p.run({ test: check, task: "Say right" })).output).toBe("Restored the test.");
    expect(p.prompts("repair")[0]).toMatch(/audit refused.*Say right.*A test is gone/s);
  });

  test.each([1, 9])("gives up after %i repairs, each told of the one before", async (attempts) => {
    const p = fixing({ repair: () => "Tried a thing." });
    expect(await p.run({ test: noisy, attempts })).toMatchObject({
      status: "failed",
      message: expect.stringMatching(/still fail.*it says wrong/s),
    });
    expect(p.prompts("repair").map((prompt) => prompt.includes("Tried a thing."))).toEqual(
      Array.from({ length: attempts }, (_, at) => at > 0),
    );
  });

  test("fails while the audit objects, though the tests pass", async () => {
    const p = fixing({ repair, audit: () => audit("It is hard-coded") });
    expect((await p.run({ test: check, attempts: 2 })).message).toMatch(/audit objects.*hard-coded/s);
  });

  test("spends nothing on a command that does not exist", async () => {
    expect((await fixing({}).run({ test: "no-such-runner" })).message).toMatch(/cannot be run.*no-such-runner/);
  });
});

describe("review-in-parallel", () => {
  const found = (...findings) => ({ json: { findings } });
  const defect = (blocking) => ({ where: "answer.txt:1", defect: "It is wrong", blocking });
  function reviewing(script) {
    const cwd = repository(files);
    writeFiles(cwd, { "answer.txt": "changed\n", "new.txt": "" });
    return project(example("review-in-parallel"), cwd, { "*": () => found(), ...script });
  }

  test("calls no model when nothing changed, or the base is unknown", async () => {
    const p = project(example("review-in-parallel"), repository(files));
    expect((await p.run({})).output).toBe("There is no change to review.");
    expect(await p.run({ base: "--stat" })).toMatchObject({
      status: "failed",
      message: expect.stringMatching(/^files/),
    });
  });

  test("shows three reviewers the change since a base, and lets none write", async () => {
    const p = reviewing({ security: byTurn([write("spoiled"), found()]) });
    git(p.cwd, "commit", "-qam", "Change");
    expect((await p.run({ base: "HEAD~1", intent: "Be right" })).output).toBe("The review found no defect.");
    for (const reviewer of ["correctness", "security", "tests"])
      expect(p.prompts(reviewer)).toEqual([expect.stringMatching(/Be right.*untracked new.txt.*\+changed/s)]);
    expect([p.prompts("verify"), p.read("answer.txt")]).toEqual([[], "changed\n"]);
  });

  test.each([
    [[], { status: "completed", output: "The review found no defect." }],
    [[defect(false)], { status: "completed", output: expect.stringContaining("- answer.txt:1: It is wrong") }],
    [[defect(true)], { status: "failed", message: expect.stringContaining("- BLOCKING answer.txt:1") }],
  ])("goes by what the verifier confirms (%#)", async (confirmed, outcome) => {
    const p = reviewing({ tests: [found(defect(true))], verify: [found(...confirmed)] });
    expect(await p.run({})).toMatchObject(outcome);
    expect(p.prompts("verify")[0]).toContain("It is wrong");
  });
});

describe("migrate-files", () => {
  const sources = { "a.src": "old\n", "b é.src": "old\n", "lib/c.src": "old\n", "d.src": "other\n", "e.txt": "old\n" };
  const inputs = { change: "Say new", files: "*.src", containing: "old", test: "true" };
  const yes = { approved: true };
  const fileIn = ({ messages }) => /(?:the file|Your file is) (.+?\.src)/.exec(messages[0].text)[1];
  const migrate = byTurn([
    (request) => call("edit", { path: fileIn(request), edits: [{ old: "old", new: "new" }] }),
    "Done.",
  ]);
  const migrating = (script, answers = [yes]) =>
    project(example("migrate-files"), repository(sources), { "*": migrate, ...script }, { answers });
  const contents = (p) => Object.keys(sources).map((path) => p.read(path).trim());

  test("migrates the files that match, after the first is approved", async () => {
    const p = migrating();
    expect((await p.run(inputs)).output).toBe("The tests pass. Files migrated: 3.");
    expect(contents(p)).toEqual(["new", "new", "new", "other", "old"]);
    expect(p.questions).toMatchObject([
      { summary: expect.stringContaining("(2)"), detail: expect.stringContaining("+new") },
    ]);
  });

  test("redoes the first file for a reason, and stops for none", async () => {
    const p = migrating({}, [{ approved: false, reason: "Too clever" }, { approved: false }]);
    expect((await p.run(inputs)).message).toMatch("rejected");
    expect(p.prompts("pilot")[1]).toContain("Too clever");
    expect(contents(p)).toEqual(["new", "old", "old", "other", "old"]);
  });

  test("resumes with only the file that failed", async () => {
    let blocked = true;
    const p = migrating({
      "*": (request) =>
        blocked && fileIn(request) === "lib/c.src" ? call("report_blocked", { reason: "Unclear" }) : migrate(request),
    });
    const failed = await p.run(inputs);
    expect(failed).toMatchObject({ status: "failed", reason: "blocked" });
    blocked = false;
    const before = p.model.requests.length;
    expect((await p.runtime.resume(failed.runId)).status).toBe("completed");
    expect(p.model.requests.slice(before).map(fileIn)).toEqual(["lib/c.src", "lib/c.src"]);
  });

  test.each([
    [byTurn([write("new\n", "e.txt"), "Mended."]), 1, { status: "completed" }],
    [() => "No idea.", 3, { status: "failed", message: expect.stringContaining("three repairs") }],
  ])("repairs what the migration broke, within bounds (%#)", async (repair, repairs, outcome) => {
    const p = migrating({ repair });
    expect(await p.run({ ...inputs, test: "cmp a.src e.txt" })).toMatchObject(outcome);
    expect(p.prompts("repair")).toHaveLength(repairs);
  });

  test.each([
    [{ test: "false" }, "fail before"],
    [{ containing: "absent" }, "No tracked file"],
  ])("calls no model with %o", async (given, message) => {
    const p = migrating();
    expect([(await p.run({ ...inputs, ...given })).message, p.model.requests]).toEqual([
      expect.stringMatching(message),
      [],
    ]);
  });
});

describe("the full example", () => {
  const source = shipped("examples/example-full-dsl-commented.yaml");
  const switchedOn = source.replace(/^( *)#> /gm, "$1");
  const draft = (notes) => ({ json: { notes, breaking: false } });
  const script = () => ({
    "*": ({ lastText }) =>
      lastText.includes("Announce")
        ? `For ${/for (\w+)\./.exec(lastText)[1]}`
        : draft(lastText.includes("failed a check") ? "Short" : "word ".repeat(401)),
    planner: () => plan(step()),
    worker: byTurn([write("Short\n", "CHANGELOG.md"), "Added."]),
    challenger: challenger(),
  });
  const needs = {
    home: {
      ".vera/agents/release-writer.md": "---\nname: release-writer\ndescription: Writes notes\n---\nWrite well.",
      ".vera/workflows/review-in-parallel.yaml": example("review-in-parallel"),
    },
    config: {
      models: { writer: { model: "scripted/model" } },
      prices: { "scripted/model": { input: 1, output: 1 } },
    },
  };

  test("uses every key of the schema", () => {
    expect(keysUsedIn(switchedOn)).toEqual(languageKeys.map(({ id }) => id));
    const optional = keysUsedIn(switchedOn).filter((key) => !keysUsedIn(source).includes(key));
    expect(optional).toEqual([
      "limits.usd",
      "agent.agent",
      "agent.model",
      "workflow.type",
      "workflow.workflow",
      "workflow.inputs",
    ]);
  });

  test.each([
    ["as it is", source, {}],
    ["with every line switched on", switchedOn, needs],
  ])("is hidden, and runs %s", async (_, text, more) => {
    const p = project(text, repository(files), script(), { ...more, answers: [{ approved: true }] });
    expect(await p.runtime.find(join(p.env.HOME, "main.yaml"))).toMatchObject({ visible: false, mistakes: [] });
    expect((await p.run({ version: "1.0.0" })).output).toEqual({
      changed: ["CHANGELOG.md"],
      announcements: ["For users", "For operators"],
      summary: expect.stringContaining("2 draft"),
    });
  });

  test("fails when it is declined, or the version is taken", async () => {
    const p = project(source, repository(files), script(), { answers: [{ approved: false, reason: "Too soon" }] });
    expect((await p.run({ version: "1.0.0" })).message).toBe("The notes were declined. Too soon");
    git(p.cwd, "tag", "v1.0.0");
    expect((await p.run({ version: "1.0.0" })).message).toMatch(/^untagged/);
  });
});

test("every YAML sample in the manual compiles", async () => {
  const samples = Array.from(shipped("DSL-manual.md").matchAll(/^```yaml\n(.*?)^```/gms), ([, text]) => text);
  const named = samples.map((text, at) => [`.vera/workflows/${at === 0 ? "fix" : `sample-${at}`}.yaml`, text]);
  const entries = await project("", scratch(Object.fromEntries(named))).runtime.list();
  expect(samples.length).toBeGreaterThan(2);
  expect(entries.map(({ mistakes }) => mistakes)).toEqual(samples.map(() => []));
});

test.each([
  [{ a: 1 }, { a: 2 }],
  [{}, { a: null }],
  [{ a: 1 }, { a: { b: 1 } }],
  [[1, 2], [1]],
  ["abc", "/x/"],
  ["abc", "ab"],
  [undefined, "/undefined/"],
  ["abc", { not: "/b/" }],
  [undefined, { not: "/b/" }],
  [1, { atLeast: 2 }],
])("a fixture that sees %o and expects %o fails", (actual, expected) => {
  expect(differences(actual, expected)).toHaveLength(1);
});
