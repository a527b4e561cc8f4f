import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";
import { context, toolError, toolsIn } from "./calls.ts";

const each = (paths, content = "needle\n") => Object.fromEntries(paths.map((path) => [path, content]));
const visible = [".env.example", ".github/ci.yml", ".npmrc", "a.ts", "src/b.ts", "src/deep/c.js"];
const skipped = [".env", "src/server.key", ".ssh/config", "out/x.ts", "src/x.log", "src/made.ts", ".chimera/runs/r/j"];
const dependencies = ["node_modules/p/i.ts", "src/node_modules/q/i.ts", "target/debug/x"];

describe.each([
  ["a repository", repository],
  ["a plain folder", scratch],
])("in %s", (_, make) => {
  function project() {
    const root = make({ ".gitignore": "out/\n*.log\n/src/made.ts\n" });
    writeFiles(root, each([...visible, ...skipped, ...dependencies, "home/key"]));
    const outside = scratch(each(["far.ts"]));
    symlinkSync(outside, join(root, "linked"));
    symlinkSync(join(outside, "far.ts"), join(root, "far.ts"));
    symlinkSync(".env", join(root, "alias.ts"));
    execFileSync("mkfifo", [join(root, "pipe")]);
    return toolsIn(root, { guarded: [join(root, "home")] });
  }

  test("hidden files are shown; ignored, secret, private and linked ones are not", async () => {
    const { text } = project();
    expect((await text("list")).split("\n")).toEqual([...visible, ".gitignore"].sort());
    expect((await text("grep", { pattern: "needle" })).split("\n")).toEqual(visible.map((path) => `${path}:1:needle`));
    expect(await text("list", { path: "src" })).toBe("src/b.ts\nsrc/deep/c.js");
  });

  test("a glob narrows and never widens", async () => {
    const { text } = project();
    expect(await text("list", { glob: "*.ts" })).toBe("a.ts\nsrc/b.ts");
    expect(await text("list", { path: "src", glob: "deep/*" })).toBe("src/deep/c.js");
    expect(await text("list", { path: "src", glob: "src/*.{ts,js}" })).toBe("src/b.ts");
    expect(await text("list", { path: "src", glob: "!*.ts" })).toBe("src/deep/c.js");
    for (const glob of [".env", "**/*.key", "*.log", "out/**", "node_modules/**", ".git/**", "../**", "home/*"]) {
      expect(await text("grep", { pattern: ".", glob })).toMatch(/^\[No matches/);
    }
  });

  test("a skipped place that is named as the path is searched", async () => {
    const { text, tools } = project();
    expect(await text("grep", { pattern: "needle", path: "node_modules/p" })).toBe("node_modules/p/i.ts:1:needle");
    expect(tools.grep.open({ pattern: "needle", path: ".env" }).access.location.secret).toBe(true);
    expect(await text("grep", { pattern: "needle", path: ".env" })).toBe(".env:1:needle");
    await expect(text("grep", { pattern: "a", path: "pipe" })).rejects.toMatchObject(toolError(/named pipe/));
    await expect(text("list", { path: "nowhere" })).rejects.toMatchObject(toolError(/does not exist/));
  });
});

test("only the tracked files of a dependency folder are shown", async () => {
  const root = repository(each(["fixture/node_modules/kept.js"]));
  writeFiles(root, each(["fixture/node_modules/new.js", "node_modules/p/i.js"]));
  expect(await toolsIn(root).text("list")).toBe("fixture/node_modules/kept.js");
  expect(await toolsIn(root).text("list", { path: "fixture" })).toBe("fixture/node_modules/kept.js");
});

test("an ignore file above the workspace does not hide all of it", async () => {
  const above = scratch({ ".gitignore": "*\n", "project/a": "" });
  expect(await toolsIn(join(above, "project")).text("list")).toBe("a");
  git(above, "init", "-q");
  expect(await toolsIn(join(above, "project")).text("list")).toBe("a");
});

test("a folder outside the workspace is shown by absolute paths", async () => {
  const outside = scratch(each(["a.ts", ".env"]));
  expect(await toolsIn(scratch()).text("grep", { pattern: "needle", path: outside })).toBe(`${outside}/a.ts:1:needle`);
});

test("ripgrep's config file has no effect", async () => {
  vi.stubEnv("RIPGREP_CONFIG_PATH", join(scratch({ rc: "--ignore-case\n" }), "rc"));
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await toolsIn(scratch(each(["a"]))).text("grep", { pattern: "NEEDLE" })).toMatch(/^\[No matches/);
});

test("patterns and paths that look like options are neither", async () => {
  const { text } = toolsIn(scratch({ "-": "use --files\r\n", "--help": "x\n" }));
  expect(await text("grep", { pattern: "--files$" })).toBe("-:1:use --files");
  expect(await text("grep", { pattern: "-f", path: "-" })).toBe("-:1:use --files");
  expect(await text("list", { path: "--help" })).toBe("--help");
});

test.each([
  ["a(", /unclosed group/],
  ["a(?=b)", /look-around.*not supported$/],
  ["a\nb", /not allowed in a regex$/],
])("a bad pattern is explained: %j", async (pattern, message) => {
  await expect(toolsIn(scratch()).text("grep", { pattern })).rejects.toMatchObject(toolError(message));
});

test("a binary file is named, and a long line is cut", async () => {
  const { text } = toolsIn(scratch({ bin: "\0needle\x01", min: `needle${"x".repeat(1e6)}\n` }));
  expect(await text("grep", { pattern: "needle" })).toMatch(
    /^bin: binary file matches .*\nmin:1:needlex{391}\[… line cut\]$/,
  );
});

test("long results are bounded, ordered, and say how to get the rest", async () => {
  const names = Array.from({ length: 600 }, (_, index) => `a/b/${String(index).padStart(3, "0")}`);
  const { text } = toolsIn(scratch({ ...each(names), z: "hay\n".repeat(200_000) }));
  const listed = (await text("list")).split("\n");
  expect(listed.slice(0, -1)).toEqual([...names.slice(0, 499), "z"]);
  expect(listed.at(-1)).toMatch(/500 of 601 files.*path or a glob.*a\/ \(600\)/);
  const found = (await text("grep", { pattern: "needle" })).split("\n");
  expect(found.slice(0, -1)).toEqual(names.slice(0, 200).map((name) => `${name}:1:needle`));
  expect(found.at(-1)).toMatch(/600 files.*Narrow/);
  expect(await text("grep", { pattern: "hay" })).toMatch(/\nz:200:hay\n\[Showing the first 200/);
});

test("an abort rejects with its reason", async () => {
  const action = await toolsIn(scratch()).prepare("list", {});
  await expect(action.run({ ...context, signal: AbortSignal.abort(new Error("stop")) })).rejects.toThrow("stop");
});
