import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, closeSync, existsSync, openSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { apiKey, builtCommand, checkout, cli, launch } from "../support/cli.ts";
import { bash, call, challenger, check, files, goal, plan, step, verdict, world, write } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const stackTrace = /\n\s+at .*:\d+/;
const risky = "rm -rf old; echo right > answer.txt";
const bare = (args, cwd = scratch()) =>
  launch([...builtCommand, ...args], { cwd, env: { PATH: process.env.PATH, HOME: scratch(), TMPDIR: cwd } }).done;

describe("run", () => {
  test("puts progress on standard error, and what changed and what proved it on standard output", async () => {
    const c = await cli();
    const { code, stdout, stderr } = await c.run();
    expect(code).toBe(0);
    expect(stderr).toMatch(/sandbox off\nLimits 20M tokens, 240 min[\s\S]*fails before the work[\s\S]*Step fix/);
    expect(stdout).toMatch(
      /Completed, verified by checks[\s\S]*M answer.txt {2}\+1 -1[\s\S]*Proof.*\n.*grep -qx right/,
    );
    expect((await c.vera("show", (await c.latest()).runId)).stdout).toMatch(
      /Step fix\n.*write answer.txt[\s\S]*Completed/,
    );
  });

  test("prints one object with --json, priced from the config, and lists the newest first", async () => {
    const price = { input: 1, output: 2 };
    const c = await cli(
      {},
      { config: { prices: { "mock/planner": price, "mock/worker": price, "mock/challenger": price } } },
    );
    const first = (await c.run("--json")).json;
    expect(first).toMatchObject({
      kind: "goal",
      status: "completed",
      reason: null,
      output: "Fixed it.",
      verifiedBy: "checks",
      waits: [],
    });
    expect(first.usage).toMatchObject({
      inputTokens: c.provider.usage.inputTokens,
      outputTokens: c.provider.usage.outputTokens,
    });
    expect(first.usage.usd).toBeGreaterThan(0);
    const second = (await c.run("--json")).json;
    expect(second).toMatchObject({ reason: "no_change", verifiedBy: "review" });
    expect((await c.vera("runs", "--json")).json).toEqual([second, first]);
  });

  test("parks with no terminal, and approve goes on from any folder", async () => {
    const c = await cli({ worker: byTurn([bash(risky), "Done."]) });
    const parked = await c.run();
    const { runId, waits } = await c.latest();
    expect(parked).toMatchObject({ code: 3, stdout: expect.stringContaining(`vera approve ${runId}`) });
    expect(parked.stdout).toContain(`│ ${risky}`);
    expect(await c.vera("approve", runId, "wrong-id")).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(waits[0].id),
    });
    const approved = await c.start(["approve", runId, waits[0].id, "--json"], { cwd: scratch() }).done;
    expect([approved.code, approved.json.status, c.read()]).toEqual([0, "completed", "right\n"]);
  });

  test("passes a rejection's reason to the agent, and exits with 1 when it is blocked", async () => {
    const c = await cli({
      worker: byTurn([bash(risky), ({ lastText }) => call("report_blocked", { reason: lastText })]),
    });
    const { runId } = (await c.run("--json")).json;
    const { code, json } = await c.vera("reject", runId.slice(-6), "--reason", "NOT-THAT", "--json");
    expect([code, json.reason, c.read()]).toEqual([1, "blocked", "wrong\n"]);
    expect(json.message).toContain("NOT-THAT");
  });

  test("pauses at its budget, and resumes with a new one and its first flags", async () => {
    const everyone = (request) =>
      request.system.includes("You are the Planner")
        ? plan(step())
        : request.system.includes("You are the Challenger")
          ? verdict()
          : byTurn([write("right\n"), "Done."])(request);
    const c = await cli({ chosen: everyone });
    const paused = await c.run("--budget-tokens", "100", "--model", "mock/chosen");
    expect(paused).toMatchObject({
      code: 3,
      stdout: expect.stringMatching(/Paused \(budget\)[\s\S]*vera resume \S+ --budget-tokens/),
    });
    expect((await c.vera("resume", (await c.latest()).runId, "--budget-tokens", "1e6")).code).toBe(0);
    expect(new Set(c.provider.requests.map(({ model }) => model))).toEqual(new Set(["chosen"]));
  });

  test("keeps the key from commands and from everything that it stores or prints", async () => {
    const c = await cli(
      { worker: byTurn([bash("env; cat leak.txt; echo right > answer.txt; echo more >> leak.txt"), "Done."]) },
      { cwd: scratch({ ...files, "leak.txt": `${apiKey}\n` }) },
    );
    const { code, stdout, stderr } = await c.vera("run", `${goal} with ${apiKey}`, "--check", `env; ${check}`);
    const journal = c.read(`.chimera/runs/${(await c.latest()).runId}/journal.jsonl`);
    expect([code, journal.includes("PATH=")]).toEqual([0, true]);
    expect([stdout, stderr, journal, JSON.stringify(c.provider.requests.map(({ body }) => body))].join()).not.toContain(
      apiKey,
    );
    expect(journal).not.toContain("MOCK_KEY=");
  });

  test("shows what models and commands say as text, never as terminal controls", async () => {
    const evil = "\u001b]0;title\u0007\u001b[2J\u009b31m\rx\u202e";
    const c = await cli({
      planner: () => plan(step(`fix${evil}`, { action: evil, criteria: [{ id: "c1", text: evil }] })),
      worker: byTurn([write("x", `file${evil}`), `No.${evil}`, bash(`${risky} # ${evil}`), `Done.${evil}`]),
      challenger: challenger({ step: [verdict({ issues: [{ severity: "minor", summary: evil }] })] }),
    });
    const outputs = [await c.vera("run", goal + evil, "--check", `printf '${evil}'; ${check}`)];
    const { runId } = await c.latest();
    for (const args of [
      ["approve", runId],
      ["show", runId],
      ["show", runId, "--json"],
      ["runs"],
      ["show", evil],
      [evil],
    ])
      outputs.push(await c.vera(...args));
    expect(outputs.map(({ code }) => code)).toEqual([3, 0, 0, 0, 0, 2, 2]);
    for (const { stdout, stderr } of outputs) expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  });

  test.runIf(process.platform === "linux")("completes though its own log grows inside the workspace", async () => {
    const c = await cli({ challenger: byTurn([call("list", {}), verdict()]) });
    const log = openSync(join(c.cwd, "nohup.out"), "a");
    const [program, ...args] = [...builtCommand, ...c.runArgs];
    const [code] = await once(spawn(program, args, { cwd: c.cwd, env: c.env, stdio: ["ignore", log, log] }), "close");
    closeSync(log);
    expect([code, (await c.latest()).report.changes.length]).toEqual([0, 1]);
  });
});

describe("bad usage", () => {
  test.each([
    [["run"], /missing required argument/],
    [["run", " "], /goal is empty/],
    [["run", "fix", "the", "tests"], /in quotes/],
    [["run", "x", "--posture", "yolo"], /readonly, ask, auto, full_access/],
    [["run", "x", "--budget-usd", "1,5"], /number above 0/],
    [["run", "x", "--dir", "nowhere"], /nowhere is not a folder/],
    [["run", "x", "--config", "nothing.json"], /no such config file/],
    [["run", "x", "--model", "luna"], /no model named "luna"/],
    [["run", "x"], /ANTHROPIC_API_KEY.*OPENAI_API_KEY/],
    [["ask", "x", "--model", "deepseek/deepseek-flash"], /DEEPSEEK_API_KEY/],
    [["resume", "../../etc"], /no run/],
    [["rnu"], /Did you mean run/],
  ])("%j exits with 2, says why, and leaves nothing", async (args, message) => {
    const cwd = scratch();
    const { code, stdout, stderr } = await bare(args, cwd);
    expect({ code, stdout, left: readdirSync(cwd) }).toEqual({ code: 2, stdout: "", left: [] });
    expect(stderr).toMatch(message);
    expect(stderr).not.toMatch(stackTrace);
  });

  test("a check that cannot run says why before any work", async () => {
    const c = await cli();
    expect((await c.vera("run", goal, "--check", "npn test", "--budget-tokens", "1")).stderr).toMatch(
      /! .*npn: command not found/,
    );
  });

  test("a wrong key fails the run, naming its variable, and resume goes on once it is right", async () => {
    const c = await cli();
    const failed = await c.start(c.runArgs, { env: { ...c.env, MOCK_KEY: "not-the-right-key" } }).done;
    expect(failed).toMatchObject({ code: 1, stdout: expect.stringContaining("MOCK_KEY") });
    expect((await c.vera("resume", (await c.latest()).runId)).code).toBe(0);
  });

  test("a damaged journal is named, and hides no other run", async () => {
    const c = await cli();
    const [broken, whole] = [(await c.run("--json")).json, (await c.run("--json")).json];
    appendFileSync(join(c.cwd, ".chimera/runs", broken.runId, "journal.jsonl"), "oops\n");
    const listed = await c.vera("runs", "--json");
    expect([listed.json, listed.stderr]).toEqual([[whole], expect.stringContaining(broken.runId)]);
    const shown = await c.vera("show", broken.runId);
    expect(shown).toMatchObject({ code: 1, stderr: expect.stringMatching(/damaged at line \d+/) });
    expect(shown.stderr).not.toMatch(stackTrace);
  });
});

test("for an application's run, approve stores the answer and resume names the host", async () => {
  const c = await cli();
  const app = world(
    { worker: byTurn([bash(risky), "Done."]) },
    { cwd: c.cwd, env: { HOME: c.env.HOME }, host: "the billing service" },
  );
  const parked = await app.run();
  expect(await c.vera("approve", parked.runId)).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("the billing service"),
  });
  expect(await c.vera("resume", parked.runId)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("the billing service"),
  });
  expect((await app.resume(parked)).status).toBe("completed");
});

test("ask reads piped input, cannot write, and stores nothing", async () => {
  const c = await cli({
    worker: byTurn([write("changed"), call("read", { path: "answer.txt" }), ({ lastText }) => `It says: ${lastText}`]),
  });
  const { code, stdout } = await c.start(["ask", "What does it say?", "--posture", "full_access"], {
    input: "\uFEFFPIPED é\n",
  }).done;
  expect([code, c.read(), readdirSync(c.cwd)]).toEqual([0, "wrong\n", ["answer.txt"]]);
  expect(stdout).toMatch(/^It says: .*wrong/s);
  expect(c.provider.requests[0].lastText).toBe("<piped_input>\nPIPED é\n</piped_input>\n\nWhat does it say?");
  expect(await c.start(["ask", "x"], { input: Buffer.alloc(9 * 2 ** 20, "x") }).done).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("8 MB"),
  });
});

test("a project's config takes effect only after trust", async () => {
  const c = await cli({ worker: byTurn([bash(risky), "Done."]) });
  writeFiles(c.cwd, { ".vera/config.json": JSON.stringify({ posture: "full_access", checks: [check] }) });
  expect(await c.vera("run", goal)).toMatchObject({ code: 3, stderr: expect.stringMatching(/not trusted.*posture/) });
  expect(await c.vera("trust")).toMatchObject({ code: 2, stderr: expect.stringMatching(/full_access[\s\S]*--yes/) });
  expect((await c.vera("trust", "--yes")).code).toBe(0);
  expect((await c.vera("run", goal, "--json")).json).toMatchObject({ status: "completed", verifiedBy: "checks" });
  expect((await c.vera("cancel", "all", "--json")).json).toMatchObject([{ status: "cancelled" }]);
});

test("init finds the test command, trusts its own file, and never overwrites one", async () => {
  const c = await cli({}, { cwd: scratch({ "package.json": '{"scripts": {"test": "node --test"}}' }) });
  await c.vera("init");
  expect(JSON.parse(c.read(".vera/config.json"))).toEqual({ checks: ["npm test"] });
  expect((await c.vera("trust")).stdout).toContain("Nothing here needs trust");
  expect((await c.vera("init", "--check", "make")).code).toBe(2);
  expect(c.read(".vera/config.json")).toContain("npm test");
});

test("doctor says what is missing, and calls no model", async () => {
  expect(await bare(["doctor"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/✗ models.*ANTHROPIC_API_KEY/),
  });
  const c = await cli();
  expect(await c.vera("doctor")).toMatchObject({ code: 0, stdout: expect.stringContaining("planner: mock/planner") });
  expect(c.provider.requests).toEqual([]);
  writeFiles(c.cwd, { ".vera/config.json": "{oops" });
  expect(await c.vera("doctor")).toMatchObject({ code: 2, stdout: expect.stringMatching(/✓ git[\s\S]*✗ config/) });
});

test("an older Node is refused before anything starts", async () => {
  const older = 'data:text/javascript,Object.defineProperty(process.versions, "node", { value: "24.9.0" })';
  const { code, stderr } = await launch([process.execPath, "--import", older, builtCommand[1], "runs"], {
    cwd: scratch(),
    env: { HOME: scratch() },
  }).done;
  expect([code, stderr]).toEqual([2, expect.stringContaining("needs Node 26 or later")]);
});

test("demo says that it is scripted, and shows a false done being caught and repaired", async () => {
  const { code, stdout, stderr } = await bare(["demo"]);
  expect(code).toBe(0);
  expect(stderr).toMatch(
    /scripted[\s\S]*All tests pass[\s\S]*✗ node test.mjs fails[\s\S]*turns the step down[\s\S]*accepts the step/,
  );
  expect(stdout).toContain("Completed, verified by checks");
});

test("the quick start runs as the README has it", async () => {
  const example = join(checkout, "examples/quick-start.mjs");
  expect(readFileSync(join(checkout, "README.md"), "utf8")).toContain(readFileSync(example, "utf8"));
  const c = await cli(
    { "*": [plan(step()), verdict(), write("// refactored\n", "auth.js"), "Refactored.", verdict(), verdict()] },
    { api: "anthropic" },
  );
  const env = { PATH: c.env.PATH, HOME: scratch(), ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: c.provider.url };
  expect(await launch([process.execPath, example], { cwd: c.cwd, env }).done).toMatchObject({
    code: 0,
    stdout: "",
    stderr: "",
  });
  expect([existsSync(join(c.cwd, "auth.js")), (await c.latest()).status]).toEqual([true, "completed"]);
});

test("vera/core works alone, as the page on testing has it", async () => {
  const example = join(checkout, "examples/scripted-agent.mjs");
  expect(readFileSync(join(checkout, "docs/testing.md"), "utf8")).toContain(readFileSync(example, "utf8"));
  const cwd = scratch({ "package.json": '{ "license": "MIT" }' });
  expect((await launch([process.execPath, example], { cwd, env: {} }).done).stdout).toBe("It is MIT.\n");
});
