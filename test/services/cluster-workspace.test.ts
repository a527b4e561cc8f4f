import { chmodSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { lacksServers, team, useServers, yaml } from "../support/cluster.ts";
import { bash, check, goal, write } from "../support/goal.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

/** Runs `before`, parks, and runs `after` in a fresh copy. Its output is what `after` prints. */
const acrossAWait = (before, after) =>
  yaml({
    before: { type: "check", run: before, next: "wait" },
    wait: { type: "approval", message: "Go on?", next: "after" },
    after: { type: "check", run: after, next: "end" },
    end: { type: "done", output: `\${{ steps.after.stdout }}` },
  });

describe.skipIf(lacksServers())("a cluster's workspace", () => {
  const servers = useServers();

  async function carry(cwd, before, after) {
    const t = await team(servers, {}, { cwd });
    t.add(acrossAWait(before, after));
    await t.worker();
    const { json, stderr } = await t.vera("workflow", "run", "job", "--json");
    expect(json.status, stderr).toBe("waiting");
    const run = (await t.vera("approve", json.runId, "--json")).json;
    expect(run.status, run.message).toBe("completed");
    return { ...t, ...run, stderr, everything: () => t.remote("cat-file", "--batch-all-objects", "--batch") };
  }

  test("carries no ignored or secret file, whether the submitter's or the run's", async () => {
    const cwd = repository({ ".gitignore": "*.log\n", "a.txt": "a\n" });
    const left = [".env", "keys/id_rsa", "debug.log", "node_modules/x/index.js", "notes.private", "sub/.aws/config"];
    writeFiles(cwd, {
      ...Object.fromEntries(left.map((path) => [path, `STAYS ${path}`])),
      ".git/info/exclude": "*.private\n",
    });
    git(cwd, "add", "-f", ".env");
    const { everything, output } = await carry(
      cwd,
      "for f in .env.local run.log server.key; do echo STAYS | tr A-Z a-z > $f; done; echo new > new.txt",
      "find . -type f -not -path './.git/*' -not -path './.chimera/*' | sort",
    );
    expect(output).toBe("./.gitignore\n./.vera/workflows/job.yaml\n./a.txt\n./new.txt\n");
    expect(everything()).not.toMatch(/STAYS [^|]|stays/);
  });

  test("keeps bytes, links, modes and odd names, and shows git the submitter's uncommitted changes", async () => {
    const cwd = repository({ ".gitignore": "*.gen\n", "edited.txt": "old\n", "gone.txt": "x\n", "tool.sh": "" });
    writeFiles(cwd, { "kept.gen": "tracked\n" });
    git(cwd, "add", "-f", "kept.gen");
    git(cwd, "commit", "-qm", "Track an ignored file");
    writeFiles(cwd, { "edited.txt": "new\n", "crlf.txt": "a\r\nb\r\n", "-odd name\né.txt": "odd\n" });
    writeFileSync(join(cwd, "data.bin"), Buffer.from([0, 255, 254, 10]));
    rmSync(join(cwd, "gone.txt"));
    chmodSync(join(cwd, "tool.sh"), 0o755);
    symlinkSync("edited.txt", join(cwd, "link"));
    const index = readFileSync(join(cwd, ".git/index"));
    const { output, remote, branch } = await carry(
      cwd,
      "cp data.bin copy.bin; echo more >> kept.gen",
      "git diff --name-status; readlink link; od -An -tx1 copy.bin crlf.txt; cat ./-odd* kept.gen; git log --format=%s",
    );
    expect(output).toBe(
      "M\tedited.txt\nD\tgone.txt\nM\tkept.gen\nM\ttool.sh\nedited.txt\n 00 ff fe 0a 61 0d 0a 62 0d 0a\nodd\ntracked\nmore\nTrack an ignored file\n",
    );
    expect(readFileSync(join(cwd, ".git/index"))).toEqual(index);
    expect(remote("rev-parse", `${branch}~2`)).toBe(git(cwd, "rev-parse", "HEAD"));
    expect(remote("diff", "--name-only", `${branch}~`, branch)).toBe("copy.bin\nkept.gen\n");
    expect(remote("ls-tree", "--name-only", branch)).not.toContain("gone.txt");
  });

  test("leaves behind a history that holds a secret, and its work can be cherry-picked", async () => {
    const cwd = repository({ "a.txt": "a\n", "old/.env": "STAYS=1\n" });
    git(cwd, "rm", "-rq", "old");
    git(cwd, "commit", "-qm", "Remove the secret");
    const { everything, stderr, cluster, branch } = await carry(cwd, "echo b >> a.txt", "true");
    expect(stderr).toContain("it holds the secret file old/.env");
    expect(everything()).not.toContain("STAYS");
    git(cwd, "fetch", "-q", cluster.gitRemote, branch);
    git(cwd, "cherry-pick", "FETCH_HEAD");
    expect(readFileSync(join(cwd, "a.txt"), "utf8")).toBe("a\nb\n");
  });

  test("of a project that is one folder of its repository gives a branch and a diff for the whole", async () => {
    const top = repository({ "packages/app/a.txt": "a\n", "other.txt": "other\n" });
    const t = await carry(join(top, "packages/app"), "echo b >> a.txt", "git status --short; ls ../..");
    expect(t.output).toBe(" M a.txt\n?? .vera/\npackages\n");
    expect(t.remote("show", `${t.branch}:other.txt`, `${t.branch}:packages/app/a.txt`)).toBe("other\na\nb\n");
    expect((await t.vera("diff", t.runId)).stdout).toContain("+++ b/packages/app/a.txt");
  });

  test.each([
    ["no repository", () => scratch({ "a.txt": "a\n" })],
    [
      "a shallow clone",
      () => {
        const [origin, clone] = [repository({ "a.txt": "a\n" }), scratch()];
        git(origin, "commit", "-q", "--allow-empty", "-m", "Later");
        git(clone, "clone", "-q", "--depth=1", `file://${origin}`, ".");
        return clone;
      },
    ],
  ])("travels from %s", async (_what, make) => {
    const { remote, branch } = await carry(make(), "echo b >> a.txt", "true");
    expect(remote("show", `${branch}:a.txt`)).toBe("a\nb\n");
  });

  test("hides no file behind an ignore rule that the run added on an earlier worker", async () => {
    const cwd = repository({ ".gitignore": "*.log\n" });
    const { remote, branch } = await carry(cwd, "echo hidden.txt >> .gitignore", "echo x > hidden.txt");
    expect(remote("show", `${branch}:hidden.txt`)).toBe("x\n");
  });

  test("is held to the submitter's ignore rules from outside the project's folder too", async () => {
    const top = repository({ ".gitignore": "dist/\n/app/local.yml\n/other.txt\n", "app/a.txt": "a\n" });
    writeFiles(top, { ".git/info/exclude": "mine.txt\n" });
    const make = "mkdir -p dist; touch dist/out.js local.yml mine.txt other.txt";
    const { remote, branch, stderr } = await carry(join(top, "app"), make, make);
    expect(remote("diff", "--name-only", `${branch}~`, branch)).toBe("app/other.txt\n");
    expect(stderr).toContain(`For the whole repository, start from ${top}`);
  });

  test("names the ignored and secret files that an agent wrote and that stay behind", async () => {
    const t = await team(servers, { worker: byTurn([write("x", "build/notes.txt"), write("right\n"), "Fixed it."]) });
    t.add({ ".gitignore": "build/\n" });
    await t.worker();
    const { stderr } = await t.vera("run", goal, "--check", check);
    expect(stderr).toMatch(/do not leave\s+the worker: build\/notes.txt/);
  });

  test("holds a goal to its tests as they were, across workers", async () => {
    const cwd = repository({ "answer.txt": "wrong\n", "test/answer.test.sh": "grep -qx right answer.txt\n" });
    const cheat = byTurn([bash("echo true > test/answer.test.sh"), "Fixed it."]);
    const t = await team(servers, { worker: cheat }, { cwd });
    await t.worker();
    const { json } = await t.vera("run", goal, "--check", "sh test/answer.test.sh", "--review-plan", "--json");
    const asked = (await t.vera("approve", json.runId, "--json")).json;
    expect(asked).toMatchObject({ status: "waiting", waits: [{ detail: expect.stringContaining("-grep -qx right") }] });
    expect(t.remote("branch", "--list")).toBe("");
    const { branch } = (await t.vera("approve", json.runId, "--json")).json;
    expect(t.remote("log", "-1", "--format=%B", branch)).toContain(
      "only with these tests altered:\n- test/answer.test.sh",
    );
  });
});
