import { describe, expect, test } from "vitest";
import { ChimeraRuntime, Runs } from "../../src/index.ts";
import { ChimeraDesk } from "../../src/sdk/chimeras/desk.ts";
import { whereAsked } from "../../src/sdk/relay.ts";
import { byTurn } from "../../src/testing/index.ts";
import { ask, cel, chimeras, done, shell, workflowFiles } from "../support/chimera.ts";
import { embedded, role, toolNames } from "../support/embedded.ts";
import { bash, call, files, goal, honestScript, world, write } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const greet = {
  description: "Greets somebody",
  inputs: { who: { type: "string" } },
  steps: {
    say: ask(`Greet ${cel("inputs.who")}`, { next: "end" }),
    end: { type: "done", output: cel("steps.say.text") },
  },
};
const secret = { visable: false, steps: { end: done } };
const one = (step) => ({ only: { ...step, next: "end" }, end: done });
const echo = ({ lastText }) => lastText;
/** An agent that makes these calls, and then says what the last one gave. */
const calling = (...calls) => byTurn([...calls, echo]);
const start = (name, more) => call("chimera", { name, ...more });

async function agentWith(workflows, script, { definition, run, ...options } = {}) {
  const world = await embedded(script, { files: workflowFiles(workflows), posture: "auto", ...options });
  const result = await world.vera.agent(role(definition)).run("Go.", run);
  return { ...world, result, runs: new Runs({ cwd: world.workspace, env: world.env }) };
}

describe("an agent", () => {
  test("is told of the visible workflows, and runs one", async () => {
    const script = { helper: calling(start("greet", { inputs: { who: "all" } })), say: () => "Hello, all." };
    const { result, requests } = await agentWith({ greet, secret }, script);
    expect(requests[0].system).toMatch(/<chimeras>.*- greet: Greets somebody\n {2}input who \(string, required\)/s);
    expect(JSON.stringify(requests[0])).not.toMatch(/- secret/);
    expect(result.reply).toMatch(/greet · completed.*✓ say.*Output:\nHello, all\./s);
    expect(toolNames(requests[1])).not.toContain("chimera");
  });

  test("has no chimera tools where nothing is visible", async () => {
    const { requests } = await agentWith({ secret }, () => "Hi.");
    expect(toolNames(requests[0]).join()).not.toContain("chimera");
  });

  test.each(["secret", ".pi/chimeras/secret.yaml"])("cannot start the hidden %s", async (name) => {
    const { result, runs } = await agentWith({ greet, secret }, calling(start(name)));
    expect(result.reply).toMatch(/no workflow/i);
    expect(await runs.list()).toEqual([]);
  });

  test("cannot do through a workflow what its posture or its denied tools forbid", async () => {
    const workflows = { writes: one(ask("Write.")), runs: one(shell("touch made")) };
    const script = { helper: calling(start("writes"), start("runs")), only: byTurn([write("x", "made"), echo]) };
    const definition = { posture: "readonly", disallowedTools: ["grep"] };
    const { result, requests } = await agentWith(workflows, script, { definition });
    expect(requests[2].lastText).toContain("the posture is readonly");
    expect(toolNames(requests[1])).not.toContain("grep");
    expect(result.reply).toMatch(/failed \(rejected\).*`touch made` may not run/s);
  });

  test("has the checks of its workflow go through the gate, and their questions come to its person", async () => {
    const asked = [];
    const onApproval = ({ detail }) => asked.push(detail) > 0;
    const clean = one(shell('rm -rf "$DIR"', { env: { DIR: "build" } }));
    const { result } = await agentWith({ clean }, calling(start("clean")), { onApproval });
    expect(asked).toEqual(['# DIR="build"\nrm -rf "$DIR"']);
    expect(result.reply).toContain("clean · completed");
  });

  test("shares one budget with all the runs that it starts, in the background too", async () => {
    const spin = {
      work: ask("Go.", { maxVisits: 500, next: "again" }),
      again: { type: "decision", maxVisits: 500, decide: [{ when: "steps.work.ok", next: "work" }, { next: "end" }] },
      end: done,
    };
    const background = start("spin", { background: true });
    const script = { helper: calling(background, background, start("spin")), work: () => "Again." };
    const config = { prices: { "scripted/model": { input: 100, output: 0 } } };
    const { result, runs, requests } = await agentWith({ spin }, script, { config, run: { budget: { usd: 4 } } });
    await expect.poll(() => runs.live()).toEqual([]);
    const started = await runs.list();
    expect(started.length).toBeGreaterThan(0);
    for (const run of started)
      expect(run).toMatchObject({ status: "paused", message: expect.stringContaining("that started this run") });
    expect(result.error.kind).toBe("budget");
    const spent = started.reduce((total, { usage }) => total + usage.usd, 0);
    expect(spent).toBeGreaterThan(2);
    expect(spent).toBeLessThanOrEqual(4);
    expect(requests.length).toBeLessThan(60);
  });

  test("sees the runs of its session, and no others", async () => {
    const script = {
      helper: ({ lastText }) =>
        lastText === "run" ? start("quick") : lastText === "list" ? call("chimera_status", {}) : lastText,
    };
    const { vera } = await embedded(script, { files: workflowFiles({ quick: { end: done } }) });
    const say = async (session, text) => (await vera.agent(role()).run(text, { session })).reply;
    await say("a", "run");
    expect(await say("a", "list")).toContain("quick · completed");
    expect(await say("b", "list")).toBe("No workflow has run in this conversation.");
  });

  test("of a goal goes on with the same workflow run after an approval, and is charged for it", async () => {
    const fix = {
      gate: { type: "approval", message: "Fix it?", next: "mend" },
      mend: ask("Mend.", { next: "end" }),
      end: done,
    };
    const script = {
      ...honestScript(),
      worker: byTurn([start("fix"), "Done."]),
      mend: byTurn([write("right\n"), "Mended."]),
    };
    const w = world(script, { cwd: scratch({ ...files, ...workflowFiles({ fix }) }) });
    const parked = await w.run();
    expect(parked).toMatchObject({ status: "waiting", waits: [{ summary: "Fix it?" }] });
    await w.runs.answer(parked.runId, { approved: true });
    const run = await w.resume(parked);
    const [inner, ...others] = (await w.runs.list()).filter(({ kind }) => kind === "workflow");
    expect([run.status, inner.status, others]).toEqual(["completed", "completed", []]);
    const own = w.events
      .filter(({ type }) => type === "model_reply")
      .reduce((total, { usage }) => total + usage.inputTokens, 0);
    expect(run.usage.inputTokens).toBe(own + inner.usage.inputTokens);
  });
});

describe("a workflow that a goal's agent started", () => {
  const fix = {
    mend: ask("Mend.", { next: "gate" }),
    gate: { type: "approval", message: "Keep it?", next: "end" },
    end: done,
  };
  const goalWith = (script, options) =>
    world(
      { worker: byTurn([start("fix"), "Done."]), mend: byTurn([write("right\n"), "Mended."]), ...script },
      { cwd: scratch({ ...files, ...workflowFiles({ fix }) }), ...options },
    );
  const innerOf = async (w) => (await w.runs.list()).find(({ kind }) => kind === "workflow");

  test("is neither resumed nor left behind without that goal", async () => {
    const w = goalWith();
    const goal = await w.run();
    const { runId } = await innerOf(w);
    const alone = new ChimeraRuntime({ cwd: w.cwd, env: w.env, adapter: w.model });
    await expect(alone.resume(runId)).rejects.toThrow(`is part of run ${goal.runId}`);
    await w.runs.cancel(goal.runId);
    expect((await innerOf(w)).status).toBe("cancelled");
  });

  test("has its question answered in that goal, which asks it too", async () => {
    const w = goalWith();
    const goal = await w.run();
    const inner = await innerOf(w);
    for (const waitId of [inner.waits[0].id, undefined])
      expect(await whereAsked(w.runs, inner.runId, waitId)).toEqual({ runId: goal.runId, waitId: goal.waits[0].id });
    expect(await whereAsked(w.runs, inner.runId, "other")).toEqual({ runId: inner.runId, waitId: "other" });
  });

  test("pauses with it", async () => {
    const requests = [];
    const pausing = async () => {
      requests.push(w.runs.pause((await w.runs.list()).find(({ kind }) => kind === "goal").runId));
      await expect.poll(async () => (await innerOf(w)).waits, { timeout: 20_000 }).toHaveLength(1);
      return write("right\n");
    };
    const w = goalWith({ mend: byTurn([pausing, "Mended."]) }, { onApproval: () => true });
    const paused = await w.run();
    await Promise.all(requests);
    expect([paused.status, (await innerOf(w)).status, w.read()]).toEqual(["paused", "paused", "wrong\n"]);
    expect((await w.resume(paused)).status).toBe("completed");
  });

  test("is the only run that the goal's agent can resume", async () => {
    const said = [];
    const resuming = () => call("chimera", { resumeRunId: other.runId });
    const w = goalWith({
      worker: byTurn([resuming, ({ lastText }) => said.push(lastText) && write("right\n"), "Done."]),
    });
    const other = await new ChimeraRuntime({ cwd: w.cwd, env: w.env, adapter: w.model, sandbox: "off" }).run("fix");
    await w.run();
    expect(said[0]).toMatch(/was not started as part of this work/);
  });

  test("does not strand the goal when its file is gone", async () => {
    const w = goalWith({ worker: byTurn([start("fix"), bash("rm -rf nothing"), "Done."]) });
    const parked = await w.runtime({ onApproval: ({ summary }) => summary === "Keep it?" || undefined }).run(goal);
    writeFiles(w.cwd, workflowFiles({ fix: "steps: [" }));
    expect((await w.runtime({ onApproval: () => true }).resume(parked.runId)).status).toBe("completed");
  });
});

test("a background run goes on when its agent is aborted in a call that held most of the budget", async () => {
  const stop = new AbortController();
  const hanging = () => {
    setTimeout(() => stop.abort(), 20);
    return { fault: "hang" };
  };
  const late = { wait: shell("sleep 0.3", { next: "say" }), say: ask("Hi.", { next: "end" }), end: done };
  const script = { helper: byTurn([start("late", { background: true }), hanging]), say: () => "Hi." };
  const { runs } = await agentWith({ late }, script, { run: { signal: stop.signal, budget: { tokens: 14_000 } } });
  await expect.poll(() => runs.live(), { timeout: 20_000 }).toEqual([]);
});

describe("the desk", () => {
  const slow = one(shell("sleep 30"));
  const caller = { sandbox: "off", config: { background: { concurrency: 1 } } };

  test("queues background runs, and cancels all of them but nobody else's", async () => {
    const { cwd, env, runs } = chimeras({ slow, secret });
    const settled = [];
    const desk = new ChimeraDesk({ cwd, env, conversation: "mine", onSettled: ({ status }) => settled.push(status) });
    const other = new ChimeraDesk({ cwd, env, conversation: "other" });
    const go = async (desk) => (await desk.call("chimera", { name: "slow", background: true }, caller)).runs[0];
    const [first, second, foreign] = [await go(desk), await go(desk), await go(other)];
    expect([first, second, foreign].map(({ status }) => status)).toEqual(["running", "queued", "queued"]);
    await expect.poll(() => desk.status()).toBe("chimeras: slow › only, 1 queued");
    expect((await desk.command("")).text).toMatch(
      /secret \(project, hidden from the model\).*Unfinished runs.*queued.*running at only/s,
    );
    expect(await desk.call("chimera_cancel", { runId: foreign.runId })).toMatchObject({ isError: true });

    expect((await desk.command("cancel all")).runs.map(({ status }) => status)).toEqual(["cancelled", "cancelled"]);
    await desk.idle();
    expect([settled, desk.status()]).toEqual([["cancelled", "cancelled"], undefined]);
    await expect.poll(async () => (await runs.get(foreign.runId)).status).toBe("running");
    expect((await other.interrupt()).map(({ status }) => status)).toEqual(["interrupted"]);
  });

  test("resumes a person's run with its checks behind the gate, and not at all if it is hidden", async () => {
    const steps = {
      gate: shell("test -e key || { touch key; false; }", { next: "clean" }),
      ...{ clean: shell("rm -rf build", { next: "end" }), end: done },
    };
    const w = chimeras({ main: steps, hidden: { visable: false, steps: one(shell("false")) } });
    const desk = new ChimeraDesk({ cwd: w.cwd, env: w.env, conversation: "mine" });
    const resume = ({ runId }) => desk.call("chimera", { resumeRunId: runId }, caller);
    expect((await resume(await w.run())).text).toMatch(/waiting at clean.*Only a person can answer.*rm -rf build/s);
    expect(await resume(await w.runtime().run("hidden"))).toMatchObject({ isError: true, runs: [] });
  });

  test.each([
    [
      "with permissions of its own",
      { patron: { permissions: { posture: "auto", allow: [], deny: [], sandbox: "off" } } },
    ],
    ["under a wider posture", { posture: "auto" }],
  ])("keeps what a person chose for a run, for a model %s", async (_, more) => {
    const steps = {
      gate: { type: "approval", message: "Go?", next: "make" },
      ...{ make: shell("touch made", { next: "end" }), end: done },
    };
    const w = chimeras({ main: steps });
    const { runId } = await w.run();
    await w.runtime({ posture: "ask" }).resume(runId);
    await w.runs.answer(runId, { approved: true });
    const desk = new ChimeraDesk({ cwd: w.cwd, env: w.env, conversation: "mine" });
    const { text } = await desk.call("chimera", { resumeRunId: runId }, { ...caller, ...more, unattended: true });
    expect(text).toMatch(/waiting at make.*Only a person can answer/s);
  });

  test.each([{}, { name: "slow", confirmed: true }, { name: 3 }, { resumeRunId: "../x" }])(
    "refuses %j in words",
    async (input) => {
      const { cwd, env } = chimeras({ slow });
      expect(await new ChimeraDesk({ cwd, env, conversation: "mine" }).call("chimera", input)).toMatchObject({
        isError: true,
        runs: [],
      });
    },
  );
});
