import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { byTurn } from "../../src/testing/index.ts";
import { userEnvironment } from "../../src/workspace/environment.ts";
import { checkout, cli, everythingServer, launch } from "../support/cli.ts";
import { bash, call, plan, step, verdict } from "../support/goal.ts";
import { lacks } from "../support/needs.ts";
import { git, repository, scratch, writeFiles } from "../support/scratch.ts";

/** Vera as users get it: installed away from the checkout, on each runtime that it supports. */

const userEnv = userEnvironment(process.env);
const runtimes = {};
let root = "";

const withRuntime = (name) => [dirname(runtimes[name]), userEnv.PATH].join(delimiter);
const npm = (cwd, args) => execFileSync("npm", args, { cwd, env: userEnv, encoding: "utf8", stdio: "pipe" });

function install(name, specs) {
  writeFiles(root, {
    [`${name}/package.json`]: JSON.stringify({ type: "module", allowScripts: { bun: true } }),
  });
  npm(join(root, name), ["install", "--prefer-offline", ...specs]);
  return join(root, name, "node_modules/.bin");
}

const failingProject = () =>
  repository({
    "package.json": '{ "type": "module", "scripts": { "test": "node --test" } }',
    "add.js": "export const add = (a, b) => a - b;\n",
    "add.test.js": 'import assert from "node:assert";\nimport { add } from "./add.js";\nassert.equal(add(2, 3), 5);\n',
  });
const thinking = (reply) => ({ reasoning: "Let me see.", ...reply });
const repair = {
  planner: byTurn([thinking(call("grep", { pattern: "add" })), thinking(plan(step()))]),
  worker: byTurn([
    thinking(call("edit", { path: "add.js", edits: [{ old: "a - b", new: "a + b" }] })),
    thinking(bash("npm test")),
    "Fixed the sign.",
  ]),
  challenger: byTurn([thinking(bash("echo spoiled > add.js")), thinking(verdict())]),
};

describe.skipIf(lacks("bwrap"))("the package", () => {
  beforeAll(() => {
    root = realpathSync(mkdtempSync(join(tmpdir(), "vera-package-")));
    Object.assign(runtimes, { Node: process.execPath, Bun: join(install("runtimes", ["bun@latest"]), "bun") });

    const source = join(root, "source");
    const listed = git(checkout, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
    for (const file of listed.filter((file) => file && existsSync(join(checkout, file))))
      cpSync(join(checkout, file), join(source, file));
    for (const args of [
      ["init", "-q"],
      ["add", "-A"],
      ["commit", "-qm", "Source"],
    ])
      git(source, ...args);
    install("git", [`git+file://${source}`]);
    const tarball = npm(checkout, ["pack", "-s", "--pack-destination", root]).trim();
    install("tarball", [join(root, tarball)]);
  });
  afterAll(() => rmSync(root, { recursive: true, force: true }));

  const forms = [
    ["tarball", "Node"],
    ["tarball", "Bun"],
    ["git", "Node"],
  ];
  describe.each(forms)("from a %s, on %s", (form, runtime) => {
    const bin = (name) => [...(runtime === "Bun" ? [runtimes.Bun] : []), join(root, form, "node_modules/.bin", name)];

    test("is the runtime that it claims to be, and completes the demo", async () => {
      const options = { cwd: scratch(), env: { PATH: withRuntime(runtime), HOME: scratch(), TMPDIR: scratch() } };
      expect((await launch([...bin("openvera"), "doctor"], options).done).stdout).toContain(runtime);
      expect((await launch([...bin("vera"), "demo", "--json"], options).done).json).toMatchObject({
        status: "completed",
        verifiedBy: "checks",
      });
    });

    test("comes without a cluster's packages, and says which to install", async () => {
      const options = { cwd: scratch(), env: { PATH: withRuntime(runtime), HOME: scratch() } };
      const [runs, worker] = await Promise.all(
        [["runs", "--remote"], ["worker"]].map((args) => launch([...bin("vera"), ...args], options).done),
      );
      expect([runs.code, worker.code]).toEqual([2, 2]);
      expect(runs.stderr).toContain("npm install pg @temporalio/client @temporalio/envconfig\n");
      expect(worker.stderr).toContain("@temporalio/worker @temporalio/workflow @temporalio/activity\n");
    });

    test("runs an embedded agent with an MCP server, and has the reviewer", async () => {
      const c = await cli(
        { worker: byTurn([call("mcp__all__echo", { message: "ping" }), ({ lastText }) => lastText]) },
        {
          path: withRuntime(runtime),
          cwd: repository({}),
          config: { mcpServers: { all: { command: process.execPath, args: [everythingServer], access: "read" } } },
        },
      );
      const program = `import { Vera } from "vera";
        console.log((await (await Vera.create()).agent({ name: "a", instructions: "i" }).run("Go.")).reply);`;
      writeFiles(join(root, form), { "embedded.mjs": program });
      const run = (command) => launch(command, { cwd: c.cwd, env: c.env }).done;
      expect(await run([runtimes[runtime], join(root, form, "embedded.mjs")])).toMatchObject({
        code: 0,
        stdout: "Echo: ping\n",
        stderr: "",
      });
      expect((await run([...bin("vera-review"), "--uncommitted"])).code).toBe(0);
    });

    test.each(["anthropic", "openai-responses", "openai-chat"])(
      "repairs a failing repository over %s, in the sandbox",
      async (api) => {
        const c = await cli(repair, {
          api,
          cwd: failingProject(),
          command: bin("vera"),
          path: withRuntime(runtime),
          config: { sandbox: {} },
        });
        const { json, stderr } = await c.vera("run", "Fix add()", "--check", "npm test", "--json");
        expect(json).toMatchObject({ status: "completed", verifiedBy: "checks" });
        expect([stderr.includes("sandbox bubblewrap"), c.provider.rejections]).toEqual([true, []]);
        expect([c.read("add.js"), git(c.cwd, "status", "--porcelain")]).toEqual([
          "export const add = (a, b) => a + b;\n",
          " M add.js\n",
        ]);
      },
    );
  });

  test("has types that a strict project compiles against", () => {
    writeFiles(join(root, "tarball"), {
      "use.ts": `${readFileSync(join(checkout, "examples/quick-start.mjs"), "utf8")}
        import { defineAgent, defineTool, defineWorkflow, Vera } from "vera";
        import * as z from "zod";
        const vera = await Vera.create({ tools: [defineTool({ name: "t", description: "d", access: "read", input: z.object({ id: z.number() }), run: ({ id }) => id.toFixed() })] });
        const agent = vera.agent(defineAgent({ name: "a", instructions: "i" }));
        const result = await agent.run("p", { output: z.object({ lines: z.array(z.number()) }), prepareTurn: () => ({ power: "mutate", tools: ["read"] }) });
        if (result.outcome !== "completed" || result.output === undefined) throw new Error(result.error?.message);
        result.output.lines[0]?.toFixed();
        // @ts-expect-error: the output is typed from its schema
        result.output.lines[0]?.toUpperCase();
        const flow = defineWorkflow({ name: "w", run: (flow, input: { n: number }) => flow.step("s", () => input.n) });
        (await vera.workflow(flow).run({ n: 1 })).output?.toFixed();
        // @ts-expect-error: a date comes back as its JSON
        defineWorkflow({ name: "d", run: async (flow) => (await flow.step("s", () => new Date())).getTime() });
        // @ts-expect-error: the input is typed too
        await vera.workflow(flow).run({ n: "1" });
        import { runAgent } from "vera/core";
        import { ScriptedModel } from "vera/testing";
        // @ts-expect-error: there is no such status
        (await runtime.resume("id")).status === "finished";
        export const used = [runAgent, new HarnessRuntime({ adapter: new ScriptedModel([]) })];`,
    });
    const flags = [
      "--noEmit",
      "--strict",
      "--module",
      "nodenext",
      "--types",
      "node",
      "--typeRoots",
      join(checkout, "node_modules/@types"),
    ];
    expect(
      execFileSync(join(checkout, "node_modules/.bin/tsc"), [...flags, "use.ts"], {
        cwd: join(root, "tarball"),
        encoding: "utf8",
      }),
    ).toBe("");
  });

  test("starts from a fresh clone with npm start alone, where the person is, and with none of Vera's own tools", async () => {
    git(root, "clone", "-q", "source", "clone");
    const c = await cli({ worker: () => "Nothing to do." }, { path: withRuntime("Node") });
    const args = [
      "--prefix",
      join(root, "clone"),
      "-s",
      "start",
      "--",
      "run",
      "Look",
      "--check",
      `[[ $PATH != *${join(root, "clone")}* ]]`,
      "--json",
    ];
    const env = { ...userEnv, PATH: c.env.PATH, MOCK_KEY: c.env.MOCK_KEY, VERA_HOME: join(c.env.HOME, ".vera") };
    expect((await launch(["npm", ...args], { cwd: c.cwd, env }).done).json.status).toBe("completed");
    expect(existsSync(join(c.cwd, ".chimera"))).toBe(true);
  });
});
