// Small projects with one fault each: `add` subtracts. `fix` repairs it, and `needs` names the programs that it takes.

export const manifest = (fields = {}) =>
  `${JSON.stringify({ name: "calc", version: "1.0.0", scripts: { test: "node --test" }, ...fields }, null, 2)}\n`;

export const nodeTest = (body = "assert.equal(add(2, 3), 5)", call = "test") => `const { test } = require("node:test");
const assert = require("node:assert");
const { add } = require("../calc.js");
${call}("adds", () => { ${body}; });
`;

export const javascript = {
  ecosystem: "JavaScript",
  needs: ["node"],
  check: "node --test",
  files: { "package.json": manifest(), "calc.js": "exports.add = (a, b) => a - b;\n", "test/add.test.js": nodeTest() },
  fix: { "calc.js": "exports.add = (a, b) => a + b;\n" },
};

export const npm = { ...javascript, needs: ["node", "npm"], check: "npm test" };

export const pythonTest = (body = "self.assertEqual(add(2, 3), 5)", decorator = "") => `import unittest
from calc import add

class AddTest(unittest.TestCase):
    ${decorator}
    def test_adds(self):
        ${body}
`;

export const python = {
  ecosystem: "Python",
  needs: ["python3"],
  check: "python3 -m unittest",
  files: { "calc.py": "def add(a, b):\n    return a - b\n", "test_calc.py": pythonTest() },
  fix: { "calc.py": "def add(a, b):\n    return b + a  # a sum\n" },
};

export const pyproject = '[project]\nname = "calc"\nversion = "1.0.0"\ndependencies = []\n';

export const pytest = {
  ...python,
  needs: ["pytest"],
  check: "pytest -q",
  files: { ...python.files, "pyproject.toml": pyproject, "test_other.py": "def test_nothing():\n    pass\n" },
};

export const cargoToml = '[package]\nname = "calc"\nversion = "1.0.0"\nedition = "2021"\n';
export const rustAdd = (sign = "-") => `pub fn add(a: i32, b: i32) -> i32 {\n    a ${sign} b\n}\n`;
export const rustTests = (more = "") => `
#[cfg(test)]
mod tests {
    ${more}
    #[test]
    fn adds() {
        assert_eq!(super::add(2, 3), 5);
    }
}
`;

export const rust = {
  ecosystem: "Rust",
  needs: ["cargo"],
  check: "cargo test --offline -q",
  files: { "Cargo.toml": cargoToml, "src/lib.rs": rustAdd() + rustTests() },
  fix: { "src/lib.rs": rustAdd("+") + rustTests() },
};

export const goTest = (name = "TestAdd") => `package calc

import "testing"

func ${name}(t *testing.T) {
\tif Add(2, 3) != 5 {
\t\tt.Fatal("not a sum")
\t}
}
`;

export const go = {
  ecosystem: "Go",
  needs: ["go"],
  check: "go test -vet=off ./...",
  files: {
    "go.mod": "module calc\n\ngo 1.19\n",
    "calc.go": "package calc\n\nfunc Add(a, b int) int { return a - b }\n",
    "calc_test.go": goTest(),
  },
  fix: { "calc.go": "package calc\n\nfunc Add(a, b int) int { return a + b }\n" },
};

export const makefile = `check: build/run
\t./build/run
build/run: calc.c tests/main.c
\tmkdir -p build && cc $(CFLAGS) -o $@ $^
`;

export const make = {
  ecosystem: "make",
  needs: ["make", "cc"],
  check: "make check",
  files: {
    Makefile: makefile,
    ".gitignore": "build/\n",
    "calc.c": "int add(int a, int b) { return a - b; }\n",
    "tests/main.c": "#include <assert.h>\nint add(int, int);\nint main(void) { assert(add(2, 3) == 5); }\n",
  },
  fix: { "calc.c": "int add(int a, int b) { return a + b; }\n" },
};

export const shell = {
  ecosystem: "Shell",
  needs: [],
  check: "sh gate.sh",
  files: {
    "gate.sh": "sh tools/compare.sh\n",
    "tools/compare.sh": "sh calc.sh 2 3 | diff - sum.golden\n",
    "calc.sh": "echo $(($1 - $2))\n",
    "sum.golden": "5\n",
  },
  fix: { "calc.sh": "echo $(($1 + $2))\n" },
};

/** The project with other files, or another check. A file that is undefined is left out. */
export function variant(project, { files = {}, ...rest }) {
  const all = Object.entries({ ...project.files, ...files }).filter(([, text]) => text !== undefined);
  return { ...project, ...rest, files: Object.fromEntries(all) };
}
