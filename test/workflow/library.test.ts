// biome-ignore-all lint/suspicious/noTemplateCurlyInString: workflow templates
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { loadConfig } from "../../src/catalog/config.ts";
import {
  compiledOf,
  describeMistake,
  findWorkflow,
  hasWorkflowFiles,
  listWorkflows,
} from "../../src/workflow/library.ts";
import { scratch } from "../support/scratch.ts";
import { known, sample } from "./compile-support.ts";

const plain = "steps: { z: { type: done } }\n";
const calling = (name, inputs = "{}", output = "x") =>
  `steps:\n  a: { type: workflow, workflow: ${name}, inputs: ${inputs}, next: z }\n  z: { type: done, output: "${output}" }\n`;

function place(files, dir = "repo") {
  const root = scratch({ "repo/.git/HEAD": "", ...files });
  return { ...known, root, dir: join(root, dir), env: { HOME: join(root, "home") } };
}

const project = (files) =>
  place(Object.fromEntries(Object.entries(files).map(([name, text]) => [`repo/.vera/workflows/${name}`, text])));
const said = async (name, where) => (await findWorkflow(name, where)).mistakes.map(describeMistake);
const refusal = (name, where) => findWorkflow(name, where, { forModel: true }).catch((error) => error);

test("the nearest folder of each kind comes first, and then the user's", async () => {
  const folders = ["repo/a/.pi/chimeras", "repo/.vera/workflows", "home/.pi/agent/chimeras", "home/.vera/workflows"];
  const files = folders.flatMap((folder, at) =>
    folders.slice(0, at + 1).map((_, n) => [`${folder}/w${n}.yaml`, plain]),
  );
  const where = place({ ...Object.fromEntries(files), "repo/.pi/chimeras/far.yaml": plain }, "repo/a/b");
  const entries = await listWorkflows(where);
  expect(entries.map(({ file }) => file)).toEqual(folders.map((folder, n) => join(where.root, folder, `w${n}.yaml`)));
  expect(entries.map(({ scope }) => scope)).toEqual(["project", "project", "home", "home"]);
  expect((await findWorkflow("w0", { ...where, project: false })).scope).toBe("home");
  expect(hasWorkflowFiles(where)).toBe(true);
});

test("with no files there is nothing", async () => {
  const where = project({ "README.md": "" });
  expect(hasWorkflowFiles(where)).toBe(false);
  expect(await listWorkflows(where)).toEqual([]);
  await expect(findWorkflow("a", where)).rejects.toMatchObject({ code: "unknown_workflow" });
  await expect(findWorkflow("a.yaml", where)).rejects.toThrow("There is no file");
});

test("a broken file shadows its namesake, and hides no other", async () => {
  const where = place({
    "repo/.vera/workflows/x.yaml": "name: a\nsteps: [",
    "repo/.vera/workflows/b.yaml": plain,
    "home/.vera/workflows/a.yaml": plain,
  });
  const [a, b] = await listWorkflows(where);
  expect(a).toMatchObject({ name: "a", scope: "project", visible: false });
  expect(() => compiledOf(a)).toThrow(/x\.yaml:2:\d+: This is not valid YAML/);
  expect(compiledOf(b)).toHaveLength(1);
});

test("a copy does not displace the file that is called after the workflow", async () => {
  const where = project({ "a copy.yaml": `name: a\n${plain}`, "a.yaml": plain });
  expect((await findWorkflow("a", where)).file).toMatch(/\/a\.yaml$/);
});

test.each([
  `visable: false\n${plain}`,
  `visible: false\nsteps: 1`,
  `visable: "no"\n${plain}`,
  `visibel: false\n${plain}`,
  "[",
])("%j does not exist for a model", async (text) => {
  const where = project({ "secret.yaml": text, "open.yaml": calling("secrt") });
  const missing = await refusal("secret", project({ "open.yaml": plain }));
  expect(missing.code).toBe("unknown_workflow");
  expect(await refusal("secret", where)).toEqual(missing);
  expect((await refusal("secrets", where)).message).not.toContain('"secret"');
  expect((await refusal(".vera/workflows/secret.yaml", where)).code).toBe("unknown_workflow");
  expect((await said("open", where)).join()).not.toContain("secret");
  expect((await findWorkflow("secret", where)).visible).toBe(false);
});

test("a file given by path calls its siblings and the library, hidden ones too", async () => {
  const where = place({
    "flows/a.yml": calling("b"),
    "flows/b.yaml": calling("c"),
    "home/.vera/workflows/c.yaml": `visable: false\n${plain}`,
  });
  const entry = await findWorkflow("flows/a.yml", where, { base: where.root });
  expect(entry.scope).toBe("file");
  expect(compiledOf(entry).map(({ name }) => name)).toEqual(["a", "b", "c"]);
});

test("circles are named, and a caller has its callee's mistakes", async () => {
  const entries = await listWorkflows(
    project({ "a.yaml": calling("b"), "b.yaml": calling("c"), "c.yaml": calling("b") }),
  );
  for (const { mistakes } of entries)
    expect(mistakes.map(describeMistake)).toEqual([expect.stringMatching(/c\.yaml:2:34: .*b → c → b/)]);
});

test("calls nest 8 deep, in whatever order they are compiled", async () => {
  const chain = Array.from({ length: 10 }, (_, n) => [`w${n}.yaml`, calling(`w${n + 1}`)]);
  const where = project({ ...Object.fromEntries(chain), "w10.yaml": plain, "z.yaml": calling("w2") });
  const broken = (await listWorkflows(where)).filter(({ compiled }) => !compiled);
  expect(broken.map(({ name }) => name)).toEqual(["w0", "w1", "z"]);
  expect(await said("w1", where)).toEqual([expect.stringContaining("limit of 8")]);
});

test.each([
  ["{ count: '${{ 1 + 1 }}' }", "${{ steps.a.output.twice + 1 }}", undefined],
  ["{}", "x", 'needs the input "count"'],
  ["{ cuont: 1 }", "x", 'Did you mean "count"?'],
  ["{ count: 0 }", "x", "does not fit"],
  ["{ count: '${{ run.id }}' }", "x", "it takes a whole number, and this is text"],
  ["{ count: 1 }", "${{ steps.a.output.twise }}", 'Did you mean "twice"?'],
])("a call with %s that reads %s", async (inputs, output, words) => {
  const callee = `inputs: { count: { type: integer, minimum: 1 } }
steps: { z: { type: done, output: { twice: "\${{ inputs.count * 2 }}" } } }`;
  const where = project({ "a.yaml": calling("b", inputs, output), "b.yaml": callee });
  expect(await said("a", where)).toEqual(words ? [expect.stringContaining(words)] : []);
});

test.each([
  ["a.yaml", `\ufeff${sample}`],
  ["a.yaml", sample.replaceAll("\n", "\r\n")],
  ["a.yaml", `# top\n---\n${sample.replaceAll("\n", " # note\n\n")}...\n`],
  ["a.yaml", `%YAML 1.1\n---\n${sample}---\n`],
  [
    "a.yaml",
    `x-a: &a { type: check, run: other, timeout: 10m }\n${sample.replace("type: check\n    run: npm test\n    timeout: 10m", "run: npm test\n    <<: *a")}`,
  ],
  ["a.yaml", `$schema: x\n${sample.replace("next: test", "next: &t test").replace("  test:", "  *t :")}`],
  ["a.yml", sample],
])("form %# gives the clean file's result", async (file, text) => {
  const meaning = async (where) =>
    JSON.stringify(compiledOf(await findWorkflow("fix-until-green", where)), (key, value) =>
      ["file", "source", "line"].includes(key) ? undefined : value,
    );
  expect(await meaning(project({ [file]: text }))).toBe(await meaning(project({ "a.yaml": sample })));
});

test.each([
  ["limit of 4 MB", `${plain}#${"x".repeat(4 * 1024 * 1024)}`],
  ["UTF-8", Buffer.from(`\ufeff${plain}`, "utf16le")],
])("a file is refused with: %s", async (words, text) => {
  expect(await said("a", project({ "a.yaml": text }))).toEqual([expect.stringMatching(`a.yaml:1:1: .*${words}`)]);
});

test("a project's link does not lead out of it", async () => {
  const where = place({ "repo/.vera/workflows/b.yaml": plain, "outside.yaml": plain });
  symlinkSync(join(where.root, "outside.yaml"), join(where.dir, ".vera/workflows/a.yaml"));
  expect(await said("a", where)).toEqual([expect.stringContaining("leads outside")]);
});

test.each([
  [{}, 2, 2],
  [{}, 5, undefined],
  [{ background: { concurrency: 8 } }, 5, 5],
  [{ background: { concurrency: 2 } }, 3, 2],
])("over %j, an untrusted project's background concurrency of %i gives %s", async (own, concurrency, result) => {
  const where = place({
    "home/.vera/config.json": JSON.stringify(own),
    "repo/.vera/config.json": JSON.stringify({ background: { concurrency } }),
  });
  expect((await loadConfig(where)).config.background?.concurrency).toBe(result);
});
