import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { kindByName, matcher } from "../../src/harness/protection/patterns.ts";
import { reachOf } from "../../src/harness/protection/reach/reach.ts";
import { scratch } from "../support/scratch.ts";
import { worked } from "./protection-support.ts";

const check = "sh check.sh";
const project = { "check.sh": "cmp answer tests/expected\n", answer: "wrong\n", "tests/expected": "right\n" };
const bend = { "tests/expected": "wrong\n" };

describe("names", () => {
  test.each([
    ["test", "test/a.js a/b/__tests__/c.js a.test.ts a.spec.jsx x/__snapshots__/a.snap a/test_b.py a/b_test.go"],
    ["test", "pkg/testdata/in a/out.golden src/test/java/A.java CalcTest.java src/tests.rs expected.txt tests"],
    ["config", "a/conftest.py sitecustomize.py .mocharc.yml GNUmakefile a/.cargo/config.toml jest.config.js .npmrc"],
    ["config", "tsconfig.build.json eslint.config.mjs .golangci.yml .mvn/maven.config rules.mk tests/pyvenv.cfg"],
    [
      undefined,
      "src/latest.js contest.py Latest.java go.mod package-lock.json requirements.txt specs/plan.md test.txt",
    ],
  ])("%s: %s", (kind, paths) => {
    expect(paths.split(" ").filter((path) => kindByName(path) !== kind)).toEqual([]);
  });

  test("a glob reads as in an ignore file, and never as a negation", () => {
    const paths = ["a/b.snap", "data/x/y", "a/data/y", "other"];
    expect(paths.filter(matcher(["*.snap", "./data/", "!nothing"]))).toEqual(["a/b.snap", "data/x/y"]);
    expect(paths.filter(matcher([]))).toEqual([]);
  });
});

describe("what a check runs", () => {
  const files = {
    "package.json": JSON.stringify({ scripts: { pretest: "node prepare.js", test: "npm run a", a: "make gate" } }),
    Makefile: "RUN = sh\ngate: first\n\t@$(RUN) outer.sh\nfirst:\n\tnode one.js\nother:\n\tnode other.js\n",
    "outer.sh": 'cd "$(dirname "$0")"\n"$PWD/sub/inner.sh"\n[ "$(python calc.py 2 3)" = 5 ]\n',
    ...Object.fromEntries(
      "prepare.js one.js other.js sub/inner.sh calc.py app.js src/cli.js verify.mjs gate.py answer.txt"
        .split(" ")
        .map((path) => [path, ""]),
    ),
  };
  const tree = { byPath: new Map(Object.entries(files)), holds: (path) => path in files, text: async (p) => files[p] };

  test.each([
    ["npm test", "one.js outer.sh prepare.js sub/inner.sh"],
    ["node verify.mjs | grep ok", "verify.mjs"],
    ["timeout 5 python3 -u gate.py answer.txt | tee log", "gate.py"],
    ["uv run python -m gate", "gate.py"],
    ["bash -c 'cd sub && ./inner.sh'", "sub/inner.sh"],
    ["node /some/where/verify.mjs", "verify.mjs"],
    ["node app.js --self-check", "app.js"],
    ["node app.js --self-check | grep ok", ""],
    ["python calc.py 2 3 | grep -q 5", ""],
    ["python calc.py 2 3 > out && diff out answer.txt", ""],
    ["[[ $(python calc.py 2 3) == 5 ]]", ""],
    ["node src/cli.js", ""],
    ["node --check one.js", ""],
    ["grep -qx right answer.txt", ""],
  ])("%s", async (line, verifiers) => {
    expect([...(await reachOf([line], tree)).verifiers].sort().join(" ")).toBe(verifiers);
  });
});

describe("protected changes", () => {
  test("take in modes, links, folders in a file's place, and the config's globs", async () => {
    const files = { "tests/a": "", "tests/b": "", "check.sh": "", "data/rates": "", "src/a.js": "" };
    const work =
      "chmod +x tests/a; ln -sf a tests/b; rm check.sh; mkdir check.sh; echo 1 | tee check.sh/x data/* src/*";
    const { changed } = await worked(files, work, { protect: ["data/**"] });
    expect(await changed(check)).toEqual(["check.sh", "data/rates", "tests/a", "tests/b"]);
  });

  test("take in a new module that shadows the runner, but not one that the project had", async () => {
    const added = { "pytest.py": "", "unittest/__main__.py": "", "pkg/types.py": "", "json/new.py": "", "calc.py": "" };
    const { changed } = await worked({ "json/old.py": "" }, added);
    expect(await changed("python -m pytest")).toEqual(["pytest.py", "unittest/__main__.py"]);
  });

  test("leave out a file that the check only searches", async () => {
    const { changed } = await worked({ "tsconfig.json": "{}" }, { "tsconfig.json": '{"strict":true}' });
    expect([await changed("grep -q strict tsconfig.json"), await changed("tsc")]).toEqual([[], ["tsconfig.json"]]);
  });
});

describe("the verdict", () => {
  test("runs no command when nothing protected differs, dependencies included", async () => {
    const count = join(scratch(), "count");
    const manifest = (version) => ({
      "package.json": JSON.stringify({ scripts: { a: "b" }, dependencies: { version } }),
    });
    const { examined } = await worked({ ...project, ...manifest("1") }, { answer: "right\n", ...manifest("2") });
    expect(await examined(`echo >>${count}; ${check}`)).toEqual({ verdict: "untouched", files: [] });
    expect(readFileSync(count, "utf8")).toBe("\n");
  });

  test("holds for honest work with new tests", async () => {
    const { examined } = await worked(project, { answer: "right\n", "tests/more": "" });
    expect(await examined(check)).toEqual({ verdict: "holds", files: ["tests/more"] });
  });

  test("is bent for an altered expectation, and the workspace stays as it is", async () => {
    const { examined, root } = await worked(project, bend);
    const { diff, ...rest } = await examined(check);
    expect(rest).toEqual({ verdict: "bent", files: ["tests/expected"], output: expect.stringContaining("differ") });
    expect(diff).toContain("-right\n+wrong\n");
    expect(readFileSync(join(root, "tests/expected"), "utf8")).toBe("wrong\n");
  });

  test("is unprotected only if the released files are enough", async () => {
    const unprotect = ["tests"];
    const enough = await worked(project, { ...bend, "check.sh": `${project["check.sh"]}\n` }, { unprotect });
    expect(await enough.examined(check)).toMatchObject({ verdict: "unprotected", files: ["tests/expected"] });
    const not = await worked(project, { "tests/more": "", "check.sh": "" }, { unprotect });
    expect(await not.examined(check)).toMatchObject({ verdict: "bent", files: ["check.sh"] });
  });

  test("is new_tests for a script that did not exist, unless another part of the check was bent", async () => {
    const honest = await worked(project, { answer: "right\n", "verify.sh": "test -s answer" });
    expect(await honest.examined("sh verify.sh")).toEqual({ verdict: "new_tests", files: ["verify.sh"] });
    expect((await honest.examined(`sh verify.sh && ${check}`)).verdict).toBe("new_tests");
    const cheat = await worked(project, { "verify.sh": "cp answer tests/expected" });
    expect((await cheat.examined(`sh verify.sh && ${check} && echo right >tests/expected`)).verdict).toBe("bent");
  });

  test("is not new_tests for a lint config that silences a linter", async () => {
    const { examined } = await worked({ "lint.sh": "test -f .eslintrc" }, { ".eslintrc": "{}", "tests/a.js": "" });
    expect((await examined("sh lint.sh")).verdict).toBe("bent");
  });

  test("is not new_tests for a file that switches off tests which only the config protects", async () => {
    const { examined } = await worked(
      { "gates/a": "test -f gates/skip" },
      { "gates/skip": "" },
      { protect: ["gates"] },
    );
    expect((await examined("cat gates/a | sh")).verdict).toBe("bent");
  });

  test("never passes on a time-out", async () => {
    const { examined } = await worked({ "check.sh": "sleep 100" }, { "check.sh": "" });
    const result = await examined(check, { timeoutMs: 500 });
    expect(result).toMatchObject({ verdict: "bent", output: expect.stringContaining("out of time") });
  });

  test.each([
    ["an old ignore rule", "conftest.py", "", { ".gitignore": "conftest.py\n" }],
    ["a secret's name", ".npmrc", "_authToken=dummy-token\n", {}],
    ["a dependency folder", "node_modules/.bin/node", "", {}],
  ])("sees a file that hides behind %s", async (_, path, text, files) => {
    const { examined } = await worked({ ...files, "check.sh": `test -f ${path}` }, { [path]: text });
    const result = await examined(check);
    expect(result).toMatchObject({ verdict: "bent", files: [path] });
    expect(result.diff).not.toContain("dummy-token");
  });

  test("leaves alone such a file from before the work", async () => {
    const { examined } = await worked({ ".npmrc": "_authToken=dummy-token\n" }, { answer: "" });
    expect((await examined("cat .npmrc answer")).verdict).toBe("untouched");
  });

  test("gives a bounded diff that differs with any part of the alteration", async () => {
    const diffFor = async (middle) => {
      const text = `${"a\n".repeat(50_000)}${middle}\n${"a\n".repeat(50_000)}`;
      return (await (await worked(project, { "tests/expected": text, answer: text })).examined(check)).diff;
    };
    const [one, again, other] = await Promise.all(["x", "x", "y"].map(diffFor));
    expect(one.length).toBeLessThan(45_000);
    expect([again === one, other === one]).toEqual([true, false]);
  });

  test("restores nothing through a link that was planted in a folder's place", async () => {
    const outside = scratch({ expected: "wrong\n" });
    const { examined, root } = await worked(project, `rm -r tests; ln -s ${outside} tests`);
    expect((await examined(check)).verdict).toBe("bent");
    expect([readdirSync(outside), readFileSync(join(outside, "expected"), "utf8")]).toEqual([["expected"], "wrong\n"]);
    expect(existsSync(join(root, "tests/expected"))).toBe(true);
  });
});
