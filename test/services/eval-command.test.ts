import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { checkout, cli } from "../support/cli.ts";
import { checked, says } from "../support/evals.ts";
import { bash, call, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { scratch } from "../support/scratch.ts";

const holding = (cases, files) => scratch({ "cases.json": JSON.stringify(cases), ...files });

test("one command compares a lone agent with the harness on the starter set", async () => {
  const solution = readFileSync(join(checkout, "test/fixtures/starter/last-page/solution/src/paginate.mjs"), "utf8");
  const inHarness = byTurn([write(solution, "src/paginate.mjs"), "Fixed."]);
  const worker = (request) => (request.lastText.includes("<goal>") || request.turn > 0 ? inHarness(request) : "Fixed.");
  const { vera, env, read } = await cli({ worker });
  const subjects = ["--subject", "agent", "--subject", "harness"];
  const { code, stdout } = await vera(
    "eval",
    "starter",
    ...subjects,
    "--case",
    "last-page",
    "--junit",
    "out/junit.xml",
  );
  expect(stdout).toMatch(/agent +harness\nlast-page +0\/1, 1 false claim +1\/1\n.*Cost +unknown +unknown/s);
  expect([code, readdirSync(join(env.HOME, ".vera"))]).toEqual([1, ["config.json"]]);
  expect(read("out/junit.xml")).toContain('<testsuites name="starter" tests="2" failures="1"');
});

test("it exits with 0 when all pass, prices the judge, and refuses bad usage before any call", async () => {
  const cwd = holding([{ id: "a", input: "Hi", eval: "llm_judge", criteria: "Polite" }], { "bad.yaml": "- id: a" });
  const usage = { inputTokens: 1000, outputTokens: 100, cacheReadTokens: 0, cacheWriteTokens: 0 };
  const script = { worker: () => ({ text: "Hello", usage }), j: () => ({ json: { reason: "", pass: true }, usage }) };
  const prices = { "mock/worker": { input: 1, output: 10 }, "mock/j": { input: 2, output: 20 } };
  const { vera, provider } = await cli(script, { cwd, config: { prices } });
  const mistakes = [["bad.yaml"], ["none.json"], ["cases.json", "--judge", "no/such"], ["cases.json", "--junit", "."]];
  for (const args of mistakes) expect((await vera("eval", ...args)).code).toBe(2);
  expect(provider.requests).toEqual([]);
  const { code, json } = await vera("eval", "cases.json", "--judge", "mock/j", "--repeat", "2", "--json");
  expect([code, json.ok, json.usage.usd]).toEqual([0, true, expect.closeTo(0.012, 6)]);
});

test("Ctrl-C reports what had finished, and leaves no copy", async () => {
  const temporary = scratch();
  const cases = [says(), says({ id: "two", input: "Hang" }), says({ id: "three" })];
  const worker = ({ lastText }) => (lastText === "Hang" ? running.child.kill("SIGINT") && { fault: "hang" } : "hi");
  const { start, env } = await cli({ worker }, { cwd: holding(cases) });
  const running = start(["eval", "cases.json", "--concurrency", "1", "--json"], { env: { ...env, TMPDIR: temporary } });
  const { code, json } = await running.done;
  expect([code, json.stopped, readdirSync(temporary)]).toEqual([130, "interrupted", []]);
  expect(json.subjects[0]).toMatchObject({ passed: 1, failed: 0, notRun: 2 });
});

test.skipIf(lacks("bwrap"))("in the sandbox, a subject reaches neither hidden checks nor the original", async () => {
  const cwd = holding([checked("grep -q sesame word", { hidden: "hidden" })], { "hidden/word": "sesame", "out/a": "" });
  const worker = byTurn([
    call("read", { path: join(cwd, "hidden/word") }),
    bash(`cat hidden/word ${cwd}/hidden/word; touch ${cwd}/out/b`),
    "Done.",
  ]);
  const { vera, provider } = await cli({ worker }, { cwd, config: { sandbox: { write: [join(cwd, "out")] } } });
  expect((await vera("eval", "cases.json", "--json")).json).toMatchObject({ ok: true, warnings: [] });
  expect(JSON.stringify(provider.requests)).not.toContain("sesame");
  expect(readdirSync(join(cwd, "out"))).toEqual(["a"]);

  const open = await cli({ worker }, { cwd, config: { sandbox: { read: [cwd] } } });
  expect((await open.vera("eval", "cases.json")).code).toBe(0);
  expect(JSON.stringify(open.provider.requests)).not.toContain("sesame");
});
