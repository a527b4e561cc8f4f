import { randomBytes } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Runs, Vera } from "../../src/index.ts";
import { summed } from "../../src/journal/journal-file.ts";
import { MemoryStore } from "../../src/journal/memory-store.ts";
import { storeIn } from "../../src/sdk/run-folders.ts";
import { byTurn, ScriptedModel } from "../../src/testing/index.ts";
import { keepingObjects } from "../../src/workspace/snapshots/series.ts";
import { picture, sh } from "../support/changes.ts";
import { ask, chimeras, done, shell } from "../support/chimera.ts";
import { cli } from "../support/cli.ts";
import { call, files, world } from "../support/goal.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

const all = { olderThanMs: 0 };
const day = 24 * 60 * 60 * 1000;
const reasons = ({ kept }) => Object.fromEntries(kept.map(({ runId, reason }) => [runId, reason]));
const ids = ({ removed }) => removed.map(({ runId }) => runId);

const workflows = {
  main: { work: shell("head -c 100000 /dev/urandom > big.bin", { next: "end" }), end: done },
  gated: {
    work: shell("echo changed > kept.txt; chmod 644 kept.txt; echo new > new.txt", { next: "gate" }),
    gate: { type: "approval", message: "Go on?", next: "end" },
    end: done,
  },
  failing: { work: shell("false", { next: "end" }), end: done },
};

function workspace(more = {}, script = undefined, extraFiles = {}) {
  const made = chimeras({ ...workflows, ...more }, script, { files: { "kept.txt": "first\n", ...extraFiles } });
  const at = (...path) => join(made.cwd, ".chimera", ...path);
  const inStore = (...args) => git(made.cwd, "--git-dir", at("snapshots"), ...args);
  return {
    ...made,
    at,
    inStore,
    start: (name, options) => made.runtime(options).run(name),
    objects: () => inStore("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split("\n").slice(0, -1),
  };
}

test("it removes all that a finished run left, and a dry run says the same and removes nothing", async () => {
  const { cwd, env, at, runs, start, objects } = workspace();
  const finished = [await start("main"), await start("failing"), await runs.cancel((await start("gated")).runId)];
  const [{ runId }] = finished;
  writeFiles(at(), { [`conversations/abc/${runId}`]: "background", "evals/20200101-000000-abcdef/a/t.md": "old" });
  expect(await runs.prune()).toMatchObject({ removed: [], evals: [], kept: Array(3).fill({ reason: "recent" }) });

  const before = picture(at());
  const planned = await runs.prune({ ...all, dryRun: true });
  expect(picture(at())).toEqual(before);
  const pruned = await runs.prune(all);
  expect(pruned).toEqual({ ...planned, dryRun: false });
  expect(pruned).toMatchObject({ kept: [], evals: ["20200101-000000-abcdef"], notices: [] });
  expect(pruned.removed.map(({ status }) => status)).toEqual(["completed", "failed", "cancelled"]);
  expect(pruned.freedBytes).toBeGreaterThan(100_000);

  expect(objects()).toEqual([]);
  expect(sh(at(), "find . -type f").trim().split("\n").sort().join(" ")).toBe(
    "./.gitignore ./snapshots/.gitignore ./snapshots/HEAD ./snapshots/config ./snapshots/info/attributes ./snapshots/lock",
  );
  expect(fs.readdirSync(join(env.HOME, ".vera/runs"))).toEqual([]);
  expect(await runs.list()).toEqual([]);
  const next = await start("gated");
  expect((await runs.diff(next.runId)).files).toEqual([]);
  expect(fs.statSync(join(cwd, "big.bin")).size).toBe(100_000);
});

test("age is that of the last record", async () => {
  const { at, runs, start } = workspace();
  const [old, revived] = [await start("main"), await start("failing")];
  for (const { runId } of [old, revived]) {
    const file = at("runs", runId, "journal.jsonl");
    const lines = fs.readFileSync(file, "utf8").trimEnd().split("\n");
    const aged = lines.map((line, index) => {
      if (runId === revived.runId && index === lines.length - 1) return line;
      const json = JSON.stringify({ ...JSON.parse(line), at: Date.now() - 31 * day, crc: undefined });
      return index === 0 ? json : summed(json, index + 1);
    });
    fs.writeFileSync(file, `${aged.join("\n")}\n`);
  }
  const pruned = await runs.prune();
  expect([ids(pruned), reasons(pruned)]).toEqual([[old.runId], { [revived.runId]: "recent" }]);
});

describe("a remaining run", () => {
  const many = Object.fromEntries(Array.from({ length: 520 }, (_, at) => [`many/${at}.txt`, `${at}\n`]));

  test.each([
    ["loose objects", {}],
    ["a pack that it shares with a removed run", many],
  ])("can be diffed, resumed and undone from %s", async (_, extra) => {
    const { cwd, runs, start, resume, inStore } = workspace({}, undefined, { ...extra, "gone.bin": randomBytes(5e4) });
    const finished = await start("main");
    const gone = git(cwd, "hash-object", "gone.bin").trim();
    sh(cwd, "rm gone.bin big.bin; chmod 600 kept.txt; mkdir empty");
    const original = picture(cwd);
    const waiting = await start("gated");
    const { patch } = await runs.diff(waiting.runId);

    const pruned = await runs.prune(all);
    expect([ids(pruned), reasons(pruned)]).toEqual([[finished.runId], { [waiting.runId]: "unfinished" }]);
    expect(() => inStore("cat-file", "-e", gone)).toThrow();
    inStore("fsck", "--no-dangling");
    expect((await runs.diff(waiting.runId)).patch).toEqual(patch);
    await runs.answer(waiting.runId, { approved: true });
    expect((await resume(waiting)).status).toBe("completed");
    await runs.undo(waiting.runId);
    expect(picture(cwd)).toEqual(original);
  });

  test("that was copied here keeps the objects that its journal names", async () => {
    const { at, runs, start } = workspace();
    const { runId } = await start("gated");
    fs.rmSync(at("snapshots", `trees-${runId}.txt`));
    await runs.prune(all);
    expect((await runs.diff(runId)).files.map(({ path }) => path)).toEqual(["kept.txt", "new.txt"]);
  });

  test("in an application's own store keeps its snapshots, and one deleted by hand does not", async () => {
    const { cwd, env, at, runs, start } = workspace();
    const store = new MemoryStore();
    const own = await start("gated", { store });
    const deleted = await start("main");
    fs.rmSync(at("runs", deleted.runId), { recursive: true });
    expect((await runs.prune(all)).freedBytes).toBeGreaterThan(100_000);
    expect(fs.readdirSync(at("snapshots")).filter((name) => name.includes(deleted.runId))).toEqual([]);
    const theirs = new Runs({ cwd, env, store });
    expect((await theirs.diff(own.runId)).files).toHaveLength(2);
    await expect(theirs.prune()).rejects.toThrow("Leave out `store`");
  });
});

describe("it keeps", () => {
  test("every object while a journal is damaged in its middle", async () => {
    const { at, runs, start, objects } = workspace();
    const [finished, damaged] = [await start("main"), await start("failing")];
    sh(at("runs", damaged.runId), "awk 'NR == 3 { $0 = \"{\" } 1' journal.jsonl > j; mv j journal.jsonl");
    const before = objects();
    const pruned = await runs.prune(all);
    expect([ids(pruned), reasons(pruned)]).toEqual([[finished.runId], { [damaged.runId]: "damaged" }]);
    expect(pruned.notices).toEqual([expect.stringContaining("a journal cannot be read")]);
    expect(objects()).toEqual(before);
  });

  test("a run whose lock is taken, and objects while they are in use", async () => {
    const { cwd, env, at, runs, start, objects } = workspace();
    const [finished, held] = [await start("main"), await start("failing")];
    const { writer } = await storeIn(cwd, env).open(held.runId);
    const pruned = await keepingObjects(at("snapshots"), () => runs.prune(all));
    await writer.close();
    expect([ids(pruned), reasons(pruned)]).toEqual([[finished.runId], { [held.runId]: "in_use" }]);
    expect(pruned).toMatchObject({ objects: 0, notices: [expect.stringContaining("Prune again later")] });
    await runs.prune(all);
    expect(objects()).toEqual([]);
  });

  test("a session unless asked", async () => {
    const { cwd, env, runs } = workspace();
    const vera = await Vera.create({ workspace: cwd, env, adapter: new ScriptedModel(() => "Hello.") });
    await vera.agent({ name: "talker", instructions: "Talk." }).run("Hi", { session: "chat" });
    expect(reasons(await runs.prune(all))).toEqual({ "session-chat": "session" });
    expect(ids(await runs.prune({ ...all, sessions: true }))).toEqual(["session-chat"]);
  });

  test("the sign of a run that it has only a copy of", async () => {
    const { cwd, env, at, start } = workspace();
    const [{ runId }, other] = [await start("main"), scratch()];
    fs.cpSync(at("runs"), join(other, ".chimera/runs"), { recursive: true });
    expect(ids(await new Runs({ cwd: other, env }).prune(all))).toEqual([runId]);
    expect((await Runs.find(runId, { cwd: other, env })).runs.root).toBe(cwd);
  });

  test("a run whose parent is unfinished", async () => {
    const parent = {
      boss: ask("Run it.", { tools: ["chimera"], next: "gate" }),
      gate: workflows.gated.gate,
      end: done,
    };
    const script = byTurn([call("chimera", { name: "child" }), "Done."]);
    const { runs, start } = workspace({ parent, child: { visible: true, steps: { end: done } } }, script);
    const { runId } = await start("parent");
    expect((await runs.prune(all)).kept.map(({ reason }) => reason)).toEqual(["unfinished", "parent"]);
    await runs.cancel(runId);
    expect((await runs.prune(all)).removed).toHaveLength(2);
  });

  test("a run whose worktree is there, and its branch for good", async () => {
    const { cwd, env, runs, run } = world(
      { worker: () => call("report_blocked", { reason: "No way." }) },
      { cwd: repository(files) },
    );
    const { runId, status, branch } = await run({ worktree: true });
    expect([status, reasons(await runs.prune(all))]).toEqual(["failed", { [runId]: "worktree" }]);
    fs.rmSync(join(env.HOME, ".vera/worktrees", runId), { recursive: true });
    expect(ids(await runs.prune(all))).toEqual([runId]);
    expect(git(cwd, "branch", "--list", branch)).toContain(branch);
  });

  test("whatever a link leads to", async () => {
    const { at, runs, start } = workspace();
    await start("main");
    const outside = repository({ "20200101-000000-abcdef/notes.txt": "mine" });
    fs.rmSync(at("snapshots", "objects"), { recursive: true });
    fs.symlinkSync(join(outside, ".git/objects"), at("snapshots", "objects"));
    fs.symlinkSync(outside, at("evals"));
    expect(await runs.prune(all)).toMatchObject({ evals: [], notices: [expect.stringContaining("is a link")] });
    expect(git(outside, "status", "--porcelain") + git(outside, "show", "HEAD:20200101-000000-abcdef/notes.txt")).toBe(
      "mine",
    );
  });
});

test("it finishes what a crash cut off", async () => {
  const { env, at, runs, start, objects } = workspace();
  const { runId } = await start("main");
  writeFiles(at(), { "runs/.pruned/.keep": "", "snapshots/objects/pack/pack-half.pack": "half" });
  fs.renameSync(at("runs", runId), at("runs", ".pruned", runId));
  expect(await runs.list()).toEqual([]);
  await runs.prune();
  const places = [at("runs", ".pruned"), at("snapshots", "objects", "pack"), join(env.HOME, ".vera/runs")];
  expect([objects(), ...places.map((place) => fs.readdirSync(place))]).toEqual([[], [], [], []]);
});

test("runs that start, work and are listed while it goes on lose nothing", async () => {
  const { runs, start } = workspace({ gated: { ...workflows.gated, work: { ...workflows.main.work, next: "gate" } } });
  let going = true;
  const repeat = async (work) => {
    for (; going; await sleep(15)) await work();
  };
  const others = Promise.all([repeat(() => runs.prune(all)), repeat(() => runs.list())]);
  const waiting = [];
  for (let round = 0; round < 4; round++) {
    expect((await start("main")).status).toBe("completed");
    waiting.push(await start("gated"));
  }
  going = false;
  await others;
  for (const { runId } of waiting) expect((await runs.diff(runId)).patch.length).toBeGreaterThan(100_000);
});

test("the command says what it freed and kept, and `runs` lists as before", async () => {
  const { vera, run } = await cli();
  const [{ runId }, waiting] = [(await run("--json")).json, (await run("--json", "--review-plan")).json];
  expect((await vera("runs", "prune")).stdout).toContain("1 finished less than 30d ago.");
  const planned = await vera("runs", "prune", "--older-than", "0s", "--dry-run", "--json");
  expect(planned.json).toMatchObject({ dryRun: true, removed: [{ runId }] });
  expect((await vera("runs", "--json")).json).toHaveLength(2);

  const { stdout } = await vera("runs", "prune", "--older-than", "0s");
  expect(stdout).toMatch(/^Removed 1 run and \d+ snapshot objects, and freed [\d.]+ kB\.\n/);
  expect(stdout).toContain(`Kept 1 run.\n  ${waiting.runId}  It is waiting.`);
  expect((await vera("runs", "--json")).json).toMatchObject([{ runId: waiting.runId }]);
  for (const args of [["prune", "--older-than", "30"], ["prune", "--older-than", "-1d"], ["prun"]])
    expect((await vera("runs", ...args)).code).toBe(2);
});
