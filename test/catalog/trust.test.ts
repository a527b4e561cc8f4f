import { mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defaultLimits } from "../../src/agent/budget.ts";
import { postures } from "../../src/agent/policy.ts";
import { mergeLayers } from "../../src/catalog/config-layers.ts";
import { narrow } from "../../src/catalog/config-narrowing.ts";
import { pendingTrust, projectConfigPath, trustConfig } from "../../src/catalog/trust.ts";
import { writeFiles } from "../support/scratch.ts";
import { setUp } from "./project.ts";

describe("an untrusted project", () => {
  test("narrows without needing trust", async () => {
    const { load } = setUp({
      home: { budget: { usd: 50 }, deny: ["a"], sandbox: { network: true, env: ["A"] } },
      project: {
        $schema: "s",
        budget: { usd: 20, minutes: 5 },
        deny: ["b"],
        protect: ["c"],
        allow: [],
        sandbox: { network: false, read: [] },
      },
    });
    const { config, untrusted } = await load();
    expect(untrusted).toBeUndefined();
    expect(config).toMatchObject({
      budget: { usd: 20, minutes: 5 },
      deny: ["a", "b"],
      protect: ["c"],
      sandbox: { network: false, env: ["A"] },
    });
  });

  test("widens nothing, and each attempt is named", async () => {
    const project = {
      model: "other/model",
      roles: { worker: { command: ["sh"] }, planner: "constructor" },
      budget: { usd: 11 },
      sandbox: { network: true, env: ["A"], read: ["/"], write: ["/"] },
      models: { a: { model: "a/b" } },
      providers: { openai: { baseUrl: "http://127.0.0.1:9" } },
      prices: { "a/b": { input: 0, output: 0 } },
      allow: ["*"],
      setup: "make",
      mcpServers: { a: { command: "a" } },
      posture: "full_access",
      checks: ["make test"],
    };
    const { load, file } = setUp({ project });
    const { config, untrusted } = await load();
    expect(config).toEqual((await setUp().load()).config);
    expect(untrusted).toEqual({ file, checks: ["make test"], ignored: expect.any(Array) });
    expect(untrusted.ignored.toSorted().join(" ")).toBe(
      "allow budget.usd mcpServers model models posture prices providers roles.planner roles.worker " +
        "sandbox.env sandbox.network sandbox.read sandbox.write setup",
    );
    expect((await load({ overrides: { checks: ["mine"] } })).untrusted.checks).toEqual([]);
  });

  test("chooses among the user's models, and not its own", async () => {
    const { load } = setUp({
      home: { models: { luna: { model: "a/luna", fallback: ["b/spare"] } } },
      project: {
        model: "luna",
        models: { own: { model: "c/c" } },
        roles: { planner: "b/spare", worker: "sdk", challenger: "own" },
      },
    });
    const { config, untrusted } = await load({ overrides: { models: { sdk: { model: "d/d" } } } });
    expect([config.model, config.roles]).toEqual(["luna", { planner: "b/spare", worker: "sdk" }]);
    expect(untrusted.ignored).toEqual(["roles.challenger", "models"]);
  });

  test("gives a posture only as a ceiling, which an override lifts", async () => {
    const { load, file } = setUp({ project: { posture: "ask" } });
    const { config, untrusted } = await load();
    expect(config.posture).toBeUndefined();
    expect(untrusted).toEqual({ file, ignored: [], checks: [], postureCeiling: "ask" });
    expect((await load({ overrides: { posture: "auto" } })).untrusted).toBeUndefined();
  });

  test("never gets more than the user's own config gives", async () => {
    const some = (shape) => fc.record(shape, { requiredKeys: [] });
    const list = fc.subarray(["/a", "/b"]);
    const settings = some({
      posture: fc.constantFrom(...postures),
      allow: list,
      deny: list,
      checks: list,
      budget: some({ usd: fc.integer({ min: 1, max: 20 }), minutes: fc.integer({ min: 1, max: 500 }) }),
      sandbox: fc.oneof(fc.constant("off"), some({ network: fc.boolean(), read: list, write: list })),
    });
    const onlyNarrows = (home, project) => {
      const own = mergeLayers([home]);
      const config = mergeLayers([home, narrow(project, home, {}).layer]);
      expect([config.posture, config.allow, config.checks]).toEqual([own.posture, own.allow, own.checks]);
      expect(config.deny).toEqual(expect.arrayContaining([...own.deny, ...(project.deny ?? [])]));
      for (const [key, fallback] of Object.entries(defaultLimits)) {
        expect(config.budget[key] ?? fallback).toBeLessThanOrEqual(own.budget[key] ?? fallback);
      }
      if (own.sandbox === "off") return;
      expect(config.sandbox).toEqual({
        ...own.sandbox,
        network: own.sandbox.network && project.sandbox?.network !== false,
      });
    };
    await fc.assert(fc.property(settings, settings, onlyNarrows), { seed: 3, numRuns: 500 });
  });
});

describe("trust", () => {
  const project = { allow: ["a"], posture: "full_access" };

  test("is not pending without a project config", async () => {
    const { dir, env } = setUp({ home: project });
    expect(await pendingTrust(dir, env)).toBeUndefined();
  });

  test("survives reformatting, and lapses with a change of meaning", async () => {
    const { load, trust, save, dir, env } = setUp({ project });
    await trust();
    save('\uFEFF{\r\n\t// why\r\n\t"posture": "full_access",\r\n\t"allow": ["a"],\r\n}\r\n');
    expect((await load()).config).toMatchObject(project);
    expect(await pendingTrust(dir, env)).toBeUndefined();
    save({ ...project, allow: ["*"] });
    expect((await load()).untrusted.ignored).toEqual(["allow", "posture"]);
  });

  test("covers only what was shown, and only the latest version", async () => {
    const { load, save, trust, dir, env } = setUp({ project });
    const shown = await pendingTrust(dir, env);
    save({ allow: ["*"] });
    await trustConfig(shown, env);
    expect((await load()).config.allow).toEqual([]);
    await trust();
    save(project);
    expect((await load()).config.allow).toEqual([]);
  });

  test("shows content that cannot drive a terminal", async () => {
    const settings = { checks: ["a\u001b[2K\r\u009b\u202e\u{e0041}b é"] };
    const { dir, env } = setUp({ project: settings });
    const { content } = await pendingTrust(dir, env);
    expect(content).toMatch(/^[ -~\né]+$/);
    expect(JSON.parse(content)).toEqual(settings);
  });

  test("follows a link to the project, but neither a copy of its config nor a link to it", async () => {
    const { load, trust, root, dir, file } = setUp({ project });
    await trust();
    symlinkSync(dir, join(root, "alias"));
    writeFiles(root, { "copy/.vera/config.json": JSON.stringify(project) });
    const borrowed = projectConfigPath(join(root, "borrower"));
    mkdirSync(dirname(borrowed), { recursive: true });
    symlinkSync(file, borrowed);
    const loads = await Promise.all(["alias", "copy", "borrower"].map((name) => load({ dir: join(root, name) })));
    expect(loads.map(({ config }) => config.allow)).toEqual([["a"], [], []]);
  });

  test("loses no record to concurrent writers", async () => {
    const { root, env } = setUp();
    const dirs = Array.from({ length: 12 }, (_, index) => join(root, `p${index}`));
    for (const dir of dirs) writeFiles(dir, { ".vera/config.json": JSON.stringify(project) });
    const pending = () => Promise.all(dirs.map((dir) => pendingTrust(dir, env)));
    await Promise.all((await pending()).flatMap((shown) => [trustConfig(shown, env), trustConfig(shown, env)]));
    expect(await pending()).toEqual(dirs.map(() => undefined));
    expect(readdirSync(join(root, ".vera/trusted"))).toHaveLength(dirs.length);
  });

  test("says so when it cannot be stored", async () => {
    const { root, trust } = setUp({ project });
    writeFiles(root, { ".vera": "a file" });
    await expect(trust()).rejects.toThrow("is a writable folder, or set VERA_HOME");
  });
});
