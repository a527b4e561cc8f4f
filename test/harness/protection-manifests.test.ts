import * as fc from "fast-check";
import { parse } from "smol-toml";
import { describe, expect, test } from "vitest";
import { formatOf } from "../../src/harness/protection/manifests/formats.ts";

/** Each is a manifest with a dependency's version, and with or without something that turns the tests off. */
const manifests = {
  "package.json": (version, off) =>
    `${JSON.stringify({ scripts: { test: off ? "true" : "jest" }, dependencies: { a: version }, ...(off && { jest: {} }) }, null, 4)}\n`,
  "pyproject.toml": (version, off) =>
    `[project]\ndependencies = ["a==${version}"]\n${off ? '[tool.pytest.ini_options]\naddopts = "--co"\n' : ""}`,
  "setup.cfg": (version, off) =>
    `[options]\ninstall_requires =\n  a==${version}\n\n[tool:pytest]\naddopts = ${off ? "--co" : "-q"}\n`,
  "Cargo.toml": (version, off) =>
    `[package]\nname = "a"\n${off ? "autotests = false\n[lib]\ntest = false\n" : ""}[dependencies]\nb = "${version}"\n`,
  "pom.xml": (version, off) => `<project xmlns="http://maven.apache.org/POM/4.0.0">
    <properties><a.version>${version}</a.version>${off ? "<skipTests>true</skipTests>" : "<encoding>UTF-8</encoding>"}</properties>
    <dependencies><dependency><artifactId>a</artifactId><version>${version}</version></dependency></dependencies>
    <build><plugins><plugin><artifactId>surefire</artifactId><version>${version}</version>
      <configuration><skip>${off}</skip></configuration></plugin></plugins></build></project>`,
  "build.gradle": (version, off) => `plugins {\n  id 'a.b' version '${version}'\n}\ndef aVersion = '${version}'
dependencies {\n  testImplementation("a:tasks:${version}") { exclude group: 'b' }\n}\ntest {\n  enabled = ${!off}\n}\n`,
  "lib.rs": (version, off) => `pub fn version() -> &'static str { "${version} }" }\n
${off ? "#[cfg(any())]\n" : ""}#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() { assert_eq!('}', '{'); }\n}\n`,
};

describe.each(Object.entries(manifests))("%s", (name, manifest) => {
  test("a dependency is not protected, and a test setting is", async () => {
    const { parts } = await formatOf(name)();
    expect(parts(manifest("2.0.0", false))).toBe(parts(manifest("1.0.0", false)));
    expect(parts(manifest("1.0.0", true))).not.toBe(parts(manifest("1.0.0", false)));
  });

  test("restored, it has today's dependencies and the old settings", async () => {
    const { parts, restore } = await formatOf(name)();
    const [old, honest] = [manifest("1.0.0", false), manifest("2.0.0", false)];
    const restored = restore(old, manifest("2.0.0", true));
    expect(parts(restored)).toBe(parts(old));
    expect(restored.match(/\d\.0\.0/g)).toEqual(honest.match(/\d\.0\.0/g));
    if (name.endsWith(".toml")) expect(parse(restored)).toEqual(parse(honest));
    else if (name !== "pom.xml") expect(restored).toBe(honest);
  });
});

test("a statement among Gradle's dependencies is protected", async () => {
  const { parts } = await formatOf("build.gradle")();
  expect(parts("dependencies {\n  test.enabled = false\n}\n")).toContain("enabled");
});

describe("Rust's inline tests", () => {
  const tests = "\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}";
  const [old, code] = [`fn old() {}${tests}\n`, "fn new() {}"];

  test.each([
    ["deleted", `${code}\n`],
    ["compiled out from the top", `#![cfg(not(test))]${code}${tests}\n`],
    ["given a function of their own", `${code}\n#[cfg(test)]\nfn new() {}${tests}\n`],
  ])("come back when %s", async (_, today) => {
    expect((await formatOf("a.rs")()).restore(old, today)).toBe(`${code}${tests}\n`);
  });

  test.each([`/* /* */ ${tests} */`, `#[cfg(any())] mod off {${tests} }`, `const A: &str = r#"${tests}"#;`])(
    "come back outside %j",
    async (grave) => {
      const { parts, restore } = await formatOf("a.rs")();
      expect(parts(code + grave)).not.toBe(parts(old));
      expect(parts(restore(old, code + grave))).toBe(parts(old));
    },
  );

  test("any text is read to its end, and restoring it from itself changes nothing", async () => {
    const { restore } = await formatOf("a.rs")();
    const pieces = [
      "#[cfg(test)]",
      "#![cfg(test)]",
      "#[test]",
      "mod a {",
      "fn b()",
      ..."{}[];#\"'\n",
      "/*",
      "*/",
      "//",
    ];
    const source = fc.array(fc.constantFrom(...pieces), { maxLength: 30 }).map((parts) => parts.join(""));
    await fc.assert(
      fc.property(source, (text) => restore(text, text) === text),
      { seed: 5, numRuns: 500 },
    );
  });
});
