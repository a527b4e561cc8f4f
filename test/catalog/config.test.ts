import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { veraHome } from "../../src/catalog/home.ts";
import { writeFiles } from "../support/scratch.ts";
import { setUp } from "./project.ts";

test("VERA_HOME moves the home folder, unless it is empty", () => {
  expect(veraHome({ HOME: "/u", VERA_HOME: "/v" })).toBe("/v");
  expect(veraHome({ HOME: "/u", VERA_HOME: "" })).toBe("/u/.vera");
});

test("with no config, defaults are filled in except posture and budget, and nothing is written", async () => {
  const { load, root } = setUp();
  const sandbox = { network: false, env: [], read: [], write: [] };
  expect(await load()).toStrictEqual({
    config: { roles: {}, allow: [], deny: [], checks: [], protect: [], budget: {}, sandbox },
    files: [],
  });
  expect(existsSync(join(root, ".vera"))).toBe(false);
});

test("every key is accepted and arrives unchanged", async () => {
  const settings = {
    model: "luna",
    models: { luna: { model: "openai/gpt-6-luna", effort: "high", fallback: ["local/qwen"] } },
    roles: { planner: "luna", worker: { command: ["claude", "-p"] }, challenger: "luna" },
    providers: { local: { api: "openai-chat", baseUrl: "http://127.0.0.1:8080/v1", apiKeyEnv: "LOCAL_KEY" } },
    prices: { "local/qwen": { input: 0, output: 0.4, cacheRead: 0, cacheWrite: 0.1 } },
    limits: { "local/org/qwen:7b": { contextTokens: 32768, maxOutputTokens: 4096 } },
    posture: "auto",
    allow: ["git status *"],
    deny: ["curl *"],
    sandbox: { network: true, env: ["DATABASE_URL", "http_proxy"], read: ["/opt"], write: [] },
    checks: ["npm test"],
    protect: ["fixtures/**"],
    setup: "npm ci",
    budget: { usd: 0.5, tokens: 1000, minutes: 1.5 },
    mcpServers: { docs: { command: "docs", args: [], env: { A: "b" } }, web: { url: "http://127.0.0.1:9/mcp" } },
    cluster: { temporal: "127.0.0.1:7233", postgres: "postgres://127.0.0.1/vera", gitRemote: "origin" },
  };
  const { load } = setUp({ home: { $schema: "./schema.json", ...settings } });
  expect((await load()).config).toStrictEqual(settings);
});

test("records merge by key, rules accumulate and checks are replaced", async () => {
  const other = { baseUrl: "http://127.0.0.1:2" };
  const { load, trust, file, homeFile } = setUp({
    home: {
      providers: { a: { baseUrl: "http://127.0.0.1:1", apiKeyEnv: "A_KEY" }, b: { apiKeyEnv: "B_KEY" } },
      budget: { usd: 1, minutes: 5 },
      deny: ["x"],
      allow: ["a"],
      checks: ["home"],
      sandbox: { network: true, env: ["A"] },
    },
    project: {
      providers: { a: other },
      budget: { usd: 2 },
      deny: ["y", "x"],
      allow: ["b"],
      checks: ["project"],
      sandbox: { env: ["B"] },
    },
  });
  await trust();
  const { config, files } = await load({ overrides: { deny: ["z"], budget: { usd: undefined, tokens: 9 } } });
  expect(files).toEqual([homeFile, file]);
  expect(config.providers).toEqual({ a: other, b: { apiKeyEnv: "B_KEY" } });
  expect(config).toMatchObject({
    budget: { usd: 2, minutes: 5, tokens: 9 },
    deny: ["x", "y", "z"],
    allow: ["a", "b"],
    checks: ["project"],
    sandbox: { network: true, env: ["A", "B"] },
  });
});

test("an overriding model replaces the files' roles, and an undefined one replaces nothing", async () => {
  const { load } = setUp({ home: { model: "a/a", roles: { planner: "b/b", worker: { command: ["x"] } } } });
  const { config } = await load({ overrides: { model: "c/c", roles: { challenger: "d/d" } } });
  expect([config.model, config.roles]).toEqual(["c/c", { challenger: "d/d" }]);
  const unset = { model: undefined, roles: { planner: undefined }, models: { x: undefined }, checks: undefined };
  expect((await load({ overrides: unset })).config).toMatchObject({
    model: "a/a",
    roles: { planner: "b/b" },
    checks: [],
  });
});

test("the top layer that mentions the sandbox decides whether it is on", async () => {
  const off = setUp({ home: { sandbox: "off" } });
  expect((await off.load()).config.sandbox).toBe("off");
  expect((await off.load({ overrides: { sandbox: { env: ["A"] } } })).config.sandbox).toMatchObject({
    network: false,
    env: ["A"],
  });
  expect((await setUp({ home: { sandbox: {} } }).load({ overrides: { sandbox: "off" } })).config.sandbox).toBe("off");
});

test("sandbox paths start from where they were written", async () => {
  const { load, trust, root, dir } = setUp({
    home: { sandbox: { read: ["~", "~/sdk"] } },
    project: { sandbox: { read: ["../lib"] } },
  });
  await trust();
  const { config } = await load({ dir: join(dir, "src"), overrides: { sandbox: { write: ["out"] } } });
  expect(config.sandbox).toMatchObject({
    read: [root, join(root, "sdk"), join(root, "lib")],
    write: [join(dir, "src/out")],
  });
});

test("a named file is trusted, takes the project's place, and must exist", async () => {
  const { load, root } = setUp({ project: "not even JSON" });
  writeFiles(root, { "ci/vera.json": '{ "posture": "full_access", "sandbox": { "read": ["cache"] } }' });
  const file = join(root, "ci/vera.json");
  const { config, ...rest } = await load({ file });
  expect(rest).toEqual({ files: [file] });
  expect(config).toMatchObject({ posture: "full_access", sandbox: { read: [join(root, "ci/cache")] } });
  await expect(load({ file: join(root, "absent.json") })).rejects.toThrow("absent.json: no such config file");
});

test("the nearest project config is the only one read, also through a linked folder", async () => {
  const { load, dir, root } = setUp({ project: { deny: ["outer"] } });
  writeFiles(dir, { "inner/.vera/config.json": '{ "deny": ["inner"] }', "src/.vera": "a file" });
  symlinkSync(join(dir, "src"), join(root, "link"));
  expect((await load({ dir: join(dir, "inner") })).config.deny).toEqual(["inner"]);
  expect((await load({ dir: join(root, "link") })).config.deny).toEqual(["outer"]);
});

test("the home folder's config is never taken for a project's", async () => {
  const { load, root, homeFile } = setUp({ home: { allow: ["a"] } });
  symlinkSync(join(root, ".vera"), join(root, "link"));
  expect((await load()).files).toEqual([homeFile]);
  expect((await load({ env: { HOME: root, VERA_HOME: join(root, "moved") } })).files).toEqual([]);
  expect((await load({ env: { HOME: join(root, "other"), VERA_HOME: join(root, "link") } })).files).toHaveLength(1);
});
