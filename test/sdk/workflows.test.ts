import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import * as z from "zod";
import { defineWorkflow, Runs, StepError } from "../../src/index.ts";
import { byTurn, crashSweep } from "../../src/testing/index.ts";
import { builtCommand, launch } from "../support/cli.ts";
import { untilAborted } from "../support/clock.ts";
import { agentFile, embedded, role, served } from "../support/embedded.ts";
import { bash, call, write } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

async function bound(run, script = {}, options = {}) {
  const e = await embedded(script, options);
  const workflow = defineWorkflow({ name: "job", run });
  const runs = new Runs({ cwd: e.workspace, env: e.env });
  return {
    ...e,
    runs,
    job: e.vera.workflow(workflow),
    workflow,
    answer: ({ runId }, approved) => runs.answer(runId, { approved }),
  };
}

test("parks on an approval, which the command line answers, and runs each step once", async () => {
  const publish = vi.fn((notes) => ({ published: notes.title, at: new Date(0) }));
  const w = await bound(
    async (flow, { version }) => {
      const notes = await flow.agent("notes", role(), `Notes for ${version}`, {
        output: z.object({ title: z.string() }),
      });
      const { stdout } = await flow.check("tests", 'echo "$TITLE"', { env: { TITLE: notes.title } });
      await flow.approval("ship", "Publish these notes?", { detail: stdout });
      return flow.step("publish", () => publish(notes));
    },
    ["not json", { json: { title: "$(boom); v2" } }],
  );
  const parked = await w.job.run({ version: 2 });
  expect(parked).toMatchObject({
    kind: "workflow",
    status: "waiting",
    waits: [{ summary: "Publish these notes?", detail: "$(boom); v2\n" }],
  });
  expect((await w.job.resume(parked.runId)).status).toBe("waiting");
  const command = (...args) => launch([...builtCommand, ...args], { cwd: w.workspace, env: w.env }).done;
  expect((await command("approve", parked.runId)).code).toBe(0);

  const done = await (await w.again()).workflow(w.workflow).resume(parked.runId);
  expect(done).toMatchObject({
    status: "completed",
    output: { published: "$(boom); v2", at: "1970-01-01T00:00:00.000Z" },
  });
  expect([await w.job.resume(parked.runId), (await command("show", parked.runId, "--json")).json]).toEqual([
    done,
    done,
  ]);
  expect((await command("show", parked.runId)).stdout).toMatch(/✓ notes\n✓ tests[\s\S]*✓ publish[\s\S]*Completed/);
  expect([publish.mock.calls.length, w.requests.length]).toEqual([1, 2]);
});

test("a catch never swallows a wait, and a rejection stops what follows", async () => {
  const seen = [];
  const w = await bound(async (flow) => {
    await flow.approval("first", "May I?").catch((error) => seen.push(error.code));
    await flow.approval("second", "Really?");
    seen.push("went on");
  });
  const run = await w.job.run();
  expect(seen).toEqual([]);
  await w.answer(run, false);
  await w.job.resume(run.runId);
  await w.answer(run, false);
  expect(await w.job.resume(run.runId)).toMatchObject({ status: "failed", reason: "rejected" });
  expect(new Set(seen)).toEqual(new Set(["rejected"]));
});

test("a failure that was caught is the same on replay, and its step does not run again", async () => {
  const flaky = vi.fn(() => Promise.reject(new Error("Down.")));
  const w = await bound(
    async (flow) => {
      const steps = [
        flow.step("code", flaky),
        flow.check("check", "echo why; exit 3"),
        flow.agent("agent", role(), "Go."),
      ];
      const errors = await Promise.all(steps.map((step) => step.catch((error) => error)));
      await flow.approval("wait", "?");
      return errors.map((error) => [error instanceof StepError, error.step, error.code, error.output?.exitCode ?? 0]);
    },
    [{ fault: "bad_key" }],
  );
  const run = await w.job.run();
  await w.answer(run, true);
  expect((await w.job.resume(run.runId)).output).toEqual([
    [true, "code", "step_failed", 0],
    [true, "check", "check_failed", 3],
    [true, "agent", "agent_failed", 0],
  ]);
  expect([flaky.mock.calls.length, w.requests.length]).toEqual([1, 1]);
});

test("resuming a failed run tries the step that ended it again, and a sibling was let finish", async () => {
  const ran = [];
  const note = (name) => () => ran.push(name);
  const w = await bound(async (flow) => {
    const upload = () => (ran.push("upload") < 5 ? Promise.reject(new Error("Down.")) : "uploaded");
    try {
      return await Promise.all([
        flow.step("upload", upload),
        flow.step("slow", () =>
          sleep(30)
            .then(note("slow"))
            .then(() => "slept"),
        ),
      ]);
    } catch (cause) {
      await flow.step("report", note("report"));
      throw new Error("The release failed.", { cause });
    }
  });
  const { runId, status, message } = await w.job.run();
  expect([status, message, ran]).toEqual(["failed", "The release failed.", ["upload", "report", "slow"]]);
  expect((await w.job.resume(runId)).waits).toMatchObject([{ summary: 'try "upload" again', detail: "report" }]);
  expect(ran).toHaveLength(3);
  const approving = { onApproval: () => true };
  expect((await w.job.resume(runId, approving)).status).toBe("failed");
  expect((await w.job.resume(runId, approving)).output).toEqual(["uploaded", "slept"]);
  expect(ran.slice(3)).toEqual(["upload", "upload"]);
});

test.each([
  [{}, true, "completed", 2],
  [{}, false, "failed", 1],
  [{ repeatable: true }, undefined, "completed", 2],
])("a step with %j that was cut off, answered %s, ends %s after %i tries", async (options, approved, status, tries) => {
  const controller = new AbortController();
  const send = vi.fn(
    ({ signal }) => controller.signal.aborted || Promise.all([untilAborted(signal), controller.abort()]),
  );
  const w = await bound((flow) => flow.step("send", send, options));
  const run = await w.job.run(undefined, { signal: controller.signal });
  expect(run.status).toBe("interrupted");
  if (approved !== undefined) {
    expect((await w.job.resume(run.runId)).waits).toMatchObject([{ summary: 'run the step "send" again' }]);
    await w.answer(run, approved);
  }
  expect([(await w.job.resume(run.runId)).status, send.mock.calls.length]).toEqual([status, tries]);
  // Resuming is no answer, after a rejection either.
  expect([(await w.job.resume(run.runId)).status, send.mock.calls.length]).toEqual([
    approved === false ? "waiting" : status,
    tries,
  ]);
});

test("a retry takes a corrected command, and a finally block that now has other news runs again", async () => {
  let command = "exit 1";
  const w = await bound(
    async (flow) => {
      const passed = await flow.check("deploy", command).catch((error) => error);
      const report = await flow.agent("report", role(), passed instanceof Error ? "It failed." : "It worked.");
      if (passed instanceof Error) throw passed;
      await flow.approval("close", "Close the ticket?");
      return report;
    },
    ({ lastText }) => lastText,
  );
  const run = await w.job.run();
  command = "true";
  for (const summary of ['try "deploy" again', "Close the ticket?"]) {
    expect((await w.job.resume(run.runId)).waits).toMatchObject([{ summary }]);
    await w.answer(run, true);
  }
  expect([(await w.job.resume(run.runId)).output, w.requests.length]).toEqual(["It worked.", 2]);
});

test.each([
  ["Promise.any", (step) => Promise.any([step])],
  ["an error with no cause", (step) => step.catch(({ message }) => Promise.reject(new Error(message)))],
])("a step that failed the run through %s is tried again", async (_how, wrap) => {
  const send = vi.fn().mockRejectedValueOnce(new Error("Down.")).mockResolvedValue("sent");
  const w = await bound((flow) => wrap(flow.step("send", send)));
  expect((await w.job.resume((await w.job.run()).runId)).output).toBe("sent");
});

test.each([
  ["renames", "charge"],
  ["drops", undefined],
])("code that %s a finished step is refused, after a failure too", async (_what, renamed) => {
  const pay = vi.fn();
  let name = "pay";
  const w = await bound(async (flow) => name && [await flow.step(name, pay), await flow.check("fails", "false")]);
  const { runId } = await w.job.run();
  name = renamed;
  await expect(w.job.resume(runId)).rejects.toMatchObject({ code: "journal_mismatch" });
  expect(pay).toHaveBeenCalledOnce();
});

test("a race's loser does not win when the winner's failure is retried", async () => {
  const ship = vi.fn();
  const timer = Promise.withResolvers();
  const w = await bound(async (flow) => {
    await Promise.race([
      flow.approval("veto", "Ship?").finally(timer.resolve),
      flow.step("timer", () => timer.promise),
    ]);
    await flow.step("ship", ship);
  });
  const refusing = { onApproval: () => false };
  const { runId } = await w.job.run(undefined, refusing);
  expect([(await w.job.resume(runId, refusing)).reason, ship.mock.calls]).toEqual(["rejected", []]);
  expect((await w.job.resume(runId, { onApproval: () => true })).status).toBe("completed");
});

test("steps that failed side by side are all tried again by one resume", async () => {
  const flaky = [0, 5, 10, 15].map((ms) =>
    vi
      .fn()
      .mockImplementationOnce(() => sleep(ms).then(() => JSON.parse("{")))
      .mockResolvedValue(ms),
  );
  const w = await bound((flow) => Promise.all(flaky.map((send, at) => flow.step(`send-${at}`, send))));
  expect((await w.job.resume((await w.job.run()).runId)).output).toEqual([0, 5, 10, 15]);
});

test("a failure that is thrown only after other steps is tried again, once a person agrees", async () => {
  const tests = vi.fn().mockRejectedValueOnce(new Error("Red."));
  const w = await bound(async (flow) => {
    const error = await flow.step("tests", tests).catch((error) => error);
    if (error?.code !== "rejected") await flow.step("report", () => {});
    if (error) throw new Error("The tests failed.");
  });
  const { runId } = await w.job.run();
  expect((await w.job.resume(runId, { onApproval: () => false })).status).toBe("failed");
  expect([(await w.job.resume(runId)).status, tests.mock.calls.length]).toEqual(["waiting", 1]);
  expect((await w.job.resume(runId, { onApproval: () => true })).status).toBe("completed");
});

test("a dollar limit is not dodged by a model with no price", async () => {
  const w = await bound(
    (flow) => flow.agent("a", role(), "Go."),
    () => "ok",
  );
  await expect(w.job.run(undefined, { budget: { usd: 1 } })).rejects.toMatchObject({ code: "unknown_price" });
  expect(w.requests).toEqual([]);
});

test("a provider's key is kept out of questions and hooks' reasons", async () => {
  const key = "sk-never-stored-0123456789";
  const w = await bound(
    async (flow) => {
      await flow.agent("a", role(), "Go.", { prepareTurn: () => ({ power: "block", reason: key }) }).catch(() => {});
      await flow.approval("b", key, { detail: key });
    },
    {},
    { env: { HOME: scratch(), OPENAI_API_KEY: key } },
  );
  const { runId, status } = await w.job.run();
  expect([
    status,
    readFileSync(join(w.workspace, ".chimera/runs", runId, "journal.jsonl"), "utf8").includes(key),
  ]).toEqual(["waiting", false]);
});

test("scopes nest names, whichever flow object is used inside them", async () => {
  const steps = [];
  const w = await bound((flow) =>
    Promise.all(
      ["a/b", "a"].map((name) =>
        flow.scope(name, async (inner) => [await inner.step("b", () => name), await flow.step("c", () => 1)]),
      ),
    ),
  );
  const { output } = await w.job.run(undefined, { onEvent: ({ step }) => step && steps.push(step) });
  expect([output, steps.sort()]).toEqual([
    [
      ["a/b", 1],
      ["a", 1],
    ],
    ["a%2Fb/b", "a%2Fb/c", "a/b", "a/c"],
  ]);
});

test.each([
  [
    "uses a name twice",
    (flow) => flow.step("a", () => 1).then(() => flow.step("a", () => 2)),
    /Two steps are named "a"/,
  ],
  ["calls a step inside a step", (flow) => flow.step("a", () => flow.step("b", () => 1)), /inside the step "a"/],
  [
    "calls a step inside a hook",
    (flow) => flow.agent("a", role(), "Go.", { prepareTurn: () => flow.approval("b", "?") }),
    /inside the step "a"/,
  ],
  ["names no agent of the catalog", (flow) => flow.agent("a", "nobody", "Go."), /no agent named/],
  ["goes above the ceiling", (flow) => flow.agent("a", role({ posture: "auto" }), "Go."), /at most readonly/],
  ["misspells an option", (flow) => flow.check("a", "true", { repeatible: true }), /no option "repeatible"/],
])("a workflow that %s is refused, and no catch hides that", async (_what, body, message) => {
  const w = await bound((flow) => body(flow).catch(() => "hidden"));
  await expect(w.job.run()).rejects.toThrow(message);
});

test("a resume is refused where the code now gives a finished step another input, or is another workflow", async () => {
  let command = "true";
  const w = await bound(async (flow) => [await flow.check("tests", command), await flow.approval("ship", "?")]);
  const run = await w.job.run();
  await w.answer(run, true);
  command = "false";
  await expect(w.job.resume(run.runId)).rejects.toMatchObject({ code: "journal_mismatch" });
  await expect(w.vera.workflow(defineWorkflow({ name: "other", run() {} })).resume(run.runId)).rejects.toMatchObject({
    code: "other_run",
  });
  command = "true";
  expect((await w.job.resume(run.runId)).status).toBe("completed");
});

test("one budget binds all its agents, and a wider runtime does not widen the run", async () => {
  const w = await bound(
    (flow) => Promise.all(["a", "b"].map((name) => flow.agent(name, role(), "Go."))),
    byTurn([write("x"), ({ lastText }) => lastText]),
  );
  const paused = await w.job.run(undefined, { budget: { tokens: 10 } });
  expect([paused.reason, (await w.job.resume(paused.runId)).reason]).toEqual(["budget", "budget"]);
  const { output } = await (await w.again({ posture: "auto" }))
    .workflow(w.workflow)
    .resume(paused.runId, { budget: { tokens: 1e6 } });
  expect(output).toEqual(Array(2).fill(expect.stringMatching(/^Refused/)));
});

test("a subagent's question parks the run, which goes on inside that subagent though its file is gone", async () => {
  const script = {
    helper: byTurn([call("subagent", { agent: "cleaner", prompt: "Clean." }), "ok"]),
    cleaner: byTurn([bash("rm -rf x; echo ran >> log"), "Clean."]),
  };
  const w = await bound((flow) => flow.agent("a", role(), "Go."), script, {
    posture: "auto",
    files: { ".vera/agents/cleaner.md": agentFile("tools: bash") },
  });
  const run = await w.job.run();
  await w.answer(run, true);
  rmSync(join(w.workspace, ".vera"), { recursive: true });
  expect([
    (await w.job.resume(run.runId)).output,
    readFileSync(join(w.workspace, "log"), "utf8"),
    w.requests.length,
  ]).toEqual(["ok", "ran\n", 4]);
});

test("a crash at any append of a workflow with parallel agents and an approval repeats nothing unasked", {
  timeout: 300_000,
}, async () => {
  const editor = (name) =>
    byTurn([
      { ...call("edit", { path: `${name}.txt`, edits: [{ old: "v", new: "v+" }] }), delayMs: name.length },
      `${name} done`,
    ]);
  const crashes = await crashSweep(async () => {
    const ran = { publish: 0, hook: 0 };
    const asked = [];
    const prepareTurn = () => void ran.hook++;
    const w = await bound(
      async (flow) => {
        const replies = await Promise.all(
          ["a", "bbb"].map((name) => flow.agent(name, role({ name }), "Go.", { prepareTurn })),
        );
        const caught = await flow.check("lint", "exit 1", { repeatable: true }).catch((error) => error.code);
        await flow.approval("ship", "Ship it?");
        await flow.step("publish", () => void ran.publish++);
        return [...replies, caught];
      },
      { a: editor("a"), bbb: editor("bbb") },
      {
        posture: "auto",
        files: { "a.txt": "v", "bbb.txt": "v" },
        onApproval: ({ summary }) => asked.push(summary) > 0,
      },
    );
    const job = async (store) => (await w.again({ store })).workflow(w.workflow);
    return {
      start: async (store) => (await job(store)).run(),
      resume: async (store, runId) => (await job(store)).resume(runId),
      check({ status, output }, crash) {
        expect([status, output]).toEqual(["completed", ["a done", "bbb done", "check_failed"]]);
        expect(["a", "bbb"].map((name) => readFileSync(join(w.workspace, `${name}.txt`), "utf8"))).toEqual([
          "v+",
          "v+",
        ]);
        const lostItsEnd = crash?.when === "before" && crash.record.type === "end" && crash.record.kind === "step";
        expect(ran.publish).toBe(lostItsEnd ? 2 : 1);
        if (lostItsEnd) expect(asked).toEqual(["Ship it?", 'run the step "publish" again']);
        expect(asked.filter((summary) => summary === "Ship it?")).toHaveLength(1);
        expect(ran.hook).toBeLessThanOrEqual(crash?.record.key?.match(/role|prompt|prepare|model.1/) ? 4 : 2);
      },
    };
  });
  expect(crashes).toBeGreaterThan(50);
});

test("a provider's key is stored neither as input, nor as a step's result, nor as output", async () => {
  const { vera, env, workspace } = await served("anthropic", []);
  const start = (run, input) => vera.workflow(defineWorkflow({ name: "job", run })).run(input);
  await expect(start(() => 1, { env })).rejects.toMatchObject({ code: "bad_input" });
  for (const run of [(flow) => flow.step("settings", () => env), () => env]) {
    const { runId, status, message } = await start(run);
    expect([status, message]).toEqual(["failed", expect.stringContaining("holds a provider's API key")]);
    expect(readFileSync(join(workspace, ".chimera/runs", runId, "journal.jsonl"), "utf8")).not.toContain(env.KEY);
  }
});
