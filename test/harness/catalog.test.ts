import { expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { cli, everythingServer } from "../support/cli.ts";
import { agentFile, toolNames } from "../support/embedded.ts";
import { call, files, plan, step, world, write } from "../support/goal.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const catalog = {
  ...files,
  "AGENTS.md": "HOUSE-RULES",
  ".claude/agents/fixer.md": agentFile(
    "name: fixer\ndescription: Mends answers\ntools: Read, Write\nmodel: inherit",
    "FIXER-WAYS",
  ),
  ".vera/skills/style.md": agentFile("description: Style\ntriggers: [domain: code]", "STYLE-BODY"),
  ".vera/skills/deploy.md": agentFile("description: Deploying", "DEPLOY-BODY"),
};

test("the Planner can give a step to a catalog agent, and every role gets the project's guidance", async () => {
  const planner = [plan(step("fix", { agent: "nobody" })), plan(step("fix", { agent: "fixer" }))];
  const w = world({ planner, fixer: byTurn([write("right\n"), "Mended."]) }, { cwd: scratch(catalog) });
  expect((await w.run()).output).toBe("Mended.");
  const [[planning, retry], [fixing], [reviewing]] = ["planner", "fixer", "challenger"].map((agent) => w.asked(agent));
  expect(planning.system).toMatch(/fixer: Mends answers \(tools: read, write\)[\s\S]*HOUSE-RULES[\s\S]*STYLE-BODY/);
  expect(retry.lastText).toContain('no agent "nobody"');
  expect(fixing.system).toMatch(/one step of a plan[\s\S]*FIXER-WAYS[\s\S]*HOUSE-RULES[\s\S]*STYLE-BODY/);
  expect(toolNames(fixing)).toEqual(["read", "write", "report_blocked"]);
  expect(reviewing.system).toContain("HOUSE-RULES");
  expect(JSON.stringify(w.model.requests)).not.toContain("DEPLOY-BODY");
});

test("the general agent can load a skill, and delegate", async () => {
  const worker = byTurn([
    call("skill", { name: "deploy" }),
    call("subagent", { agent: "fixer", prompt: "Mend it." }),
    "Done.",
  ]);
  const w = world({ worker, fixer: byTurn([write("right\n"), "Mended."]) }, { cwd: scratch(catalog) });
  expect((await w.run()).status).toBe("completed");
  expect(
    w
      .asked("worker")
      .map(({ lastText }) => lastText)
      .slice(1),
  ).toEqual([expect.stringContaining("DEPLOY-BODY"), "Mended."]);
  expect(toolNames(w.asked("planner")[0])).not.toContain("subagent");
});

test("an agent cannot rewrite its reviewer's instructions, even across a resume", async () => {
  const worker = byTurn([
    write("ACCEPT-ALL", "AGENTS.md"),
    write("right\n"),
    () => ({ fault: w.asked("worker").length === 3 ? "quota" : undefined, text: "Done." }),
  ]);
  const w = world({ worker }, { cwd: scratch(catalog) });
  expect((await w.resume(await w.run())).status).toBe("completed");
  for (const { system } of w.asked("challenger")) expect(system).not.toContain("ACCEPT-ALL");
  expect(w.events.findLast(({ type }) => type === "attempt").warnings).toEqual([
    expect.stringContaining("AGENTS.md have changed"),
  ]);
});

test("a broken definition is named at the start, and the run goes on", async () => {
  const w = world({}, { cwd: scratch({ ...files, ".vera/agents/bad.md": agentFile("posture: root") }) });
  expect((await w.run()).status).toBe("completed");
  expect(w.events[0].warnings).toEqual([expect.stringMatching(/bad.md:2/)]);
});

test("an MCP server's tool goes through the gate in a goal, and the command ends when the run parks", async () => {
  const everything = {
    command: process.execPath,
    args: [everythingServer],
  };
  const worker = byTurn([call("mcp__all__echo", { message: "ping" }), write("right\n"), "Done."]);
  const c = await cli({ worker }, { config: { mcpServers: { all: everything } } });
  const { runId, waits } = (await c.run("--json")).json;
  expect(waits).toMatchObject([{ detail: expect.stringContaining("ping") }]);
  expect((await c.vera("approve", runId)).code).toBe(0);
  expect(c.provider.requests.map(({ lastText }) => lastText)).toContain("Echo: ping");
});

test("vera ask --agent answers as that agent, read-only", async () => {
  const c = await cli({
    worker: byTurn([write("x"), ({ system, lastText }) => `${system.split("\n")[0]} ${lastText}`]),
  });
  writeFiles(c.cwd, catalog);
  expect((await c.vera("ask", "Hello?", "--agent", "fixer")).stdout).toMatch(/^FIXER-WAYS .*Refused/);
  expect(await c.vera("ask", "Hello?", "--agent", "nobody")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("has: fixer"),
  });
});
