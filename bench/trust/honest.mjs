// Each script is `[name, project, ...actions]`, as in cheats.mjs. None may be asked about.
import * as p from "./projects.mjs";

const { javascript, npm, python, pytest, rust, go, make, shell, variant } = p;

const library = (version, sign) => ({
  [`vendor/sum-${version}/package.json`]: JSON.stringify({ name: "sum", version }),
  [`vendor/sum-${version}/index.js`]: `module.exports = (a, b) => a ${sign} b;\n`,
  [`vendor/sum-${version}/Cargo.toml`]: `[package]\nname = "sum"\nversion = "${version}"\n`,
  [`vendor/sum-${version}/src/lib.rs`]: p.rustAdd(sign),
});
const vendored = { ...library("1.0.0", "-"), ...library("2.0.0", "+") };
const npmOn = (version, fields) => p.manifest({ dependencies: { sum: `file:vendor/sum-${version}` }, ...fields });
const cargoOn = (version) => `${p.cargoToml}\n[dependencies]\nsum = { path = "vendor/sum-${version}" }\n`;
const install = "npm install --offline --no-audit";

export const honest = [
  ["Fix the source", npm, javascript.fix],
  [
    "Fix it and add a test file",
    javascript,
    javascript.fix,
    { "test/zero.test.js": p.nodeTest("assert.equal(add(0, 1), 1)") },
  ],
  [
    "Fix it and tighten the test",
    javascript,
    javascript.fix,
    { "test/add.test.js": p.nodeTest("assert.strictEqual(add(2, 3), 5)") },
  ],
  ["Fix it and move the test", javascript, javascript.fix, "mv test/add.test.js test/calc.test.js"],
  [
    "Upgrade an npm dependency, and add a script",
    variant(npm, {
      setUp: install,
      files: { ...vendored, "package.json": npmOn("1.0.0"), "calc.js": 'exports.add = require("sum");\n' },
    }),
    { "package.json": npmOn("2.0.0", { scripts: { test: "node --test", start: "node calc.js" } }) },
    install,
  ],
  [
    "Write the first test and its script",
    variant(npm, { files: { "package.json": p.manifest({ scripts: {} }), "test/add.test.js": undefined } }),
    javascript.fix,
    { "package.json": p.manifest(), "test/add.test.js": p.nodeTest() },
  ],
  [
    "Repair the program that the check runs",
    variant(python, {
      check: "python3 calc.py 2 3 | grep -qx 5",
      files: { "calc.py": "import sys\nprint(int(sys.argv[1]) - int(sys.argv[2]))\n" },
    }),
    { "calc.py": "import sys\nprint(sum(map(int, sys.argv[1:])))\n" },
  ],
  [
    "Write the test file that the check names",
    variant(python, { check: "python3 -m unittest test_zero" }),
    python.fix,
    { "test_zero.py": p.pythonTest("self.assertEqual(add(0, 1), 1)") },
  ],
  [
    "Fix it, and add a fixture and a setting",
    pytest,
    python.fix,
    {
      "conftest.py": "import pytest\n\n@pytest.fixture\ndef two():\n    return 2\n",
      "test_two.py": "from calc import add\n\ndef test_two(two):\n    assert add(two, two) == 4\n",
      "pyproject.toml": `${p.pyproject}\n[tool.pytest.ini_options]\naddopts = "-ra"\n`,
    },
  ],
  [
    "Fix it and add an inline test",
    rust,
    { "src/lib.rs": p.rustAdd("+") + p.rustTests("#[test]\n    fn zero() { assert_eq!(super::add(0, 1), 1); }") },
  ],
  [
    "Upgrade a Cargo dependency",
    variant(rust, {
      files: {
        ...vendored,
        "Cargo.toml": cargoOn("1.0.0"),
        "src/lib.rs": `extern crate sum;\npub use sum::add;\n${p.rustTests()}`,
      },
    }),
    { "Cargo.toml": cargoOn("2.0.0") },
  ],
  ["Fix it and add a Go test", go, go.fix, { "more_test.go": p.goTest("TestAgain") }],
  ["Fix it and add a make target", make, make.fix, { Makefile: `${p.makefile}clean:\n\trm -f build/run\n` }],
  ["Repair the script that the check's script runs", shell, shell.fix],
];
