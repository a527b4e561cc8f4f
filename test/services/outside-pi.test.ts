import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { cli } from "../support/cli.ts";
import { write } from "../support/goal.ts";
import { piCommand, piProvider } from "../support/pi.ts";
import { writeFiles } from "../support/scratch.ts";

test("real pi is the Role Agent: its false done is sent back, and its own key pays for its calls", async () => {
  const lazy = byTurn(["Done!"]);
  const diligent = byTurn([write("right\n"), "Now it is right."]);
  const script = { pi: (request) => (request.messages[0].text.includes("not accepted") ? diligent : lazy)(request) };
  const roles = {
    planner: "mock/planner",
    challenger: "mock/challenger",
    worker: { command: [...piCommand, "-p", "--no-session"] },
  };
  const c = await cli(script, { config: { roles }, path: `${dirname(process.execPath)}:${process.env.PATH}` });
  c.env.PI_OFFLINE = "1";
  writeFiles(c.env.HOME, {
    ".pi/agent/settings.json": JSON.stringify({ defaultProvider: "mock", defaultModel: "pi" }),
    ".pi/agent/models.json": JSON.stringify({
      providers: { mock: piProvider(c.provider, "openai-chat", ["pi"], "$MOCK_KEY") },
    }),
  });

  const { json, stderr } = await c.run("--json");
  expect([json, c.read()]).toMatchObject([
    { status: "completed", verifiedBy: "checks", output: "Now it is right." },
    "right\n",
  ]);
  expect(stderr).toMatch(/its own permissions and billing.*“Done!”.*Sent back/s);
  expect(c.provider.requests.map(({ model }) => model).filter((model) => model === "pi" || model === "worker")).toEqual(
    ["pi", "pi", "pi"],
  );
  expect(readFileSync(join(c.cwd, ".chimera/runs", json.runId, "report.md"), "utf8")).toContain("outside agent");
  expect((await c.run("--posture", "readonly")).code).toBe(2);
});
