import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test, vi } from "vitest";
import { defineWorkflow, Runs, StorageError, Vera } from "../../src/index.ts";
import { storeIn } from "../../src/sdk/run-folders.ts";
import { byTurn, ScriptedModel } from "../../src/testing/index.ts";
import { quote } from "../../src/workspace/programs.ts";
import { doing, dying, picture, sh } from "../support/changes.ts";
import { chimeras, done, shell } from "../support/chimera.ts";
import { builtCommand, cli, launch } from "../support/cli.ts";
import { bash, call, files, goal, world, write } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

const free = { posture: "full_access" };
const paths = ({ files }) => files.map(({ path }) => path);
const apply = (cwd, input, ...args) => execFileSync("git", ["apply", ...args], { cwd, input, stdio: "pipe" });
const blocked = call("report_blocked", { reason: "stuck" });
const numbered = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";

async function ran(script, { before = "", cwd = repository(files) } = {}) {
  sh(cwd, before);
  const original = picture(cwd);
  const w = world(doing(script), { cwd, ...free });
  const { runId, status } = await w.run();
  expect(status).toBe("completed");
  return { ...w, runId, original };
}

/** A run that fails after `first`, and goes on with `second` once it is resumed. */
async function stopped(first, second = ":") {
  const script = { worker: [bash(first), blocked, bash(second), write("right\n"), "Done."] };
  const w = world(script, { cwd: scratch({ ...files, numbered }), ...free });
  const run = await w.run();
  expect(run.status).toBe("failed");
  return { ...w, run, runId: run.runId };
}

describe("undo", () => {
  const odd = String.raw`$'a b\n"c"\t*' $'\xff\xfe' ./-rf é`;
  const before = String.raw`
    mkdir -p private/deep empty/inner was-folder; echo s > private/deep/key.txt; chmod 600 private/deep/key.txt; chmod 700 private
    echo x > was-folder/x; echo f > was-file; echo t > tool; chmod 750 tool; echo p > plain; echo m > mode-only; chmod 640 mode-only
    echo g > group; chmod 640 group; printf 'a\r\nb\r\n' > crlf; printf '\0\1\2\377' > blob; ln -s plain link; ln -s nowhere was-link
    echo '* text=auto' > .gitattributes; for name in ${odd}; do echo old > "$name"; done
    git add plain; echo unstaged >> plain`;
  const havoc = String.raw`
    rm -rf private was-folder was-file was-link group; echo now > was-folder; mkdir -p was-file new/deeper; echo y > was-file/y
    echo n > new/deeper/file; echo e > empty/inner/file; chmod -x tool; chmod +x plain; chmod 666 mode-only; echo real > was-link
    echo replaced > group; printf 'c\r\n' >> crlf; printf '\0\3' > blob; ln -sfn crlf link; ln -s .. up
    for name in ${odd}; do rm "$name"; echo new > "$name.2"; done`;

  test("restores everything exactly, leaves the index alone, and keeps the work in the diff", async () => {
    const { cwd, runs, runId, original } = await ran(havoc, { before });
    const index = () => [readFileSync(join(cwd, ".git/index")), statSync(join(cwd, ".git/index")).mtimeMs];
    const [after, indexed, { patch }] = [picture(cwd), index(), await runs.diff(runId)];

    expect(await runs.undo(runId)).toMatchObject({ cancelled: false, unseen: [], unsure: [], others: [] });
    expect(picture(cwd)).toEqual(original);
    expect(index()).toEqual(indexed);
    expect(await runs.list()).toMatchObject([{ status: "completed", reason: "undone" }]);
    expect(readFileSync(join(cwd, ".chimera/runs", runId, "report.md"), "utf8")).toContain("and then undone");
    expect(await runs.undo(runId)).toMatchObject({ restored: [], removed: [] });
    expect((await runs.diff(runId)).patch).toEqual(patch);

    rmSync(join(cwd, ".git"), { recursive: true });
    apply(cwd, patch);
    const coarse = (all) => Object.entries(all).map(([path, is]) => [path, is.replace(/^(\d)\d\d/, "$1")]);
    expect(coarse(picture(cwd))).toEqual(coarse(after));
  });

  test("goes on from wherever a crash left it", async () => {
    const { cwd, runs, runId, original } = await ran(havoc, { before });
    sh(cwd, "rm new/deeper/file was-file/y was-folder; rmdir was-file; mkdir -m 700 private; chmod 750 tool");
    await runs.undo(runId);
    expect(picture(cwd)).toEqual(original);
  });

  test("takes back any mix of changes", async () => {
    const path = fc.constantFrom("a", "b", "a/a", "a/b", "b/a/c", "c d");
    const what = fc.constantFrom("echo $RANDOM >", "ln -s ../x", "mkdir", "rm -rf", "chmod 600", "chmod 751");
    const line = ([path, what]) =>
      `[ -L ${quote(path)} ] && rm ${quote(path)}; mkdir -p "$(dirname ${quote(path)})" && ${what} ${quote(path)}`;
    const script = (steps) => `{ ${[...steps.map(line), ":"].join("\n")}; } 2>/dev/null || :`;
    const steps = fc.array(fc.tuple(path, what), { minLength: 4, maxLength: 12 });
    const property = fc.asyncProperty(steps, steps, async (first, second) => {
      const w = await ran(script(second), { before: script(first), cwd: scratch(files) });
      await w.runs.undo(w.runId);
      expect(picture(w.cwd)).toEqual(w.original);
    });
    await fc.assert(property, { seed: 5, numRuns: 25 });
  });

  test.each([
    ["an edit", "echo mine >> answer.txt", "answer.txt"],
    ["a deletion", "rm answer.txt", "answer.txt"],
    ["a new file where one would return", "mkdir src; echo mine > src/old", "src/old"],
    ["a folder where a file would return", "mkdir -p src/old; echo mine > src/old/x", "src/old"],
    ["a link where a folder would return", "ln -s $OUTSIDE src", "src"],
  ])("changes nothing after %s", async (_, since, named) => {
    const { cwd, runs, runId } = await ran("rm -r src; echo n > new", { before: "mkdir src; echo o > src/old" });
    const outside = scratch();
    sh(cwd, `OUTSIDE=${outside}; ${since}`);
    const now = picture(cwd);
    await expect(runs.undo(runId)).rejects.toMatchObject({
      code: "changed_since",
      message: expect.stringContaining(`: ${named}. `),
    });
    expect([picture(cwd), picture(outside)]).toEqual([now, {}]);
  });

  test("does not follow a link that the run, or anyone since, put in a folder's place", async () => {
    const outside = scratch({ old: "theirs\n", file: "n\n" });
    const script = `rm -r src; ln -s ${outside} src; mkdir made; echo n > made/file`;
    const { cwd, runs, runId, read } = await ran(script, { before: "mkdir src; echo o > src/old" });
    sh(cwd, `rm -r made; ln -s ${outside} made`);
    await runs.undo(runId);
    expect(read("src/old")).toBe("o\n");
    expect(picture(outside)).toEqual({ old: "644 theirs\n", file: "644 n\n" });
  });

  test("keeps later files in the run's folders, and later, stricter permissions", async () => {
    const { cwd, runs, runId } = await ran("mkdir made; echo n > made/file", { before: "echo o > other" });
    sh(cwd, "echo mine > made/mine; chmod 600 answer.txt other");
    await runs.undo(runId);
    const kept = { "made/": "755", "made/mine": "644 mine\n", other: "600 o\n" };
    expect(picture(cwd)).toEqual({ "answer.txt": "600 wrong\n", ...kept });
  });

  test("names what no snapshot holds, and keeps files that the run only stopped ignoring", async () => {
    const cwd = repository({ ...files, ".gitignore": "*.log\nout/\ncache/\n" });
    writeFiles(cwd, { "mine.log": "mine", "out/deep/mine": "mine" });
    const calls = [write("k", ".env"), write("c", "cache/x"), write("cache/\n", ".gitignore"), write("right\n")];
    const w = world({ worker: byTurn([...calls, "Done."]) }, { cwd, ...free });
    const { runId } = await w.run();
    expect(await w.runs.undo(runId)).toMatchObject({
      restored: [".gitignore", "answer.txt"],
      removed: [],
      unseen: [".env", "cache/x", "mine.log", "out/deep/mine"],
    });
    expect([w.read("mine.log"), w.read("out/deep/mine")]).toEqual(["mine", "mine"]);
  });

  test("keeps what a person changes while the run is live and runs no command", async () => {
    const cwd = scratch({ ...files, numbered });
    const meanwhile = () => {
      sh(cwd, "echo mine > notes; sed -i s/9/mine/ numbered");
      return write("right\n");
    };
    const edit = call("edit", { path: "numbered", edits: [{ old: "1", new: "run" }] });
    const w = world({ worker: [edit, meanwhile, "Done."] }, { cwd });
    const { runId } = await w.run();
    expect(await w.runs.undo(runId)).toMatchObject({ restored: ["answer.txt", "numbered"], others: ["notes"] });
    expect([w.read("notes"), w.read("numbered")]).toEqual(["mine\n", numbered.replace("9", "mine")]);
  });

  test("keeps what a person changed while the run was stopped, also in the run's files", async () => {
    const w = await stopped("sed -i s/1/first/ numbered", "sed -i s/5/second/ numbered; rm private");
    sh(w.cwd, "sed -i s/9/mine/ numbered; echo mine > notes; echo p > private; chmod 600 private");
    await w.resume(w.run);
    const diff = await w.runs.diff(w.runId);
    expect(paths(diff)).toEqual(["answer.txt", "numbered", "private"]);
    expect(diff.patch.toString()).not.toMatch(/^[+-]mine/m);
    await w.runs.undo(w.runId);
    expect(picture(w.cwd)).toEqual({
      "answer.txt": "644 wrong\n",
      numbered: `644 ${numbered.replace("9", "mine")}`,
      notes: "644 mine\n",
      private: "600 p\n",
    });
  });

  test("refuses where a person rewrote the run's lines, and the diff shows only the run's turns", async () => {
    const w = await stopped("sed -i s/1/first/ numbered", "sed -i s/9/second/ numbered");
    sh(w.cwd, "sed -i s/first/mine/ numbered");
    await w.resume(w.run);
    const { patch, tangled } = await w.runs.diff(w.runId);
    expect(tangled).toEqual(["numbered"]);
    expect(patch.toString().match(/^[+-]\w+/gm)).toEqual(["-wrong", "+right", "-1", "+first", "-9", "+second"]);
    await expect(w.runs.undo(w.runId)).rejects.toThrow(/changed since.*numbered/);
    expect(w.read()).toBe("right\n");
  });

  test("cancels a run that could have been resumed", async () => {
    const w = await stopped("echo n > new");
    expect(await w.runs.undo(w.runId)).toMatchObject({ removed: ["new"], cancelled: true });
    expect(await w.resume(w.run)).toMatchObject({ status: "cancelled", reason: "undone", resumable: false });
  });

  test("refuses a live run, and one from another home until it is trusted", async () => {
    let refusal = [];
    const attempt = async () => {
      const [runId] = await w.runs.live();
      refusal = [await w.runs.undo(runId).catch(({ code }) => code), paths(await w.runs.diff(runId))];
      return "Done.";
    };
    const w = world({ worker: [write("right\n"), attempt] });
    const { runId } = await w.run();
    expect(refusal).toEqual(["run_locked", ["answer.txt"]]);

    const stranger = new Runs({ cwd: w.cwd, env: { HOME: scratch() } });
    await expect(stranger.undo(runId)).rejects.toMatchObject({ code: "untrusted_run" });
    await stranger.trust(runId);
    expect((await stranger.undo(runId)).restored).toEqual(["answer.txt"]);
  });

  test("settles a write that a kill cut off by its content", async () => {
    const w = world();
    const isFatal = ({ type, kind }) => type === "end" && kind === "tool";
    const store = dying(storeIn(w.cwd, w.env), isFatal, new StorageError("died", "Died."));
    await expect(w.runtime({ store }).run(goal)).rejects.toThrow("Died.");
    writeFileSync(join(w.cwd, "notes"), "mine");
    const [{ runId }] = await w.runs.list();
    expect(await w.runs.undo(runId)).toMatchObject({ restored: ["answer.txt"], unsure: [], others: ["notes"] });
    expect(paths(await w.runs.diff(runId))).toEqual(["answer.txt"]);
  });

  test("covers a YAML workflow's parallel agents and commands, while it is parked", async () => {
    const branches = {
      one: { type: "agent", prompt: "Write." },
      two: shell("echo 2 > two"),
      three: shell("echo 3 > three", { repeatable: true }),
    };
    const steps = {
      all: { type: "parallel", branches, next: "ask" },
      ask: { type: "approval", message: "Go on?", next: "end" },
      end: done,
    };
    const w = chimeras({ main: steps }, byTurn([write("1", "one"), "Done."]));
    const { runId, status } = await w.run();
    expect(status).toBe("waiting");
    expect(await w.runs.undo(runId)).toMatchObject({ removed: ["one", "three", "two"], cancelled: true });
  });

  test("covers a flow, in its own workspace", async () => {
    const cwd = scratch({
      ".flow/flow.md": "---\nname: f\nworkspace: ../app\n---\n# Goal\nFix it.\n\n## 1. Fix -> flows/fix/\n",
      ".flow/flows/fix/README.md": "Fix it.\n\n## Exit Criteria\n- It is right\n",
      "app/answer.txt": "wrong\n",
    });
    const w = world({}, { cwd });
    const { runId, status } = await w.runtime().runFlow();
    expect(status).toBe("completed");
    expect((await w.runs.undo(runId)).restored).toEqual(["answer.txt"]);
    expect(w.read("app/answer.txt")).toBe("wrong\n");
  });

  test("says that a TypeScript workflow has no snapshots, and that lost ones are lost", async () => {
    const { cwd, env, runs, runId } = await ran(":");
    const vera = await Vera.create({ workspace: cwd, env, adapter: new ScriptedModel(() => "") });
    const typed = await vera.workflow(defineWorkflow({ name: "typed", run: async () => 1 })).run();
    await expect(runs.diff(typed.runId)).rejects.toThrow(/TypeScript workflow, which takes no snapshots/);
    await expect(runs.undo(typed.runId)).rejects.toMatchObject({ code: "no_snapshots" });
    rmSync(join(cwd, ".chimera/snapshots"), { recursive: true });
    await expect(runs.undo(runId)).rejects.toMatchObject({ code: "snapshots_missing" });
  });
});

test("the diff of a project in a subfolder applies there and at the top of the repository", async () => {
  const top = repository({ "app/answer.txt": "wrong\n" });
  const { cwd, runs, runId, read } = await ran(":", { cwd: join(top, "app") });
  const { patch } = await runs.diff(runId);
  apply(cwd, patch, "--reverse");
  expect(read()).toBe("wrong\n");
  apply(top, patch);
  expect(git(top, "status", "--short")).toBe(" M app/answer.txt\n");
});

describe("the commands", () => {
  const script = doing(String.raw`printf '\033[2Jcaf\351\n' > odd; printf '\0\1' > blob`);

  test("print a patch, a summary and JSON, and say what undo did", async () => {
    const c = await cli(script);
    const copy = scratch();
    cpSync(c.cwd, copy, { recursive: true });
    const { runId } = (await c.run("--json")).json;
    const piped = ["bash", "-c", '"$@" | (cd "$COPY" && git apply)', "-", ...builtCommand, "diff", runId];
    await launch(piped, { cwd: c.cwd, env: { ...c.env, COPY: copy } }).done;
    expect(picture(copy)).toEqual(picture(c.cwd));

    expect((await c.vera("diff", runId, "--stat")).stdout).toBe(
      "modified  +1 -1   answer.txt\nadded     binary  blob\nadded     +1 -0   odd\n3 files, +2 -1\n",
    );
    const { json } = await c.vera("diff", runId, "--json");
    expect(Buffer.from(json.patch, json.encoding).toString("latin1")).toContain("+\x1b[2Jcaf\xe9\n");

    writeFileSync(join(c.cwd, "odd"), "mine");
    expect(await c.vera("undo", runId)).toMatchObject({ code: 1, stderr: expect.stringContaining(": odd. ") });
    rmSync(join(c.cwd, "odd"));
    expect((await c.vera("undo", runId)).stdout).toMatch(/^Restored 1 file: answer.txt\nRemoved 1 file: blob\n/);
    expect(await c.vera("undo", runId)).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Nothing to undo/) });
  });

  test.skipIf(lacks("script"))("colour a diff on a terminal, and spell out control characters", async () => {
    const c = await cli(script);
    const { runId } = (await c.run("--json")).json;
    const line = [...builtCommand, "diff", runId].map(quote).join(" ");
    const env = { ...c.env, TERM: "xterm" };
    const { stdout } = await launch(["script", "-qec", line, "/dev/null"], { cwd: c.cwd, env }).done;
    expect(stdout).toContain("\x1b[32m+\\u001b[2Jcaf");
    expect(stdout).toContain("Binary files /dev/null and b/blob differ");
  });

  test("say what is unknown after kill -9 during a command", async () => {
    const c = await cli({ worker: byTurn([write("right\n"), bash("echo half > half; sleep 60")]) });
    const { child, done } = c.start(c.runArgs);
    await vi.waitFor(() => expect(existsSync(join(c.cwd, "half"))).toBe(true), 20_000);
    child.kill("SIGKILL");
    await done;
    const { runId } = await c.latest();

    const undone = await c.vera("undo", runId);
    expect(undone.stdout).toMatch(/Restored 1 file: answer.txt\nThe run was unfinished, and is now cancelled/);
    expect(undone.stderr).toMatch(/Left alone, as the run died in a command.*: half\n/);
    writeFileSync(join(c.cwd, "later"), "mine");
    expect((await c.vera("undo", runId, "--unsure", "--json")).json.removed).toEqual(["half"]);
    expect(paths((await c.vera("diff", runId, "--unsure", "--json")).json)).toEqual(["answer.txt", "half"]);
    expect(Object.keys(picture(c.cwd))).toEqual(["answer.txt", "later"]);
  });
});
