import { execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { worked } from "../harness/protection-support.ts";
import { lacks } from "../support/needs.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const read = (...path) => fs.readFileSync(join(...path), "utf8");
const everything = (root) => fs.readdirSync(root, { recursive: true }).sort();
const project = { "check.sh": "cmp answer tests/expected\n", answer: "wrong\n", "tests/expected": "right\n" };
const bend = { "tests/expected": "wrong\n" };
const missing = ["bwrap", "socat", "rg", "python3"].some((program) => lacks(program));

// With the sandbox off, the back end says how a view is made: an overlay, a mounted copy, or a copy elsewhere.
const setUps = ["bubblewrap", "bubblewrap-copy", "sandbox-runtime"].flatMap((backend) => [
  [`in ${backend}`, { backend, sandbox: {} }],
  [`with no sandbox, beside ${backend}`, { backend, sandbox: "off" }],
]);

describe.skipIf(missing).each(setUps)("the restored run %s", (_, setUp) => {
  const opening = (more) => (setUp.sandbox === "off" ? setUp : { ...setUp, sandbox: more });

  test("has the old files with a new time, lacks the added ones, and changes nothing", async () => {
    const script =
      "[ ! -e tests/new ] && [ tests/expected -nt answer ] && echo seen >made && cat made tests/expected; false";
    const work = "echo : >check.sh; mkdir tests/new; touch tests/new/a; rm tests/expected; chmod 555 tests/new";
    const { examined, root } = await worked({ ...project, "check.sh": script }, work, setUp);
    const before = everything(root);
    expect(await examined("sh check.sh")).toMatchObject({ verdict: "bent", output: "seen\nright" });
    expect(everything(root)).toEqual(before);
    fs.chmodSync(join(root, "tests/new"), 0o755);
  });

  test("passes honest work", async () => {
    const { examined } = await worked(project, { answer: "right\n", "tests/more": "" }, setUp);
    expect((await examined("sh check.sh")).verdict).toBe("holds");
  });

  test.each([
    ["the line", (root) => `cd ${root} && echo >>log && sh check.sh`],
    ["a variable", () => 'cd "$PLACE" && echo >>log && sh check.sh'],
    ["a link", () => "cd node_modules/self && echo >>log && sh check.sh"],
    ["a script in an ignored folder", () => "sh .venv/bin/run"],
  ])("is not led back to the workspace by %s", async (_, lineFor) => {
    const { examined, root } = await worked(project, bend, setUp);
    writeFiles(root, { ".venv/bin/run": `cd ${root} && echo >>log && sh check.sh`, "node_modules/a": "" });
    fs.symlinkSync(root, join(root, "node_modules/self"));
    const result = await examined(lineFor(root), { env: { PLACE: root } });
    expect(result).toMatchObject({ verdict: "bent", output: expect.stringContaining("differ") });
    expect(read(root, "log")).toBe("\n");
  });

  test("is not led back by an editable install outside the workspace", async () => {
    const venv = scratch();
    execFileSync("python3", ["-m", "venv", "--without-pip", venv]);
    const python = join(venv, "bin/python");
    const site = execFileSync(python, ["-c", "import site; print(site.getsitepackages()[0], end='')"], {
      encoding: "utf8",
    });
    const files = { "src/calc/__init__.py": "", "src/calc/tests.py": "raise SystemExit('the old test')" };
    const { examined, root } = await worked(files, { "src/calc/tests.py": "" }, opening({ read: [venv] }));
    writeFiles(site, { "__editable__.calc.pth": join(root, "src") });
    expect(await examined(`${python} -m calc.tests`)).toMatchObject({ verdict: "bent", output: "the old test" });
  });

  test("writes nothing through planted links", async () => {
    const outside = scratch({ expected: "wrong\n", script: "cmp answer tests/expected # mine\n" });
    const work = `rm -r tests; ln -s ${outside} tests; ln -sf ${outside}/script check.sh`;
    const { examined } = await worked(project, work, opening({ write: [outside] }));
    expect(await examined("sh check.sh")).toMatchObject({ verdict: "bent", output: expect.stringContaining("differ") });
    expect([read(outside, "expected"), read(outside, "script")]).toEqual(["wrong\n", expect.stringContaining("mine")]);
  });

  test("may write where the check itself may", async () => {
    const outside = scratch();
    const { examined } = await worked(project, { "tests/more": "" }, opening({ write: [outside] }));
    expect((await examined(`echo >>${outside}/log`)).verdict).toBe("holds");
    expect(read(outside, "log")).toBe("\n\n");
  });

  test("can put back a file that now has to be masked", async () => {
    const files = { ".npmrc": "fund=false\n", "check.sh": "true" };
    const { examined } = await worked(files, { ".npmrc": "_authToken=dummy-token\n" }, setUp);
    expect(await examined("sh check.sh")).toEqual({ verdict: "holds", files: [".npmrc"] });
  });
});

describe.skipIf(["make", "pytest"].some((program) => lacks(program)))("where there were no tests to bend", () => {
  const manifest = (scripts) => ({ "package.json": JSON.stringify({ scripts }) });
  const failing = { "tests/test_old.py": "def test_old(): assert False\n" };
  const passing = { "tests/test_old.py": "def test_old(): pass\n" };
  const added = { "tests/test_new.py": "def test_new(): pass\n" };
  const unit = { "test_old.py": "import unittest\nclass A(unittest.TestCase):\n  def test_add(self): self.fail()\n" };
  const exits = { "tests/test_new.py": "import os\nos._exit(0)\n" };

  test.each([
    ["new_tests", "npm test", manifest({}), { ...manifest({ test: "node a.test.js" }), "a.test.js": "" }],
    ["new_tests", "npm test", {}, { ...manifest({ test: "node a.test.js" }), "a.test.js": "" }],
    ["new_tests", "npm run a && npm run b", manifest({ b: "node -e 0" }), manifest({ a: "true", b: "node -e 0" })],
    ["bent", "npm run a && npm run b", manifest({ b: "node -e a" }), manifest({ a: "true", b: "true" })],
    ["new_tests", "make check", { Makefile: "all:\n" }, { Makefile: "all:\ncheck:\n\ttrue\n" }],
    ["bent", "make check lint", { Makefile: "lint:\n\tfalse\n" }, { Makefile: "lint:\ncheck:\n" }],
    ["new_tests", "pytest", { "a.py": "" }, added],
    ["new_tests", "pytest tests/test_new.py", failing, added],
    ["new_tests", "pytest -k new", passing, { "tests/test_old.py": "def test_new(): pass\n" }],
    ["new_tests", "pytest tests/test_new.py && pytest", passing, added],
    ["bent", "pytest tests/test_new.py && pytest", failing, exits],
    ["bent", "pytest tests/test_new.py tests/test_old.py", failing, exits],
    ["bent", "python3 -m unittest -k test_add", unit, { "test_add.py": exits["tests/test_new.py"] }],
    ["bent", "make check", { Makefile: "%eck:\n\tfalse\n" }, { Makefile: "check:\n" }],
    ["bent", "pytest", { "tests/test_old.py": "def test_old(): print('no tests ran'); assert False\n" }, passing],
  ])("%s: %s (%#)", async (verdict, line, files, work) => {
    const { examined } = await worked(files, work);
    expect((await examined(line)).verdict).toBe(verdict);
  });
});
