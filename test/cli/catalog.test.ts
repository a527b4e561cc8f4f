import { join } from "node:path";
import { expect, test } from "vitest";
import { markdown } from "../catalog/definitions.ts";
import { cli } from "../support/cli.ts";
import { scratch } from "../support/scratch.ts";

const project = () =>
  scratch({
    ".vera/agents/reviewer.md": markdown(
      "description: Finds \u001b[2Jdefects\ntools: Read, WebFetch\nposture: readonly",
    ),
    ".vera/agents/broken.md": markdown("description: Helps\nposture: safe"),
    ".vera/skills/style.md": markdown("description: House style\ntriggers: [domain: code]"),
  });

test("agents lists what loads, and names each problem's file and line", async () => {
  const { vera, cwd } = await cli({}, { cwd: project() });
  const [plain, asJson] = await Promise.all([vera("agents"), vera("agents", "--json")]);
  expect(plain.stdout).toBe("reviewer  project  tools: read; posture: readonly\n  Finds \\u001b[2Jdefects\n");
  expect(asJson.json).toEqual([
    {
      name: "reviewer",
      description: "Finds \u001b[2Jdefects",
      instructions: "Do the work.",
      tools: ["read"],
      posture: "readonly",
      file: join(cwd, ".vera/agents/reviewer.md"),
      scope: "project",
    },
  ]);
  for (const { code, stderr } of [plain, asJson]) {
    expect(code).toBe(0);
    expect(stderr).toMatch(/✗ .*broken\.md:3: "posture" must be.*\n! .*reviewer\.md:3: .*WebFetch\n$/);
  }
});

test("skills lists triggers, and says where to add the first skill", async () => {
  const { vera } = await cli({}, { cwd: project() });
  const empty = ["--dir", scratch({ ".git/HEAD": "" })];
  const [plain, asJson, none, noneAsJson] = await Promise.all(
    [[], ["--json"], empty, [...empty, "--json"]].map((args) => vera("skills", ...args)),
  );
  expect(plain).toMatchObject({
    code: 0,
    stdout: "style  project  triggers: domain code\n  House style\n",
    stderr: "",
  });
  expect(asJson.json).toMatchObject([{ name: "style", body: "Do the work.", triggers: [{ domains: ["code"] }] }]);
  expect(none).toMatchObject({ stdout: "", stderr: expect.stringContaining(".vera/skills/<name>.md") });
  expect(noneAsJson.json).toEqual([]);
});
