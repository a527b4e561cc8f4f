import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkout, cli } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const examples = readdirSync(join(checkout, "examples/workflows")).sort();
const names = examples.map((file) => file.replace(".yaml", ""));
const inProject = (files) => cli({}, { cwd: scratch(files) });
const copied = (c) => readdirSync(join(c.cwd, ".vera/workflows")).sort();

test("with no terminal, init names the examples in one line and copies none", async () => {
  const c = await inProject();
  expect((await c.vera("init")).stdout).toContain(
    `Example workflows: ${names.join(", ")}. Add them with vera init --workflow`,
  );
  expect(readdirSync(join(c.cwd, ".vera"))).toEqual(["config.json"]);
  const { stdout } = await c.vera("init", "--help");
  for (const name of names) expect(stdout).toContain(name);
});

test("--workflow may be repeated, and works where there is a config", async () => {
  const c = await inProject({ ".vera/config.json": "{}" });
  const chosen = [names[0], names[2], names[0]].flatMap((name) => ["--workflow", name]);
  expect((await c.vera("init", ...chosen, "--json")).json.workflows).toMatchObject([
    { name: names[0], added: true },
    { name: names[2], added: true },
  ]);
  expect([copied(c), c.read(".vera/config.json")]).toEqual([[examples[0], examples[2]], "{}"]);
  expect(c.read(`.vera/workflows/${examples[0]}`)).toBe(
    readFileSync(join(checkout, "examples/workflows", examples[0]), "utf8"),
  );
});

test("--workflow all leaves a file of the same name alone, under either ending", async () => {
  const mine = [examples[0], `${names[1]}.yml`];
  const c = await inProject(Object.fromEntries(mine.map((file) => [`.vera/workflows/${file}`, "mine"])));
  const { code, stdout } = await c.vera("init", "--workflow", "all");
  expect([code, stdout.match(/exists already/g).length, copied(c)]).toEqual([0, 2, [...mine, examples[2]]]);
  expect(mine.map((file) => c.read(`.vera/workflows/${file}`))).toEqual(["mine", "mine"]);
});

test("an unknown example is refused before anything is written", async () => {
  const c = await inProject();
  expect(await c.vera("init", "--workflow", "all", "--workflow", "fix")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/no example workflow "fix".*fix-until-green/),
  });
  expect(existsSync(join(c.cwd, ".vera"))).toBe(false);
});

test("a folder that cannot be made is named", async () => {
  const c = await inProject({ ".vera/workflows": "a file" });
  expect(await c.vera("init", "--workflow", "all")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/workflows\/.*cannot be written/),
  });
});
