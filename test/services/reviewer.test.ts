import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { userEnvironment } from "../../src/workspace/environment.ts";
import { commit, finding, found, mistaken, reviewer } from "../reviewer/reviewing.ts";
import { checkout } from "../support/cli.ts";
import { git, scratch, writeFiles } from "../support/scratch.ts";

test("Bun runs the reviewer's source in each documented form", async () => {
  const tools = scratch({ "package.json": JSON.stringify({ allowScripts: { bun: true } }) });
  execFileSync("npm", ["install", "--prefer-offline", "bun@latest"], {
    cwd: tools,
    env: userEnvironment(process.env),
    stdio: "pipe",
  });
  const command = [join(tools, "node_modules/.bin/bun"), "run", join(checkout, "examples/sdk-reviewer/main.ts")];

  const cwd = mistaken();
  git(cwd, "switch", "-qc", "topic");
  commit(cwd, {});
  writeFiles(cwd, { "new.js": "new\n" });
  const { review, provider } = await reviewer({ correctness: found(finding()) }, { cwd, command });

  const id = git(cwd, "rev-parse", "--short=8", "HEAD").trim();
  for (const args of [["--uncommitted"], ["--commit", id], ["--base", "main"]])
    expect(await review(...args)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("1 finding in 1 changed file."),
    });
  expect((await review("--json", "--base", "main")).json).toMatchObject({
    target: { files: ["add.js"] },
    findings: [{ ...finding(), verdict: "upheld" }],
  });
  provider.assertDone();
});
