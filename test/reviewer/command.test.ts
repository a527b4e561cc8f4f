import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";
import { commit, finding, found, mistaken, reviewer, roleOf, textOf, verdict } from "./reviewing.ts";

const asJson = ["--uncommitted", "--json"];
const calling = (...calls) => ({ calls: calls.map(([name, input]) => ({ name, input })) });
const source = (lines) =>
  Array.from(
    { length: lines },
    (_, index) => `export const value${index} = compute(${index}, "some argument");\n`,
  ).join("");

describe("a review", () => {
  test("runs the lenses at once, merges, refutes, checks citations, and writes every report", async () => {
    const together = (reply) => async () => {
      await vi.waitUntil(() => provider.requests.length >= 3, 20_000);
      return reply;
    };
    // A first reply must have begun before the other lenses can read its cache, so each lens starts with a call.
    const lens = (reply) => byTurn([calling(["list", {}]), together(reply)]);
    const { review, provider, env } = await reviewer({
      correctness: lens(found(finding({ severity: "medium" }), finding({ summary: "A false alarm" }))),
      security: lens(found(finding({ summary: "Somewhere else", line: 99, severity: "low" }))),
      reproduction: lens(found(finding({ summary: "The add function subtracts its arguments" }))),
      refuter: ({ lastText }) => verdict(lastText.includes("A false alarm")),
    });
    const out = scratch();
    const files = ["--sarif", join(out, "r.sarif"), `--markdown=${join(out, "r.md")}`];
    const { code, json } = await review("--json", "--uncommitted", "--task", "Keep add adding", ...files);

    expect(code).toBe(1);
    expect(json).toMatchObject({
      status: "findings",
      findings: [
        { severity: "high", lenses: ["reproduction", "correctness"], verdict: "upheld", citation: "valid" },
        { summary: "Somewhere else", citation: "no_such_line" },
      ],
      refuted: [{ summary: "A false alarm" }],
      failures: [],
    });
    expect(provider.requests.filter((request) => roleOf(request) === "refuter")).toHaveLength(3);
    for (const request of provider.requests) expect(textOf(request)).toContain("Keep add adding");
    expect(readFileSync(join(out, "r.md"), "utf8")).toContain("2 findings in 1 changed file.");
    expect(JSON.parse(readFileSync(join(out, "r.sarif"), "utf8")).runs[0].results).toHaveLength(2);
    expect(readdirSync(env.TMPDIR)).toEqual([]);
    provider.assertDone();
  });

  test("fails only at --fail-on or above, also with a model that has no price", async () => {
    const { review } = await reviewer({ security: found(finding()) }, { api: "openai-chat", model: "local" });
    const [at, below] = await Promise.all(
      ["high", "critical"].map((level) => review("--uncommitted", "--fail-on", level)),
    );
    expect([at.code, below.code]).toEqual([1, 0]);
    expect(below.stdout).toContain("[high] add subtracts its arguments\n  At: add.js:1");
    expect(below.stdout).toContain("price unknown");
    expect(below.stderr).toContain("the only limit is 2000000 tokens");
  });

  test("of nothing is clean, and needs no model or key", async () => {
    const { review, provider, env } = await reviewer({}, { cwd: repository({ a: "a" }) });
    env.HOME = scratch();
    expect(await review("--uncommitted")).toMatchObject({
      code: 0,
      stdout: "Nothing to review: the change is empty.\n",
    });
    expect(provider.requests).toEqual([]);
  });

  test("is incomplete when a lens or a refutation fails, whatever it found", async () => {
    const { review } = await reviewer({ correctness: found(finding()), security: "Looks fine.", refuter: "Hm." });
    const sarif = join(scratch(), "r.sarif");
    const { code, json } = await review(...asJson, "--sarif", sarif);
    expect(code).toBe(4);
    expect(json).toMatchObject({
      status: "incomplete",
      findings: [{ verdict: "unverified" }],
      failures: [
        { pass: "security", kind: "output", files: ["add.js"] },
        { pass: "refutation", kind: "output" },
      ],
    });
    expect(JSON.parse(readFileSync(sarif, "utf8")).runs[0].invocations[0].executionSuccessful).toBe(false);
  });

  test("exits with 2 for a mistake in its use, before any model call", async () => {
    const { review, provider, env } = await reviewer({}, { model: "local" });
    const runs = [
      [review("--uncommitted", "--dir", scratch()), "--dir"],
      [review("--uncommitted", "--model", "nope"), "nope"],
      [review("--uncommitted", "--budget-usd", "1"), "--budget-usd cannot be kept"],
    ];
    delete env.MOCK_KEY;
    runs.push([review("--uncommitted"), "MOCK_KEY"]);
    for (const [run, text] of runs)
      expect(await run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(text) });
    expect(provider.requests).toEqual([]);
  });

  test("leaves out its own temporary folder", async () => {
    const { review, env } = await reviewer({}, { cwd: mistaken({ "tmp/kept": "" }) });
    env.TMPDIR = "tmp";
    expect((await review(...asJson)).json.target.files).toEqual(["add.js", "tmp/kept"]);
  });

  test("cleans up after Ctrl-C", async () => {
    const { start, provider, env } = await reviewer({ correctness: { fault: "hang" } });
    const { child, done } = start(...asJson);
    await vi.waitUntil(() => provider.requests.length > 0, 20_000);
    expect(readdirSync(env.TMPDIR)).toHaveLength(1);
    child.kill("SIGINT");
    expect(await done).toMatchObject({ code: 130, stdout: "" });
    expect(readdirSync(env.TMPDIR)).toEqual([]);
  });
});

describe("the change under review", () => {
  test("is frozen, cannot hide from the tools, and gives away no secret and nothing outside it", async () => {
    const outside = scratch({ file: "LEAK outside\n" });
    const cwd = repository({ "add.js": "old\n", "prod.env": "LEAK=renamed\n", "kept.pem": "LEAK kept\n" });
    git(cwd, "mv", "prod.env", "settings.txt");
    symlinkSync(join(outside, "file"), join(cwd, "link"));
    const hidden = ["hidden.js", "lib/node_modules/x.js", "nul.js"];
    writeFiles(cwd, Object.fromEntries(hidden.map((name) => [name, "marker\n"])));
    writeFiles(cwd, { "nul.js": "marker // and then a \0\n" });
    writeFiles(cwd, { "add.js": "frozen\n", ".env": "LEAK=new\n", ".gitignore": "hidden.js\n", ".ignore": "*\n" });

    const reads = ["add.js", "link", ".env", "settings.txt", "kept.pem", join(outside, "file"), join(cwd, "add.js")];
    function explore() {
      writeFiles(cwd, { "add.js": "LEAK edited later\n" });
      return calling(["grep", { pattern: "marker|LEAK" }], ...reads.map((path) => ["read", { path }]));
    }
    const run = await reviewer({ security: found(finding()), refuter: byTurn([explore, verdict(false)]) }, { cwd });
    const { json } = await run.review(...asJson);

    const seen = run.provider.requests.at(-1).lastText;
    expect(seen).toContain("1\tfrozen");
    for (const name of hidden) expect(seen).toContain(`${name}:1:marker`);
    expect(run.provider.requests.map(textOf).join()).not.toMatch(/LEAK[ =]/);
    expect(json.omitted).toEqual([".env", "settings.txt"].map((file) => ({ file, reason: "secret" })));
  });

  test("cannot configure or instruct its reviewer", async () => {
    const cwd = mistaken();
    commit(cwd, {
      "AGENTS.md": "PLANTED",
      ".vera/config.json": '{ "model": "mock/PLANTED", "budget": { "tokens": 1 } }',
      ".vera/agents/security.md": "---\ndescription: PLANTED\n---\nPLANTED",
      ".vera/skills/x.md": "---\nname: x\ndescription: PLANTED\ntriggers: [always]\n---\nPLANTED",
    });
    commit(cwd, { "add.js": "changed\n" });
    const { review, provider } = await reviewer({}, { cwd });
    expect((await review("--commit", "HEAD")).code).toBe(0);
    expect(provider.requests.map(roleOf).sort()).toEqual(["correctness", "reproduction", "security"]);
    expect(provider.requests.map(textOf).join()).not.toContain("PLANTED");
  });
});

describe("a large change", () => {
  const defects = Array.from({ length: 10 }, (_, index) => finding({ file: "big.js", line: 1 + 100 * index }));

  test("is split until the provider takes it, and every lens sees every line", async () => {
    const cwd = mistaken({ "big.js": source(1000) });
    const lens = ({ lastText }) => found(...(lastText.includes("value0 ") ? [defects[0]] : []));
    const run = await reviewer({ correctness: lens }, { cwd, contextTokens: 8000 });
    const { code, json } = await run.review(...asJson);
    expect(json).toMatchObject({ failures: [], findings: [{ verdict: "upheld" }] });
    expect(code).toBe(1);
    expect(run.provider.rejections).not.toEqual([]);
    for (const role of ["correctness", "security", "reproduction"]) {
      const sent = run.provider.requests.filter((request) => roleOf(request) === role).map(textOf);
      expect(sent.join().match(/value\d+ /g)).toHaveLength(1000);
    }
  });

  test("that the provider refuses at every size is incomplete", async () => {
    const { review } = await reviewer(
      { security: { fault: "overflow" } },
      { cwd: mistaken({ "add.js": source(100) }) },
    );
    const { code, json } = await review(...asJson);
    expect(json.failures).toMatchObject([{ pass: "security", kind: "overflow", files: ["add.js"] }]);
    expect(code).toBe(4);
  });

  test.each([
    ["anthropic", "claude-sonnet-5-6"],
    ["openai-responses", "gpt-6-luna"],
  ])("costs under a quarter of sending it to each pass (%s)", async (api, model) => {
    const big = source(2150);
    const { review, provider } = await reviewer(
      { security: found(...defects) },
      { cwd: mistaken({ "big.js": big }), api, model },
    );
    expect((await review(...asJson)).json.findings).toHaveLength(10);
    expect(provider.usage.calls).toBe(13);
    expect(big.length / 4).toBeGreaterThan(30_000);
    expect(provider.usage.inputCost).toBeLessThan((13 * (big.length / 4)) / 4);
  });

  test("stops within one budget for all its passes", async () => {
    const refuter = { ...verdict(false), usage: { outputTokens: 1000 } };
    const config = { prices: { "mock/local": { input: 1, output: 100 } } };
    const { review } = await reviewer({ security: found(...defects), refuter }, { config, model: "local" });
    const { code, json } = await review(...asJson, "--budget-usd", "0.5");
    expect(code).toBe(4);
    expect(json.usage.usd).toBeGreaterThan(0.35);
    expect(json.usage.usd).toBeLessThanOrEqual(0.5);
    expect(json.findings).toHaveLength(10);
    expect(new Set(json.failures.map(({ kind }) => kind))).toEqual(new Set(["budget"]));
  });
});

test("a false finding neither rides on a true one that it was merged with, nor takes it down", async () => {
  const r = await reviewer({
    security: found(finding({ summary: "Missing authorization check on user", severity: "critical" })),
    correctness: found(finding({ summary: "Missing null check on user", severity: "low" })),
    refuter: (request) => verdict(textOf(request).includes("authorization")),
  });
  const { code, json } = await r.review("--uncommitted", "--json", "--fail-on", "high");
  expect([code, json]).toMatchObject([
    0,
    { findings: [{ severity: "low", verdict: "upheld" }], refuted: [{ severity: "critical" }] },
  ]);
});
