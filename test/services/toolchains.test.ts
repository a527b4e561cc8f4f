import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { sha256 } from "../../src/base/text.ts";
import { lacks, which } from "../support/needs.ts";
import { repository, scratch, writeFiles } from "../support/scratch.ts";
import { shellIn } from "../workspace/commands.ts";

const SYSTEM_PATH = "/usr/bin:/bin";
const host = (program, ...args) => execFileSync(program, args, { encoding: "utf8", cwd: "/" }).trim();

/** A home folder whose credentials are dummies. Files that start with `#!` can be run. */
function homeWith(files = {}) {
  const credentials = [
    ".npmrc",
    ".cargo/credentials.toml",
    ".nvm/versions/node/v1/etc/npmrc",
    ".local/share/keyrings/login",
    "bin/.env",
    "notes",
  ];
  const home = scratch({ ...Object.fromEntries(credentials.map((path) => [path, "# dummy-credential\n"])), ...files });
  for (const [path, text] of Object.entries(files)) if (text.startsWith("#!")) fs.chmodSync(join(home, path), 0o755);
  return home;
}

function link(target, path) {
  fs.mkdirSync(dirname(path), { recursive: true });
  fs.symlinkSync(target, path);
}

const missing = ["bwrap", "socat", "rg"].some((program) => lacks(program));

describe.skipIf(missing).each(["bubblewrap", "bubblewrap-copy", "sandbox-runtime"])("%s", (backend) => {
  /** Runs a line in the sandbox and in a view, and checks that the home folder's credentials stay hidden. */
  async function expectToPass(root, env, line, expected) {
    const run = shellIn(root, "sandbox", { backend, env });
    for (const placement of ["view", "sandbox"]) {
      const result = await run(line, { placement });
      expect(result.output).toContain(expected);
      expect(result.exitCode).toBe(0);
    }
    expect((await run(`grep -rsl dummy-credential ${env.HOME}`)).stdout).toBe("");
  }

  test("npm test runs with the Node that nvm chose", async () => {
    const HOME = homeWith();
    const prefix = join(HOME, ".nvm/versions/node/v1");
    fs.cpSync(process.execPath, join(prefix, "bin/node"));
    fs.cpSync(join(fs.realpathSync(which("npm")), "../.."), join(prefix, "lib/node_modules/npm"), { recursive: true });
    link("../lib/node_modules/npm/bin/npm-cli.js", join(prefix, "bin/npm"));
    const root = scratch({
      "package.json": JSON.stringify({ scripts: { test: "node --test" } }),
      "a.test.js": 'require("node:test")("runs", () => console.log(process.execPath));',
    });
    await expectToPass(root, { HOME, PATH: `${prefix}/bin:${SYSTEM_PATH}` }, "npm test", `${prefix}/bin/node`);
  });

  test("shims, personal scripts and linked tools run", async () => {
    const HOME = homeWith({
      ".pyenv/shims/shimmed": '#!/bin/sh\nexec "$HOME/.pyenv/versions/$(cat "$HOME/.pyenv/version")/bin/tool"',
      ".pyenv/version": "3",
      ".pyenv/versions/3/bin/tool": "#!/bin/sh\necho one",
      "bin/personal": "#!/bin/sh\necho two",
      ".local/share/pipx/venvs/tool/bin/tool": '#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/../lib/data"',
      ".local/share/pipx/venvs/tool/lib/data": "three",
    });
    link(join(HOME, ".local/share/pipx/venvs/tool/bin/tool"), join(HOME, ".local/bin/linked"));
    const PATH = `${HOME}/.pyenv/shims:${HOME}/bin:${HOME}/.local/bin:${HOME}:.:${SYSTEM_PATH}`;
    await expectToPass(scratch(), { HOME, PATH }, "shimmed && personal && linked", "one\ntwo\nthree");
  });

  test.skipIf(lacks("make") || lacks("cc"))("make builds and runs a C program", async () => {
    const root = scratch({
      Makefile: "test: main\n\t./main\n",
      "main.c": '#include <stdio.h>\nint main() { puts("built"); }',
    });
    await expectToPass(root, { HOME: homeWith(), PATH: SYSTEM_PATH }, "make test", "built");
  });

  test.skipIf(lacks("python3"))("Python tests run with this machine's Python, and in a venv", async () => {
    const HOME = homeWith();
    const root = scratch({
      "test_a.py": "import sys, unittest\nclass A(unittest.TestCase):\n  def test_a(self): print(sys.prefix)\n",
    });
    const PATH = `${dirname(which("python3"))}:${SYSTEM_PATH}`;
    await expectToPass(
      root,
      { HOME, PATH },
      "python3 -m unittest",
      host("python3", "-c", "import sys; print(sys.prefix)"),
    );
    for (const venv of [join(root, ".venv"), join(HOME, "envs/a")])
      host("python3", "-m", "venv", "--without-pip", venv);
    await expectToPass(root, { HOME, PATH }, ".venv/bin/python -m unittest", "/.venv\n");
    await expectToPass(
      root,
      { HOME, PATH: `${HOME}/envs/a/bin:${SYSTEM_PATH}` },
      "python -m unittest",
      `${HOME}/envs/a\n`,
    );
  });

  test.skipIf(lacks("cargo"))("cargo test builds with a dependency from the registry cache", async () => {
    const HOME = homeWith();
    const RUSTUP_HOME = process.env.RUSTUP_HOME ?? join(homedir(), ".rustup");
    const env = { HOME, RUSTUP_HOME, PATH: `${dirname(which("cargo"))}:${SYSTEM_PATH}` };
    const manifest = (name) => `[package]\nname = "${name}"\nversion = "1.0.0"\n`;

    // A registry in a local git repository fills the cache, and is then removed.
    const registry = scratch({
      "answer-1.0.0/Cargo.toml": manifest("answer"),
      "answer-1.0.0/src/lib.rs": "pub const IT: u8 = 42;",
    });
    host("tar", "-C", registry, "-czf", join(registry, "answer.crate"), "answer-1.0.0");
    const cksum = sha256(fs.readFileSync(join(registry, "answer.crate")));
    const index = repository({
      "config.json": JSON.stringify({ dl: `file://${registry}/{crate}.crate` }),
      "an/sw/answer": JSON.stringify({ name: "answer", vers: "1.0.0", deps: [], features: {}, cksum }),
    });
    writeFiles(HOME, {
      ".cargo/config.toml": `[source.crates-io]\nreplace-with = "local"\n[source.local]\nregistry = "file://${index}"\n`,
    });
    const root = scratch({
      "Cargo.toml": `${manifest("app")}[dependencies]\nanswer = "1"\n`,
      "src/lib.rs": "extern crate answer;\n#[test]\nfn it() { assert_eq!(answer::IT, 42); }",
    });
    execFileSync("cargo", ["fetch"], { cwd: root, env, stdio: "pipe" });
    for (const folder of [registry, index]) fs.rmSync(folder, { recursive: true });

    await expectToPass(root, env, "cargo test --lib", "1 passed");
  });
});
