import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { cite } from "../../examples/sdk-reviewer/citation.ts";
import { showPart } from "../../examples/sdk-reviewer/split.ts";
import { capture } from "../../examples/sdk-reviewer/target/capture.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";
import { commit, finding, numbered } from "./reviewing.ts";

async function captured(dir, kind = "uncommitted", ref = "HEAD") {
  const target = await capture({ kind, ref }, dir, scratch(), new AbortController().signal);
  return { ...target, diff: showPart(target.changes), files: target.changes.map(({ path }) => path) };
}

const contents = (folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [parentPath, name, readFileSync(join(parentPath, name), "base64")]);

describe("uncommitted changes", () => {
  test("are the staged, unstaged and untracked files, from any folder, and leave the repository as it was", async () => {
    const root = repository({
      "a.js": "a\n",
      "sub/b.js": "b\n",
      "gone.js": "g\n",
      undone: "u\n",
      ".gitignore": "out/\n",
    });
    writeFiles(root, { "a.js": "staged\n", undone: "only staged\n" });
    git(root, "add", "-A");
    git(root, "update-index", "--split-index", "--assume-unchanged", "sub/b.js");
    writeFiles(root, { undone: "u\n", "sub/b.js": "b\nmore\n", "new.js": "new", "out/built.js": "x" });
    rmSync(join(root, "gone.js"));
    const before = contents(root);
    expect((await captured(join(root, "sub"))).diff).toBe(
      [
        '=== "a.js" modified\n@@\n1 -a\n1 +staged\n',
        '=== "gone.js" deleted\n@@\n1 -g\n',
        '=== "new.js" added\n@@\n1 +new\n',
        '=== "sub/b.js" modified\n@@\n1  b\n2 +more\n',
        '=== "undone" modified\n@@\n1 -u\n1 +only staged\n',
      ].join(""),
    );
    expect(contents(root)).toEqual(before);
  });

  test.each(["sha1", "sha256"])("work before the first commit (%s), and name what is ignored", async (format) => {
    const root = scratch({ "a.js": "a\n", ".gitignore": "notes\n", notes: "private\n" });
    git(root, "init", "-q", `--object-format=${format}`);
    const { files, omitted } = await captured(root);
    expect(files).toEqual([".gitignore", "a.js"]);
    expect(omitted).toEqual([{ file: "notes", reason: "ignored" }]);
  });

  test("cannot be hidden by their own ignore rules, attributes or a NUL", async () => {
    const root = repository({ ".gitignore": "*.log\n" });
    writeFiles(root, {
      ".gitignore": "*.log\n*.js\nnode_modules\n",
      ".gitattributes": "* -diff ident export-ignore\n*.js working-tree-encoding=UTF-16\n",
      "evil.js": "$Id: one() $\n",
      "deep/.gitignore": "*\n",
      "deep/nul.py": "two() # a comment with \0 in it\n",
      ":odd.js": "three()\n",
      ":odd.log": "noise\n",
      "node_modules/dep/index.js": "noise\n",
    });
    const { diff } = await captured(root);
    for (const text of ["$Id: one() $", "two()", "three()"]) expect(diff).toContain(`1 +${text}`);
    expect(diff).not.toContain("noise");
  });

  test("run no hook, filter, monitor or diff driver, even of a submodule", async () => {
    const files = { "a.js": "a\n", ".gitattributes": "* filter=x diff=x\n" };
    const root = repository(files);
    git(root, "clone", "-q", repository(files), "module");
    commit(root, {});
    const marker = join(scratch(), "ran");
    for (const folder of [root, join(root, "module")]) {
      const hook = join(folder, ".git/hooks/post-index-change");
      writeFiles(folder, { "a.js": "b\n", ".git/hooks/post-index-change": `#!/bin/sh\ntouch ${marker}\n` });
      chmodSync(hook, 0o755);
      for (const key of ["filter.x.clean", "filter.x.smudge", "diff.x.textconv", "diff.external", "core.fsmonitor"])
        git(folder, "config", key, hook);
    }
    expect((await captured(root)).diff).toBe('=== "a.js" modified\n@@\n1 -a\n1 +b\n');
    await captured(root, "commit");
    expect(existsSync(marker)).toBe(false);
    git(root, "diff");
    expect(existsSync(marker)).toBe(true);
  });

  test("cover links, folders that became files, modes, odd names, binary files and nested repositories", async () => {
    const outside = scratch({ "x.js": "outside\n" });
    const root = repository({ "dir/x.js": "x\n", link: "file\n", was: "file two\n", "run.sh": "run\n" });
    for (const name of ["dir", "link", "was"]) rmSync(join(root, name), { recursive: true });
    symlinkSync(outside, join(root, "dir"));
    symlinkSync(join(outside, "x.js"), join(root, "link"));
    chmodSync(join(root, "run.sh"), 0o755);
    const odd = ["-rf", 'a "b"\n\t*.js', "was/inner", "日本語 é.js"];
    writeFiles(root, Object.fromEntries(odd.map((name, index) => [name, `odd ${index}\ndiff --git a/x b/x\n`])));
    writeFileSync(join(root, "z.png"), Buffer.from([0x89, 0, 0xff, 0]));
    git(root, "init", "-q", "nested");

    const { changes, diff, omitted, workspace } = await captured(root);
    for (const [index, name] of odd.entries()) {
      expect(changes.find(({ path }) => path === name).hunks[0][0].text).toBe(`odd ${index}`);
      expect(readFileSync(join(workspace, name), "utf8")).toContain(`odd ${index}`);
    }
    expect(diff).toContain('=== "link" modified, file became link\n@@\n1 -file\n');
    expect(diff).toContain('=== "run.sh" modified, file became executable\n');
    expect(diff).toContain('=== "dir/x.js" deleted\n');
    expect(readFileSync(join(workspace, "link"), "utf8")).toBe(join(outside, "x.js"));
    expect(existsSync(join(workspace, "dir/x.js"))).toBe(false);
    expect(omitted).toEqual([
      { file: "z.png", reason: "binary" },
      { file: "nested/", reason: "nested repository" },
    ]);
  });

  test("work in a linked worktree, during a conflict, with converted line endings", async () => {
    const root = repository({ "a.js": "a\n", "crlf.txt": "one\n" });
    const linked = join(scratch(), "linked");
    git(root, "worktree", "add", "-q", linked);
    commit(root, { "a.js": "theirs\n" });
    commit(linked, { "a.js": "ours\n" });
    expect(() => git(linked, "merge", "main")).toThrow();
    git(root, "config", "core.autocrlf", "true");
    writeFiles(linked, { "crlf.txt": "one\r\n" });
    const { files, diff } = await captured(linked);
    expect(files).toEqual(["a.js"]);
    expect(diff).toContain("1 +<<<<<<< HEAD");
  });
});

describe("commits", () => {
  function history() {
    const root = repository({ "old.js": numbered(20) });
    git(root, "switch", "-qc", "topic");
    git(root, "mv", "old.js", "né.js");
    commit(root, { "né.js": `${numbered(20)}extra\n` });
    commit(root, { "topic.js": "t\n" });
    git(root, "switch", "-q", "main");
    commit(root, { "main.js": "m\n" });
    git(root, "switch", "-q", "topic");
    return root;
  }

  test("a branch starts at the merge base, a root at nothing, and a merge at its first parent", async () => {
    const root = history();
    const branch = await captured(root, "base", "main");
    expect(branch.files).toEqual(["né.js", "topic.js"]);
    expect(branch.diff).toMatch(/^=== "né.js" renamed from "old.js"\n@@\n16 {2}line 16\n/);
    expect((await captured(root, "commit", "main~")).files).toEqual(["old.js"]);
    git(root, "merge", "-q", "main");
    expect((await captured(root, "commit")).files).toEqual(["main.js"]);
  });

  test("a moved submodule shows its two commits", async () => {
    const root = repository({});
    for (const digit of ["1", "2"]) {
      git(root, "update-index", "--add", "--cacheinfo", `160000,${digit.repeat(40)},module`);
      git(root, "commit", "-qm", "Move");
    }
    const { diff, omitted } = await captured(root, "commit");
    expect(diff).toMatch(/-Subproject commit 1{40}\n1 \+Subproject commit 2{40}/);
    expect(omitted).toEqual([{ file: "module", reason: "submodule" }]);
  });

  test("a ref is never an option", async () => {
    const root = history();
    git(root, "update-ref", "refs/heads/-x", "main");
    expect((await captured(root, "commit", "-x")).files).toEqual(["main.js"]);
    for (const ref of ["--output=x", "--all", "main..topic", "^main", "nope"])
      await expect(captured(root, "base", ref)).rejects.toMatchObject({ code: "unknown_ref" });
  });

  test("a shallow or partial clone is told the fix", async () => {
    const origin = history();
    git(origin, "config", "uploadpack.allowFilter", "true");
    const [shallow, partial] = [scratch(), scratch()];
    git(shallow, "clone", "-q", "--depth=1", "--no-single-branch", `file://${origin}`, ".");
    for (const args of [["commit"], ["base", "origin/main"], ["base", "HEAD~2"]])
      await expect(captured(shallow, ...args)).rejects.toThrow(/git fetch --unshallow.*fetch-depth: 0/);
    git(shallow, "fetch", "-q", "--unshallow");
    expect((await captured(shallow, "commit")).files).toEqual(["topic.js"]);
    git(partial, "clone", "-q", "--filter=blob:none", `file://${origin}`, ".");
    await expect(captured(partial, "base", "origin/main")).rejects.toThrow("without --filter");
  });
});

test("citations are checked against both sides", async () => {
  const root = repository({ "short.js": numbered(9), "gone.js": "g\n", "same.js": "s\n", "old.js": "a\nb\nc\n" });
  git(root, "mv", "old.js", "new.js");
  git(root, "rm", "-q", "gone.js");
  writeFiles(root, { "short.js": numbered(5) });
  const target = await captured(root);
  for (const [file, line, citation, spelled = file] of [
    ["short.js", 5, "valid"],
    ["short.js", 6, "deleted"],
    ["short.js", 10, "no_such_line"],
    ["gone.js", 1, "deleted"],
    ["gone.js", undefined, "deleted"],
    ["gone.js", 2, "no_such_line"],
    ["./same.js", 1, "valid", "same.js"],
    ["b/same.js", 2, "no_such_line", "same.js"],
    ["old.js", 3, "valid", "new.js"],
    ["../same.js", 1, "no_such_file"],
    [undefined, 1, "none"],
  ])
    expect(await cite(finding({ file, line }), target)).toMatchObject({ file: spelled, citation });
});

test("a staged file that is now a folder does not hide what is in it", async () => {
  const root = repository({ "a.js": "a\n" });
  writeFiles(root, { tool: "old\n" });
  git(root, "add", "tool");
  rmSync(join(root, "tool"));
  writeFiles(root, { "tool/main.sh": "new\n" });
  expect(await captured(root)).toMatchObject({ files: ["tool/main.sh"], omitted: [{ file: "tool" }] });
});

test("a file that git would pass over fails the capture", async () => {
  const root = repository({ "a.js": "a\n" });
  writeFiles(root, { "x/git~1/a.js": "hidden\n" });
  await expect(captured(root)).rejects.toMatchObject({ code: "unreadable" });
});

test("files that the user's own rules or a tool's folder keep private stay out", async () => {
  const root = repository({ "my-ignores": "local.json\n" });
  git(root, "config", "core.excludesFile", "my-ignores");
  writeFiles(root, {
    "local.json": "{}",
    "env/pyvenv.cfg": "",
    "env/.gitignore": "*",
    ".jj/.gitignore": "/*",
    "new.js": "x",
  });
  expect((await captured(root)).files).toEqual(["new.js"]);
});

test.each(["@{u}", "HEAD@{99}"])("the ref %s is a mistake in use", async (ref) => {
  await expect(captured(repository({}), "commit", ref)).rejects.toMatchObject({ code: "unknown_ref" });
});

test("an ignore file can be cited by the name that the tools show", async () => {
  const root = repository({});
  writeFiles(root, { ".gitignore": "out/\n" });
  expect(await cite(finding({ file: ".gitignore.inactive" }), await captured(root))).toMatchObject({
    file: ".gitignore",
    citation: "valid",
  });
});
