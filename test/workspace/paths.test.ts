import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import picomatch from "picomatch";
import { expect, test } from "vitest";
import { UsageError } from "../../src/base/errors.ts";
import { userEnvironment } from "../../src/workspace/environment.ts";
import { notSecretGlobs, secretGlobs } from "../../src/workspace/secret-files.ts";
import { openWorkspace } from "../../src/workspace/workspace.ts";
import { scratch } from "../support/scratch.ts";

test("a root must be an existing folder", () => {
  const root = scratch({ file: "" });
  expect(() => openWorkspace({ root: join(root, "gone") })).toThrow(UsageError);
  expect(() => openWorkspace({ root: join(root, "file") })).toThrow(/is not a folder/);
});

test("links and .. lead where the kernel would go, also for files not yet created", () => {
  const [root, outside] = [scratch({ "src/a": "" }), scratch({ "deep/a": "" })];
  symlinkSync(join(outside, "deep"), join(root, "door"));
  symlinkSync(join(outside, "unborn"), join(root, "dangling"));
  symlinkSync("loop", join(root, "loop"));
  const { locate } = openWorkspace({ root });
  expect(locate("src/new/file")).toMatchObject({
    real: join(root, "src/new/file"),
    shown: "src/new/file",
    inside: true,
  });
  expect(locate(root)).toMatchObject({ shown: ".", inside: true });
  expect(locate("door/new")).toMatchObject({ shown: join(outside, "deep/new"), inside: false });
  expect(locate("door/../x").real).toBe(join(outside, "x"));
  expect(locate("missing/../door/x").real).toBe(join(outside, "deep/x"));
  expect(locate("dangling").real).toBe(join(outside, "unborn"));
  expect(locate(`${root}-sibling/a`).inside).toBe(false);
  expect(locate("..name").inside).toBe(true);
  expect(() => locate("loop/a")).toThrow(/loop of symbolic links/);
  expect(() => locate("a\0b")).toThrow(UsageError);
});

test("every path to a folder resolves as the system resolves it", () => {
  const root = scratch();
  for (const folder of ["", "a", "a/a"]) {
    mkdirSync(join(root, folder, "a"));
    symlinkSync(join(root, "a/a"), join(root, folder, "far"));
    symlinkSync("a/../a", join(root, folder, "near"));
  }
  const { locate } = openWorkspace({ root });
  const paths = fc.array(fc.constantFrom("a", "far", "near", "..", ".", ""), { maxLength: 5 });
  const real = (path) => {
    try {
      return realpathSync.native(path);
    } catch {
      return undefined;
    }
  };
  const agrees = (names) => {
    const path = `./${names.join("/")}`;
    const expected = real(`${root}/${path}`);
    fc.pre(expected !== undefined);
    expect(locate(`${path}/unborn`).real).toBe(join(expected, "unborn"));
  };
  return fc.assert(fc.property(paths, agrees), { seed: 1, numRuns: 300 });
});

test.each([
  ...[".env", "api/.env.local", ".ENV", "prod.env", "id_ed25519", "tls/server.key", "a.pem", ".aws/credentials"].map(
    (path) => [path, true],
  ),
  ...[".env.example", ".env.local.sample", "id_rsa.pub", "cacert.pem", "src/env.ts", "keys.ts", ".env/bin/python"].map(
    (path) => [path, false],
  ),
])("%s is secret: %s, and the globs agree", (path, secret) => {
  expect(openWorkspace({ root: scratch() }).locate(path).secret).toBe(secret);
  expect(picomatch(secretGlobs, { dot: true, nocase: true, ignore: notSecretGlobs })(path)).toBe(secret);
});

test("a secret is judged by both of its names, and .npmrc by its content", () => {
  const root = scratch({ ".env": "", plain: "", ".npmrc": "legacy-peer-deps=true\n" });
  symlinkSync(".env", join(root, "notes"));
  symlinkSync("plain", join(root, ".env.local"));
  const { locate } = openWorkspace({ root });
  expect(["notes", ".env.local", ".npmrc"].map((path) => locate(path).secret)).toEqual([true, true, false]);
  writeFileSync(join(root, ".npmrc"), "//registry.invalid/:_authToken=dummy\n");
  expect(locate(".npmrc").secret).toBe(true);
});

test("git's and Vera's own files are guarded, under any name", () => {
  const [root, home] = [scratch({ "skills/a": "", ".claude/notes": "" }), scratch()];
  symlinkSync("../skills", join(root, ".claude/skills"));
  symlinkSync(".git/hooks", join(root, "hooks"));
  const { locate } = openWorkspace({ root, guarded: [home, join(root, "my.json")] });
  const guarded = [
    ".git",
    "a/.GIT/config",
    ".chimera/runs/x",
    ".vera/config.json",
    ".flow/challenger/x",
    ".pi/chimeras/a.yaml",
  ];
  for (const path of [...guarded, "skills/a", "hooks/pre-commit", "my.json", join(home, "key")]) {
    expect(locate(path).guarded, path).toBe(true);
  }
  for (const path of [".gitignore", ".github/ci.yml", "a.git", ".claude/notes"])
    expect(locate(path).guarded, path).toBe(false);
});

test("a workspace inside a guarded folder is not guarded as a whole", () => {
  const outer = join(scratch({ ".chimera/tree/a": "" }), ".chimera");
  const { locate } = openWorkspace({ root: join(outer, "tree"), guarded: [outer] });
  expect([locate("a").guarded, locate("../runs").guarded]).toEqual([false, true]);
});

test("redact masks keys, the longest first, and leaves stand-ins alone", () => {
  const { redact } = openWorkspace({ root: scratch(), secrets: ["dummy-key", "dummy-key-$&-2", "x", ""] });
  expect(redact("x dummy-key-$&-2 dummy-key")).toBe("x [redacted] [redacted]");
});

test("userEnvironment takes back what npm added, and nothing else", () => {
  const added = "/vera/node_modules/.bin:/node_modules/.bin:/npm/run-script/lib/node-gyp-bin";
  const own = { PATH: "/mine/node_modules/.bin:/usr/bin", EDITOR: "vi" };
  const launched = {
    ...own,
    PATH: `${added}:${added}:${own.PATH}`,
    npm_execpath: "/npm",
    npm_config_local_prefix: "/vera",
    INIT_CWD: "/",
  };
  expect(userEnvironment(launched)).toEqual(own);
  expect(userEnvironment({ ...own, npm_config_fund: "false" })).toEqual({ ...own, npm_config_fund: "false" });
});
