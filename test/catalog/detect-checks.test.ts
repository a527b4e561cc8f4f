import { expect, test } from "vitest";
import { detectChecks } from "../../src/catalog/detect-checks.ts";
import { scratch } from "../support/scratch.ts";

const script = (command, rest) => ({ "package.json": JSON.stringify({ scripts: { test: command }, ...rest }) });

test.each([
  [{}, []],
  [script("vitest"), ["npm test"]],
  [script("echo start && node --test"), ["npm test"]],
  [{ ...script("vitest"), "pnpm-lock.yaml": "" }, ["pnpm test"]],
  [{ ...script("vitest"), "yarn.lock": "" }, ["yarn test"]],
  [{ ...script("vitest"), "bun.lock": "" }, ["bun run test"]],
  [script("vitest", { packageManager: "pnpm@9.0.0" }), ["pnpm test"]],
  [{ "package.json": '\uFEFF{ "scripts": { "test": "jest" } }' }, ["npm test"]],
  [script('echo "Error: no test specified" && exit 1'), []],
  [script("exit 0"), []],
  [{ "package.json": "{", "yarn.lock": "" }, []],
  [{ "package.json": "null" }, []],
  [{ "Cargo.toml": "", ...script("jest") }, ["npm test", "cargo test"]],
  [{ "go.mod": "", Makefile: "test:\n\tgo test" }, ["go test ./..."]],
  [{ "pom.xml": "" }, ["mvn test"]],
  [{ "pom.xml": "", mvnw: "" }, ["./mvnw test"]],
  [{ "build.gradle.kts": "", gradlew: "" }, ["./gradlew test"]],
  [{ "tests/test_a.py": "" }, ["python3 -m pytest"]],
  [{ "pytest.ini": "", ".venv/pyvenv.cfg": "" }, [".venv/bin/python -m pytest"]],
  [{ "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }, ["uv run pytest"]],
  [{ "pyproject.toml": "[project]" }, []],
  [{ Makefile: "all:\r\ncheck test: all\r\n\t./run\r\n" }, ["make test"]],
  [{ Makefile: ".PHONY: test\ntest := 1\n# test:\nunit-test:\n\techo test: x\n" }, []],
])("%j gives %j", async (files, checks) => {
  expect(await detectChecks(scratch(files))).toEqual(checks);
});
