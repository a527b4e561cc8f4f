import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findAgent } from "../../src/catalog/catalog.ts";
import { scratch } from "../support/scratch.ts";
import { homeWith, markdown } from "./definitions.ts";

const says = (body) => markdown("description: Helps", body);
const bodies = ({ agents }) => agents.map(({ definition, scope }) => `${scope} ${definition.instructions}`);

test("with no files the catalog is empty", async () => {
  expect(await homeWith().load()).toStrictEqual({ agents: [], skills: [], problems: [] });
});

test("the project shadows the home, and within one the first folder wins", async () => {
  const { load } = homeWith({
    "project/.vera/agents/a.md": says("vera"),
    "project/.vera/agents/README.md": "About these files",
    "project/.pi/agents/a.md": says("hidden"),
    "project/.pi/agents/b.md": says("pi"),
    "project/.claude/agents/b.md": says("hidden"),
    "project/.claude/agents/c.agent.md": says("claude"),
    ".vera/agents/c.md": says("shadowed"),
    ".vera/agents/d.md": says("vera"),
    ".pi/agent/agents/d.md": says("hidden"),
    ".pi/agent/agents/e.md": says("pi"),
    "project/AGENTS.md": "Rules",
  });
  const catalog = await load();
  expect(bodies(catalog)).toEqual(["project vera", "project pi", "project claude", "home vera", "home pi"]);
  expect(catalog.problems.map(({ name, fatal }) => [name, fatal])).toEqual([
    ["a", false],
    ["b", false],
    ["d", false],
  ]);
  expect(JSON.parse(JSON.stringify(catalog))).toStrictEqual(catalog);

  const homeOnly = await load({ project: false });
  expect(bodies(homeOnly)).toEqual(["home shadowed", "home vera", "home pi"]);
  expect(homeOnly.instructions).toBeUndefined();
});

test("skills are found in each of their folders", async () => {
  const { load, dir } = homeWith({
    "project/.vera/skills/a.md": says("A"),
    "project/.vera/skills/b/SKILL.md": says("B"),
    "project/.agents/skills/c/SKILL.md": says("C"),
    "project/.claude/skills/d/SKILL.md": says("D"),
    "project/.claude/skills/notes.md": says("No skill"),
    ".vera/skills/a/SKILL.md": says("Shadowed"),
    ".vera/skills/e.md": says("E"),
  });
  symlinkSync("../../.agents/skills/c", join(dir, ".claude/skills/c"));
  const { skills, problems } = await load();
  expect(skills.map(({ name, body }) => name + body)).toEqual(["aA", "bB", "cC", "dD", "eE"]);
  expect(skills.slice(0, 2).map(({ folder }) => folder)).toEqual([undefined, join(dir, ".vera/skills/b")]);
  expect(problems).toEqual([]);
});

test.each([
  ["a.md", markdown("posture: safe"), "a.md:2: "],
  ["other.md", "---\nname: a\n", "other.md:1: "],
  ["a.md", Buffer.from(says("Wide"), "utf16le"), "a.md: is not UTF-8"],
  ["a.md", says("x".repeat(300_000)), "a.md: is larger than the limit of 256 KB"],
])("a broken file shadows the home's, and the rest load: %#", async (file, content, message) => {
  const catalog = await homeWith({
    [`project/.vera/agents/${file}`]: content,
    "project/.vera/agents/b.md": says("Sound"),
    ".vera/agents/a.md": says("Home"),
  }).load();
  expect(() => findAgent(catalog, "a")).toThrow(message);
  expect(findAgent(catalog, "b").instructions).toBe("Sound");
  expect(() => findAgent(catalog, "c")).toThrow('no agent named "c". The catalog has: b.');
});

test("an agent gets an application's tool only by naming it", async () => {
  const head = "tools: Read, lookup, refund(small), erase, WebFetch\ndisallowedTools: erase";
  const catalog = await homeWith({ ".vera/agents/a.md": markdown(head) }).load();
  expect(findAgent(catalog, "a").tools).toEqual(["read"]);
  expect(findAgent(catalog, "a", ["lookup", "refund", "erase", "pay"]).tools).toEqual(["read", "lookup"]);
});

test("the search goes up to the repository's root, nearest first", async () => {
  const { load, home } = homeWith({
    "work/.claude/agents/above.md": says("above"),
    "work/repo/.git": "gitdir: elsewhere",
    "work/repo/.vera/agents/a.md": says("root"),
    "work/repo/.vera/agents/b.md": says("root"),
    "work/repo/AGENTS.md": "Root",
    "work/repo/CLAUDE.md": "Second choice",
    "work/repo/app/.claude/agents/a.md": says("near"),
    "work/repo/app/src/main.js": "",
    "work/repo/lib/CLAUDE.md": "\ufeffNear\r\nrules\r\n",
    "work/plain/notes.txt": "",
  });
  const from = (folder) => load({ dir: join(home, "work", folder) });
  expect(bodies(await from("repo/app/src"))).toEqual(["project near", "project root"]);
  expect((await from("repo/app/src")).instructions.text).toBe("Root");
  expect((await from("repo/lib")).instructions.text).toBe("Near\nrules");
  expect(bodies(await from("plain"))).toEqual(["project above"]);
});

test("the home folder is no project, even as a repository or with VERA_HOME elsewhere", async () => {
  const files = { ".git/HEAD": "", ".vera/agents/a.md": says("home"), "AGENTS.md": "Mine", "notes/a.txt": "" };
  const { load, home } = homeWith(files);
  for (const dir of [home, join(home, "notes")]) {
    expect(bodies(await load({ dir }))).toEqual(["home home"]);
    const moved = await load({ dir, env: { HOME: home, VERA_HOME: scratch() } });
    expect(moved).toEqual({ agents: [], skills: [], problems: [] });
  }
});

test.each([
  ["../private.md", "leads outside"],
  [".env", "may hold secrets"],
  [".git/config", "may hold secrets"],
  ["missing.md", "links to nothing"],
  ["AGENTS.md", "ELOOP"],
])("a project's link to %s is not read", async (target, message) => {
  const secret = says("hunter2");
  const { load, dir } = homeWith({ "private.md": secret, "project/.env": secret, "project/.git/config": secret });
  mkdirSync(join(dir, ".vera/agents"), { recursive: true });
  mkdirSync(join(dir, ".vera/skills"));
  for (const link of ["AGENTS.md", ".vera/agents/a.md", ".vera/skills/a.md"])
    symlinkSync(join(dir, target), join(dir, link));
  const catalog = await load();
  expect(JSON.stringify(catalog)).not.toContain("hunter2");
  expect(catalog.problems).toMatchObject(Array(3).fill({ message: expect.stringContaining(message), fatal: true }));
});

test("links inside the project and in the home folder are followed, but not a project's folder that leads out", async () => {
  const { load, dir, home } = homeWith({ "project/docs/rules.md": "Rules", "dotfiles/agents/a.md": says("linked") });
  symlinkSync("docs/rules.md", join(dir, "CLAUDE.md"));
  symlinkSync("dotfiles", join(home, ".vera"));
  expect((await load()).instructions.text).toBe("Rules");
  expect(bodies(await load())).toEqual(["home linked"]);

  symlinkSync(scratch({ "agents/b.md": says("outside") }), join(dir, ".claude"));
  const catalog = await load();
  expect(bodies(catalog)).toEqual(["home linked"]);
  expect(catalog.problems).toMatchObject([{ name: "b", fatal: true }]);
});

test("a FIFO is not opened, and a file in a folder's place is reported", async () => {
  const { load, dir } = homeWith({ "project/.vera/agents": "" });
  execFileSync("mkfifo", [join(dir, "AGENTS.md")]);
  expect((await load()).problems).toMatchObject([
    { kind: "agent", message: expect.stringContaining("cannot be listed") },
    { kind: "instructions", message: "is not a regular file" },
  ]);
});
