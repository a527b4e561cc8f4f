import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startProvider } from "../../src/testing/index.ts";
import { apiKey, builtCommand, checkout, launch } from "../support/cli.ts";
import { call, plan, step, verdict, write } from "../support/goal.ts";
import { scratch } from "../support/scratch.ts";

const examples = join(checkout, "examples/sdk");

/** Runs an example against the built package, with nothing but a key variable to go on. */
async function example(name, script, files) {
  const provider = await startProvider({ script, apiKey });
  onTestFinished(() => provider.close());
  const options = {
    cwd: scratch(files),
    env: { PATH: process.env.PATH, HOME: scratch(), ANTHROPIC_API_KEY: apiKey, ANTHROPIC_BASE_URL: provider.url },
  };
  const run = async (...args) => {
    const { code, stdout, stderr } = await launch([process.execPath, join(examples, name), ...args], options).done;
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    return stdout;
  };
  return { ...options, run, provider, vera: (...args) => launch([...builtCommand, ...args], options).done };
}

test("the guide's snippets are exactly the example files", () => {
  const snippets = [...readFileSync(join(checkout, "docs/sdk.md"), "utf8").matchAll(/^```ts\n([\s\S]*?)^```/gm)].map(
    ([, code]) => code,
  );
  expect(snippets.sort()).toEqual(
    readdirSync(examples)
      .map((name) => readFileSync(join(examples, name), "utf8"))
      .sort(),
  );
});

test("typed-review ends by itself, having printed and written nothing of Vera's", async () => {
  const e = await example("typed-review.ts", [
    call("grep", { pattern: "x" }),
    { json: { findings: [{ file: "a.js", summary: "Off by one" }] } },
  ]);
  expect([await e.run(), readdirSync(e.cwd), readdirSync(e.env.HOME)]).toEqual(["a.js: Off by one\n", [], []]);
});

test("own-tool streams an answer from the tool", async () => {
  const e = await example("own-tool.ts", [call("order_status", { id: 41 }), ({ lastText }) => `It has ${lastText}.`]);
  expect(await e.run()).toBe("It has shipped.");
});

test("hooks-and-session is stored, and shown", async () => {
  const e = await example("hooks-and-session.ts", ["By tags.", "See RELEASING.md.", "The same way."]);
  expect(await e.run()).toBe("The same way.\n");
  expect((await e.vera("show", "onboarding")).stdout).toMatch(
    /Added who asks[\s\S]*Sent back: Name the file[\s\S]*And hotfixes/,
  );
});

test("shared-material pays for the contract once", async () => {
  const e = await example("shared-material.ts", () => "None.", {
    "contract.txt": "A clause of the contract.\n".repeat(1000),
  });
  expect(
    (await e.run())
      .match(/\d+/g)
      .map((tokens) => tokens > 6000)
      .sort(),
  ).toEqual([false, true]);
});

test("release parks, and publishes once it is approved", async () => {
  const e = await example("release.ts", [{ json: { text: "Fixes dates." } }]);
  const [runId, status] = (await e.run()).trim().split(" ");
  expect([status, (await e.vera("approve", runId)).code]).toEqual(["waiting", 0]);
  expect([await e.run(runId), readFileSync(join(e.cwd, "CHANGELOG.md"), "utf8")]).toEqual([
    `${runId} completed\n`,
    "Fixes dates.\n",
  ]);
});

test("goal is proved by its check", async () => {
  const e = await example("goal.ts", [plan(step()), verdict(), write("", "dates.js"), "Fixed.", verdict(), verdict()], {
    "dates.test.js": 'require("./dates.js");',
  });
  expect(await e.run()).toBe("plan accept\nstep accept\ngoal accept\ncompleted checks\n");
});
