// Packs the package, installs it in a scratch folder, and tries its command, its SDK and the chimera tools there.
// The model's replies are scripted.
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startProvider } from "vera/testing";
import { userEnvironment } from "../src/workspace/environment.ts";
import { expectThat } from "./workflows/expectation.mjs";
import { checkout, execute, inScratch, runChecks } from "./workflows/scratch.mjs";

const shipped = [
  "DSL-manual.md",
  "SUPPORT-MATRIX.md",
  "docs/README.md",
  "evals/starter/cases.yaml",
  "examples/example-full-dsl-commented.yaml",
];

const files = {
  "package.json": '{ "private": true, "type": "module" }',
  "app.mjs": readFileSync(new URL("workflows/smoke-app.mjs", import.meta.url), "utf8"),
  ".pi/chimeras/greet.yaml": `
inputs: { who: { type: string } }
steps:
  write: { type: agent, prompt: "Greet \${{ inputs.who }}", next: shout }
  shout: { type: check, run: tr a-z A-Z, stdin: "\${{ steps.write.text }}", next: end }
  end: { type: done, output: "\${{ steps.shout.stdout }}" }`,
  ".pi/chimeras/slow.yaml": "steps: { wait: { type: check, run: sleep 60, next: end }, end: { type: done } }",
};

const provider = await startProvider({ script: () => "hello" });
const config = { model: "loopback/model", providers: { loopback: provider.config("openai-chat") } };

await inScratch({ files, config }, async (place) => {
  const installed = join(place.cwd, "node_modules/vera");
  const vera = (...args) => execute(join(place.cwd, "node_modules/.bin/vera"), args, place);
  const app = (part) => execute(process.execPath, ["app.mjs", part], place);

  // npm alone gets the person's environment, for its registry settings.
  async function npm(cwd, ...args) {
    const { code, stdout, stderr } = await execute("npm", args, { cwd, env: userEnvironment(process.env) });
    if (code !== 0) throw new Error(`npm ${args[0]} failed:\n${stderr}`);
    return stdout.trim();
  }
  const packed = await npm(checkout, "pack", "--loglevel=error", "--pack-destination", place.cwd);
  const tarball = packed.split("\n").at(-1);
  await npm(place.cwd, "install", "--prefer-offline", "--no-audit", "--no-fund", `./${tarball}`);

  const checks = {
    async "the manual, the schema, the examples and the pi extension are in the package"() {
      const { pi } = JSON.parse(readFileSync(join(installed, "package.json"), "utf8"));
      const missing = [...shipped, ...pi.extensions].filter((file) => !existsSync(join(installed, file)));
      expectThat({ missing, schema: await app("schema") }, { missing: [], schema: { json: "Vera workflow" } });
    },
    async "vera init adds the examples, and they are valid"() {
      const three = Array(3).fill({ added: true });
      expectThat(await vera("init", "--workflow", "all", "--json"), { code: 0, json: { workflows: three } });
      expectThat(await vera("workflow", "validate", "--json"), { code: 0, json: Array(5).fill({ valid: true }) });
      expectThat(await vera("workflow", "graph", join(installed, shipped.at(-1))), { code: 0, stdout: "/^flowchart/" });
    },
    async "the command runs a workflow"() {
      const run = await vera("workflow", "run", "greet", "--input", "who=you", "--json");
      expectThat(run, { code: 0, json: { status: "completed", output: "HELLO" } });
    },
    async "the SDK runs a workflow"() {
      expectThat(await app("sdk"), { stderr: "", json: { status: "completed", output: "HELLO" } });
    },
    async "an agent uses chimera, chimera_status and chimera_cancel"() {
      const results = [
        "/completed.*HELLO/",
        "/slow · running/",
        "/slow · running.*greet · completed/",
        "/is cancelled/",
      ];
      expectThat(await app("tools"), { stderr: "", json: results });
    },
  };
  await runChecks(Object.entries(checks));
}).finally(() => provider.close());
