import { appendFileSync, cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ChimeraRuntime, defineAgent, defineWorkflow, Vera } from "../../src/index.ts";
import { Chronicle } from "../../src/sdk/chronicle/chronicle.ts";
import { byTurn, ScriptedModel } from "../../src/testing/index.ts";
import { dashboard } from "../support/dashboard.ts";
import { call, challenger, plan, step, verdict, world, write } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const journalOf = ({ cwd }, { runId }) => join(cwd, ".chimera/runs", runId, "journal.jsonl");
const standings = ({ steps }) => steps.map(({ id, status }) => `${id} ${status}`);
const taken = ({ links }) => links.filter(({ taken }) => taken).map(({ from, to }) => `${from} > ${to}`);

async function parked(options = { host: "cli" }, script = {}) {
  const place = world(script, { posture: "ask", ...options });
  const run = await place.run();
  return { place, run, path: `/runs/${run.runId}`, waitId: run.waits[0].id, ...(await dashboard(place)) };
}

describe("what is shown", () => {
  test("a goal keeps every plan, and each step has its own transcript, verdict and diff", async () => {
    const place = world({
      planner: [plan(step("a"), step("b", { dependsOn: ["a"] }), step("c", { dependsOn: ["b"] })), plan(step("b"))],
      worker: [write("one\n", "a.txt"), "Did a.", "Did b.", write("right\n"), "Did b again."],
      challenger: challenger({ step: [verdict(), verdict({ confidence: 0.3 }), verdict()] }),
    });
    const { runId } = await place.run();
    const { get } = await dashboard(place);
    const run = await get(`/runs/${runId}`);
    expect(standings(run)).toEqual([
      ...["intake done", "plan-1 done", "1.a done", "1.b failed", "1.c dropped"],
      ...["plan-2 done", "2.b done", "review-2 done"],
    ]);
    expect(run.links).toContainEqual({ from: "1.b", to: "plan-2", label: "replan", taken: true });
    const { entries } = await get(`/runs/${runId}/entries?step=2.b&types=tool,check,verdict`);
    expect(entries.map(({ type, status }) => `${type} ${status}`)).toEqual([
      "check failed",
      "tool done",
      "check done",
      "verdict done",
    ]);
    const [{ patch }] = await get(`/runs/${runId}/step-diff?step=2.b`);
    expect(patch).toContain("-wrong\n+right");
    expect(patch).not.toContain("a.txt");
    expect((await get(`/runs/${runId}/changes`)).files.map(({ path }) => path)).toEqual(["a.txt", "answer.txt"]);
    expect((await get(`/runs/${runId}/facts`)).goals[0].checks).toMatchObject([{ before: "failed", worth: "proof" }]);

    // Wherever a kill cuts the journal, the graph holds together and nothing is shown as running.
    const records = readFileSync(journalOf(place, run), "utf8").trim().split("\n").map(JSON.parse);
    const property = fc.property(fc.integer({ min: 1, max: records.length }), (length) => {
      const chronicle = new Chronicle(records[0]);
      for (const record of records.slice(0, length)) chronicle.apply(record);
      const [{ steps, links }, { entries }] = [chronicle.outline(false), chronicle.page({ count: 500 }, false)];
      const named = [...links.flatMap(({ from, to }) => [from, to]), ...entries.map(({ step }) => step)];
      expect(steps.map(({ id }) => id)).toEqual(expect.arrayContaining(named));
      expect([...steps, ...entries].map(({ status }) => status)).not.toContain("running");
    });
    await fc.assert(property, { seed: 6 });
  });

  test("a Markdown flow's steps keep their order, and a retry goes on in the step that failed", async () => {
    const place = world({ worker: [call("report_blocked", { reason: "No." }), write("right\n"), "One.", "Two."] });
    const brief = "Do it.\n\n## Exit Criteria\n\n- It is done\n";
    writeFiles(place.cwd, {
      ".flow/flow.md":
        "---\nname: f\nworkspace: ..\n---\n# Goal\n\nMend.\n\n# Steps\n\n## 1. One -> flows/one/\n\n## 2. Two -> flows/two/\n",
      ".flow/flows/one/README.md": brief,
      ".flow/flows/two/README.md": brief,
    });
    const run = await place.runtime().runFlow();
    const { get } = await dashboard(place);
    expect(standings(await get(`/runs/${run.runId}`)).slice(2)).toEqual([
      "1.one failed",
      "1.two open",
      "review-1 open",
    ]);
    await place.resume(run);
    const retried = await get(`/runs/${run.runId}`);
    expect(taken(retried)).toEqual(["intake > plan-1", "plan-1 > 1.one", "1.one > 1.two", "1.two > review-1"]);
    expect(retried.steps[2]).toMatchObject({ status: "done", tries: 2 });
  });

  test("a YAML workflow shows the way taken, its loops and its branches", async () => {
    const { cwd, env } = world();
    writeFiles(cwd, {
      "flow.yaml": `name: loop
steps:
  test: { type: check, run: "cat answer.txt; grep -qx right answer.txt", on: { success: both, failure: mend } }
  mend: { type: agent, prompt: Mend it., next: test }
  both: { type: parallel, branches: { x: { type: check, run: echo ex }, y: { type: check, run: exit 4 } }, require: any, on: { success: end, failure: lost } }
  end: { type: done }
  lost: { type: fail }
`,
    });
    const adapter = new ScriptedModel({ mend: [write("right\n"), "Mended."] });
    const { runId } = await new ChimeraRuntime({ cwd, env, adapter, sandbox: "off" }).run(join(cwd, "flow.yaml"));
    const { get } = await dashboard({ cwd, env });
    const run = await get(`/runs/${runId}`);
    expect(standings(run)).toEqual([
      ...["test done", "mend done", "both done", "both.x done", "both.y failed", "end done", "lost open"],
    ]);
    expect(taken(run)).toEqual(expect.arrayContaining(["test > mend", "mend > test", "test > both", "both.x > end"]));
    expect(taken(run)).not.toContain("both > lost");
    const { entries } = await get(`/runs/${runId}/entries?step=test&types=check&blocks=`);
    expect(entries.map(({ part, blocks: [{ label, text }] }) => [part, label, text])).toEqual([
      ["test", "Exit 1", "wrong\n"],
      ["test #2", "Exit 0", "right\n"],
    ]);
    expect((await get(`/runs/${runId}/step-diff?step=mend`))[0].patch).toContain("+right");
  });

  test("a TypeScript workflow's steps follow those before them, and a session's turns show their hooks", async () => {
    const { cwd, env } = world();
    const adapter = new ScriptedModel({ guide: ["One.", "Two."] });
    const vera = await Vera.create({ workspace: cwd, env, adapter, sandbox: "off" });
    const run = async (flow) => {
      await flow.step("first", () => 1);
      await Promise.all([flow.check("a/b", "echo hi"), flow.scope("in", () => flow.step("c", () => 2))]);
      await flow.approval("ship", "Ship?");
    };
    const { runId } = await vera.workflow(defineWorkflow({ name: "code", run })).run({});
    const guide = vera.agent(defineAgent({ name: "guide", instructions: "Help." }));
    await guide.run("1?", { session: "talk" });
    await guide.run("2?", { session: "talk", prepareTurn: () => ({ power: "observe", display: "Looked it up" }) });

    const { get } = await dashboard({ cwd, env });
    const code = await get(`/runs/${runId}`);
    expect(code.steps.map(({ label, type, status }) => `${label} ${type} ${status}`).sort()).toEqual([
      ...["a/b check done", "first code done", "in › c code done", "ship approval waiting"],
    ]);
    expect(taken(code).sort()).toEqual(["a%2Fb > ship", "first > a%2Fb", "first > in/c", "in/c > ship"]);
    const talk = await get("/runs/session-talk");
    const { entries } = await get(`/runs/session-talk/entries?step=${talk.steps[1].id}`);
    expect(entries.map(({ title }) => title)).toEqual(["2?", "Looked it up", "Two."]);
  });

  test("a long text comes as an excerpt, and whole on demand", async () => {
    const reply = "word ".repeat(2000).trim();
    const place = world({ worker: byTurn([write("right\n"), reply]) });
    const { runId } = await place.run();
    const { get } = await dashboard(place);
    const { entries } = await get(`/runs/${runId}/entries?types=reply&blocks=`);
    const { index, blocks } = entries.find(({ title }) => title.startsWith("word"));
    expect(blocks[0].length).toBe(reply.length);
    expect(blocks[0].text.length).toBeLessThan(2100);
    expect((await get(`/runs/${runId}/entries/${index}`)).blocks[0].text).toBe(reply);
  });

  test("a poll gets no body until something changes", async () => {
    const { call, post, path } = await parked();
    const routes = ["/pulse", "/runs", "/inbox", path].map((path) => `GET /api${path}`);
    const tags = await Promise.all(routes.map(async (route) => (await call(route)).headers.etag));
    const poll = () =>
      Promise.all(
        routes.map(async (route, at) => (await call(route, { headers: { "if-none-match": tags[at] } })).status),
      );
    expect(await poll()).toEqual([304, 304, 304, 304]);
    await post(`${path}/cancel`);
    expect(await poll()).toEqual([200, 200, 200, 200]);
  });

  test("a damaged journal hides no other run or question, and a removed run leaves the list", async () => {
    const { place, run, get } = await parked();
    const [torn, holed] = [await place.run(), await place.run()];
    appendFileSync(journalOf(place, torn), "{oops\n");
    writeFileSync(journalOf(place, holed), readFileSync(journalOf(place, holed), "utf8").replace("\n", "\n{oops\n"));
    const { runs, damaged } = await get("/runs");
    expect(runs.map(({ runId }) => runId)).toEqual([holed.runId, run.runId]);
    expect(damaged).toEqual([{ runId: torn.runId, message: expect.stringContaining("is damaged") }]);
    expect((await get("/inbox")).map(({ runId }) => runId)).toEqual([run.runId]);
    expect((await get(`/runs/${holed.runId}`)).message).toContain("damaged at line 2");
    rmSync(join(journalOf(place, torn), ".."), { recursive: true });
    expect((await get("/runs")).damaged).toEqual([]);

    cpSync(join(journalOf(place, run), ".."), join(journalOf(place, { runId: "copy" }), ".."), { recursive: true });
    expect((await get("/runs")).damaged).toMatchObject([{ runId: "copy" }]);
    expect(await get("/inbox")).toHaveLength(1);
  });

  test("lessons are listed with their counts, and a file that cannot be read is named", async () => {
    const cwd = scratch({
      ".flow/challenger/lessons/fix.md": "- Mine\n- Found\n  - Evidence: seen\n  - Found in 3 runs\n",
      ".flow/challenger/lessons/bad.md": "\0",
    });
    const { steps, warnings } = await (await dashboard({ cwd, env: { HOME: scratch() } })).get("/lessons");
    expect(steps).toMatchObject([{ step: "fix", lessons: [{ text: "Found", count: 3 }, { text: "Mine" }] }]);
    expect(warnings).toEqual([expect.stringContaining("bad.md")]);
  });
});

describe("answers", () => {
  test("only the wait that is named is answered, once, and a parked run then goes on", async () => {
    const { run, path, waitId, post, resumed } = await parked();
    expect((await post(`${path}/answer`, { waitId: "00000000", approved: true })).status).toBe(400);
    expect(resumed).toEqual([]);
    expect((await post(`${path}/answer`, { waitId, approved: true })).json.message).toBe("Approved. The run goes on.");
    expect((await post(`${path}/answer`, { waitId, approved: false })).status).toBe(400);
    expect(resumed).toEqual([[run.runId, {}]]);
  });

  test("another host's run keeps the answer, and the person is told who resumes it", async () => {
    const { place, run, path, waitId, post, resumed } = await parked({ host: "the release bot" });
    const { message } = (await post(`${path}/answer`, { waitId, approved: true })).json;
    expect(message).toBe("Approved. The answer is stored. Only the release bot can resume this run.");
    expect((await post(`${path}/resume`)).json.message).toBe("Only the release bot can resume this run.");
    expect(resumed).toEqual([]);
    expect((await place.resume(run)).status).toBe("completed");
  });

  test("a question that a parent run relays is asked once, and answered through the parent", async () => {
    const { cwd, env } = world();
    const ending = "next: end }\n  end: { type: done }\n";
    writeFiles(cwd, {
      ".vera/workflows/gated.yaml": `name: gated\nvisible: true\nsteps:\n  ask: { type: approval, message: Ship, ${ending}`,
      ".vera/workflows/outer.yaml": `name: outer\nsteps:\n  boss: { type: agent, prompt: Go, tools: [chimera], ${ending}`,
    });
    const adapter = new ScriptedModel({ boss: [call("chimera", { name: "gated" }), "Shipped."] });
    const runtime = new ChimeraRuntime({ cwd, env, adapter, sandbox: "off", host: "cli" });
    const parent = await runtime.run("outer");
    const { get, post, resumed } = await dashboard({ cwd, env });
    expect((await get("/inbox")).map(({ runId }) => runId)).toEqual([parent.runId]);
    const child = (await get("/runs")).runs.find(({ title }) => title === "gated");
    const [{ id: waitId }] = (await get(`/runs/${child.runId}`)).approvals;
    await post(`/runs/${child.runId}/answer`, { waitId, approved: true });
    expect(resumed).toEqual([[parent.runId, {}]]);
    expect((await runtime.resume(parent.runId)).status).toBe("completed");
    expect((await get(`/runs/${child.runId}`)).status).toBe("completed");
  });

  test("a run that cannot go on says why, and that the answer stands", async () => {
    const { place, path, waitId } = await parked();
    const { post } = await dashboard(place, { resume: () => Promise.reject(new Error("No key is set.")) });
    const { message } = (await post(`${path}/answer`, { waitId, approved: true })).json;
    expect(message).toBe("Approved. The answer is stored, but the run could not go on: No key is set.");
  });

  test("a run from another home needs `vera trust`", async () => {
    const { place, path, waitId } = await parked();
    const { get, post, resumed } = await dashboard({ cwd: place.cwd, env: { HOME: scratch() } });
    expect([await get(path), ...(await get("/inbox"))]).toMatchObject([{ untrusted: true }, { untrusted: true }]);
    expect((await post(`${path}/answer`, { waitId, approved: true })).json.message).toContain("vera trust");
    expect((await post(`${path}/resume`)).json.message).toContain("vera trust");
    expect(resumed).toEqual([]);
  });

  test("a long diff is sent whole, and one that the run itself cut can only be rejected", async () => {
    const emptying = (lines) =>
      parked({ host: "cli", cwd: scratch({ "answer.txt": "line\n".repeat(lines) }) }, { worker: [write("")] });
    const long = await emptying(19_000);
    const [whole] = await long.get("/inbox");
    expect([whole.shortened, whole.detail.match(/^-line$/gm).length]).toEqual([false, 19_000]);

    const { get, post, path, waitId } = await emptying(21_000);
    expect(await get("/inbox")).toMatchObject([{ shortened: true }]);
    expect((await post(`${path}/answer`, { waitId, approved: true })).json.message).toContain("Only a part");
    expect((await post(`${path}/answer`, { waitId, approved: false })).status).toBe(200);
  });
});
