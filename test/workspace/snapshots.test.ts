import { once } from "node:events";
import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { StorageError } from "../../src/base/errors.ts";
import { openSnapshots } from "../../src/workspace/snapshots.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";
import { inProcess } from "./commands.ts";

const storeOf = (root) => join(root, ".chimera/snapshots");
const open = (root) => openSnapshots(root, storeOf(root));
const listed = async (snapshots) => (await snapshots.files(await snapshots.take(), 1000)).paths.sort();
const empty = (...paths) => Object.fromEntries(paths.map((path) => [path, ""]));
const remove = (root, path) => fs.rmSync(join(root, path), { recursive: true, force: true });

/** What `edit` changed, as "status path". */
async function changedBy(snapshots, edit) {
  const before = await snapshots.take();
  edit();
  return (await snapshots.changes(before, await snapshots.take())).map(({ status, path }) => `${status} ${path}`);
}

beforeEach(() => void vi.stubEnv("HOME", scratch()).stubEnv("XDG_CONFIG_HOME", undefined));
afterEach(() => void vi.unstubAllEnvs());

test("reports changes in a folder with no repository", async () => {
  const root = scratch({ kept: "1\n", edited: "1\n2\n", gone: "1\n", "a/b/deep": "" });
  const snapshots = open(root);
  const before = await snapshots.take();
  writeFiles(root, { edited: "1\n3\n4\n", binary: "\0" });
  remove(root, "gone");
  const after = await snapshots.take();
  expect(await snapshots.changes(before, after)).toEqual([
    { path: "binary", status: "added", lines: null },
    { path: "edited", status: "modified", lines: { added: 2, removed: 1 } },
    { path: "gone", status: "deleted", lines: { added: 0, removed: 1 } },
  ]);
  expect(await snapshots.diff(before, after, 10_000)).toContain("-2\n+3\n+4\n");
  expect(await snapshots.files(before, 2)).toEqual({ paths: ["edited", "gone"], total: 4 });
  expect(await Promise.all([before, "0".repeat(40), "--help"].map(snapshots.has))).toEqual([true, false, false]);
  await expect(snapshots.changes("--output=x", after)).rejects.toThrow(StorageError);
  await expect(snapshots.diff("0".repeat(40), after, 100)).rejects.toThrow(StorageError);
});

test("leaves out secrets and generated folders, but no other tracked file", async () => {
  const root = repository(empty("node_modules/patched.js", "forced.log", ".env.production", "src/target/mod.rs"));
  writeFiles(root, { ".gitignore": "*.log\n", ".npmrc": "script-shell=true\n" });
  writeFiles(root, empty("a.log", ".env", ".env.example", "a/node_modules/x", "a/__pycache__/x", ".flow/challenger/x"));
  writeFiles(root, empty("Cargo.toml", "target/debug/x", "env/pyvenv.cfg", "env/bin/python", "lib/target/new.rs"));
  const snapshots = open(root);
  expect(await listed(snapshots)).toEqual([
    ...[".env.example", ".gitignore", ".npmrc", "Cargo.toml", "forced.log", "lib/target/new.rs"],
    ...["node_modules/patched.js", "src/target/mod.rs"],
  ]);
  expect(await changedBy(snapshots, () => remove(root, "forced.log"))).toEqual(["deleted forced.log"]);
  expect(await changedBy(snapshots, () => writeFiles(root, empty("forced.log")))).toEqual(["added forced.log"]);
  expect(await changedBy(snapshots, () => git(root, "rm", "--cached", "forced.log"))).toEqual(["deleted forced.log"]);
});

test("sees edits that git would hide or normalise", async () => {
  const root = repository({ ".gitattributes": "* text=auto -diff\n", assumed: "a\n", skipped: "a\n", crlf: "a\n" });
  git(root, "update-index", "--assume-unchanged", "assumed");
  git(root, "update-index", "--skip-worktree", "skipped");
  const snapshots = open(root);
  const before = await snapshots.take();
  writeFiles(root, { assumed: "b\n", skipped: "c\n", crlf: "a\r\n" });
  const diff = await snapshots.diff(before, await snapshots.take(), 10_000);
  expect(diff.match(/^\+[^+][^\n]*/gm)).toEqual(["+b", "+a\r", "+c"]);
});

test("a new ignore rule hides nothing, in any process, whatever a later series accepts", async () => {
  const root = repository({ ".gitignore": "*.log\n*.tmp\n" });
  writeFiles(root, empty("a.log", "a.tmp"));
  await open(root).take();
  writeFiles(root, { ".gitignore": "*.log\ncheat\n", "sub/.gitignore": "*\n", ".git/info/exclude": "quiet\n" });
  writeFiles(root, empty("cheat", "quiet", "sub/cheat"));
  expect(await listed(open(root))).toEqual([".gitignore", "a.tmp", "cheat", "quiet", "sub/.gitignore", "sub/cheat"]);
  expect(await listed(openSnapshots(root, storeOf(root), { series: "later" }))).toEqual([".gitignore", "a.tmp"]);
  expect(await listed(open(root))).toContain("cheat");
});

test("ignores what git ignores, from the top or from a subfolder", async () => {
  const patterns = fc.constantFrom(..."x *.o /x !x !k.o b/ /p/x p/b/ **/b/x p/**/k.o */x b/* /*/b [xy] q/x".split(" "));
  const rules = fc.array(patterns, { maxLength: 3 }).map((lines) => lines.join("\n"));
  const top = repository({});
  writeFiles(top, empty(...["", "p/", "p/b/", "p/[c]/", "p/[c]/b/"].flatMap((at) => [`${at}x`, `${at}k.o`])));
  const agrees = async (outer, middle, inner, folder) => {
    writeFiles(top, { ".gitignore": outer, "p/.gitignore": middle, "p/[c]/.gitignore": inner });
    const root = join(top, folder);
    const expected = git(root, "ls-files", "-o", "--exclude-standard").split("\n").slice(0, -1);
    expect(await listed(openSnapshots(root, scratch()))).toEqual(expected);
  };
  await fc.assert(fc.asyncProperty(rules, rules, rules, fc.constantFrom("", "p"), agrees), { seed: 1, numRuns: 20 });
});

test("follows global ignore rules, but not a repository that ignores the whole workspace", async () => {
  writeFiles(process.env.HOME, { ".gitconfig": "[core]\nexcludesFile = ~/ignored\n", ignored: "*.swp\n" });
  const top = repository({});
  writeFiles(top, { ".gitignore": "*\n", ...empty("project/a", "project/a.swp") });
  expect(await listed(open(join(top, "project")))).toEqual(["a"]);
});

test("works in a linked worktree, and looks into nested repositories", async () => {
  const main = repository(empty("forced.log"));
  const root = join(scratch(), "tree");
  git(main, "worktree", "add", "-q", root);
  writeFiles(main, { ".git/info/exclude": "*.log\n" });
  writeFiles(root, { ...empty("a.log", "new/a", "new/inner/b", "new/out", "old/c"), "new/.gitignore": "out\n" });
  for (const folder of ["new/inner", "new", "old", "bare"]) git(root, "init", "-q", folder);
  git(join(root, "old"), "commit", "--allow-empty", "-m", "One");
  const snapshots = open(root);
  expect(await listed(snapshots)).toEqual(["forced.log", "new/.gitignore", "new/a", "new/inner/b", "old/c"]);
  expect(await changedBy(snapshots, () => writeFiles(root, { "old/c": "1", "bare/d": "" }))).toEqual([
    "added bare/d",
    "modified old/c",
  ]);
});

test("leaves the user's repository alone, runs none of its programs, and outlives it", async () => {
  const root = repository({ ".gitattributes": "* filter=spy diff=spy\n", a: "1\n" });
  const trace = join(scratch(), "ran");
  const spy = `"touch ${trace}"`;
  const config = `[core]\nfsmonitor=${spy}\n[filter "spy"]\nclean=${spy}\n[diff]\nexternal=${spy}\n`;
  fs.appendFileSync(join(root, ".git/config"), config);
  writeFiles(process.env.HOME, { ".gitconfig": config });
  writeFiles(storeOf(root), { config });
  vi.stubEnv("GIT_INDEX_FILE", trace).stubEnv("GIT_OBJECT_DIRECTORY", trace);
  const state = () =>
    fs
      .readdirSync(join(root, ".git"), { recursive: true })
      .map((name) => [name, fs.statSync(join(root, ".git", name)).mtimeMs]);
  const untouched = state();
  const snapshots = open(root);
  const before = await snapshots.take();
  writeFiles(root, { a: "2\n" });
  const after = await snapshots.take();
  expect(state()).toEqual(untouched);
  remove(root, ".git");
  expect(await snapshots.diff(before, after, 1000)).toContain("-1\n+2\n");
  expect(fs.existsSync(trace)).toBe(false);
});

test("keeps odd names", async () => {
  const names = ["-rf", "a b", "é😀", "new\nline", 'q"uote', ":(top)*", "back\\slash", "git~1"];
  const root = scratch();
  const snapshots = open(root);
  expect((await changedBy(snapshots, () => writeFiles(root, empty(...names)))).sort()).toEqual(
    names.map((name) => `added ${name}`).sort(),
  );
  if (process.platform !== "linux") return;
  expect(await changedBy(snapshots, () => fs.writeFileSync(Buffer.from(`${root}/\xff`, "latin1"), ""))).toEqual([
    "added \ufffd",
  ]);
});

test("after any edits, however quick, the tree is the one that git makes from scratch", async () => {
  const root = scratch({ "elsewhere/x": "" });
  const snapshots = open(root);
  const reference = ["--git-dir", scratch(), "--work-tree", root];
  git(root, ...reference, "init", "-q");
  const replace = (make) => (path) => {
    remove(root, path);
    make(join(root, path), path);
  };
  const edits = [
    ...["1", "2"].map((text) => replace((file) => fs.writeFileSync(file, text))),
    ...["1", "2"].map((text) => replace((_, path) => writeFiles(root, { [`${path}/x`]: text }))),
    replace((file) => fs.writeFileSync(file, "1", { mode: 0o755 })),
    replace((file) => fs.symlinkSync("elsewhere", file)),
    replace(() => {}),
  ];
  for (const [edit, path] of await fc.sample(fc.tuple(fc.constantFrom(...edits), fc.constantFrom("a", "b")), {
    seed: 1,
    numRuns: 40,
  })) {
    edit(path);
    git(root, ...reference, "read-tree", "--empty");
    git(root, ...reference, "add", "-A");
    expect(await snapshots.take()).toBe(git(root, ...reference, "write-tree").trim());
  }
});

test("a same-size edit in the second of the last snapshot is seen later", async () => {
  const root = scratch({ a: "1" });
  const snapshots = open(root);
  const before = await snapshots.take();
  writeFiles(root, { a: "2" });
  await new Promise((resolve) => setTimeout(resolve, 1050 - (Date.now() % 1000)));
  expect(await open(root).take()).not.toBe(before);
});

test("a limited diff keeps small changes whole and names the rest", async () => {
  const root = scratch();
  const snapshots = open(root);
  const before = await snapshots.take();
  writeFiles(root, { "a.lock": "diff --git a b\n".repeat(50_000), "b.min": "x".repeat(300_000), z: "small\n" });
  const diff = await snapshots.diff(before, await snapshots.take(), 3000);
  expect(diff.length).toBeLessThanOrEqual(3000);
  expect(diff).toMatch(/"a.lock" is shortened.*"b.min" is shortened.*\+small\n$/s);

  const many = Array.from({ length: 600 }, (_, number) => `f${number}`);
  writeFiles(root, Object.fromEntries(many.map((name) => [name, `${name}\n`])));
  const crowded = await snapshots.diff(before, await snapshots.take(), 12_000);
  expect(crowded.length).toBeLessThan(12_200);
  expect(many.filter((name) => !crowded.includes(`+${name}\n`) && !crowded.includes(`"${name}"`))).toEqual([]);
});

test("processes share the store, and neither a kill nor a damaged index blocks the next", async () => {
  const root = scratch({ a: "" });
  const code = `const { openSnapshots } = await source("snapshots.ts");
    const { writeFileSync } = await import("node:fs");
    const snapshots = openSnapshots(${JSON.stringify(root)}, ${JSON.stringify(storeOf(root))});
    for (let n = 0; ; n++) { writeFileSync(${JSON.stringify(join(root, "a"))}, "" + n); console.log(await snapshots.take()); }`;
  await Promise.all(
    [1, 3, 5].map(async (snapshotsBeforeKill) => {
      const { stdout, kill } = inProcess(code);
      for (let n = 0; n < snapshotsBeforeKill; n++) await once(stdout, "data");
      await kill();
    }),
  );
  const expected = await openSnapshots(root, scratch()).take();
  expect(await Promise.all([open(root).take(), open(root).take()])).toEqual([expected, expected]);
  const index = fs.readdirSync(storeOf(root)).find((name) => name.startsWith("index"));
  fs.truncateSync(join(storeOf(root), index), 5);
  expect(await open(root).take()).toBe(expected);
});

test("a missing git is named, and one inside the workspace is not used", async () => {
  const root = scratch({ "bin/git": "#!/bin/sh\n" });
  fs.chmodSync(join(root, "bin/git"), 0o755);
  vi.stubEnv("PATH", join(root, "bin"));
  await expect(open(root).take()).rejects.toMatchObject({ name: "StorageError", code: "git_missing" });
});

test("a store that cannot be written is a StorageError", async () => {
  await expect(open(scratch({ ".chimera": "a file" })).take()).rejects.toThrow(StorageError);
});

test("folders that share a store each keep their index, up to a limit", async () => {
  const store = storeOf(scratch());
  const indexes = () => fs.readdirSync(store).filter((name) => name.startsWith("index-"));
  const take = (at) => openSnapshots(scratch({ a: `${at}` }), store).take();
  for (const at of [0, 1]) await take(at);
  expect(indexes()).toHaveLength(2);
  for (let at = 2; at < 10; at++) await take(at);
  expect(indexes()).toHaveLength(8);
});

test("tells what a tree leaves out, of a few paths or many, also once a later tree is taken", async () => {
  const held = ["a*", "a/b", ":c", ...Array.from({ length: 60 }, (_, at) => `n${at}`)];
  const root = scratch(empty(...held));
  const snapshots = open(root);
  const tree = await snapshots.take();
  writeFiles(root, empty("a/new", "ab"));
  const later = await snapshots.take();
  for (const some of [held.slice(0, 3), held])
    expect(await snapshots.leavesOut(tree, [...some, "a/new", "ab", "gone"])).toEqual(["a/new", "ab"]);
  expect(await snapshots.strays(tree)).toEqual([".chimera/", "a/new", "ab"]);
  expect(await snapshots.strays(later)).toEqual([".chimera/"]);
});
