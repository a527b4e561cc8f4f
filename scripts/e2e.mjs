// Runs the workflows of fixtures/e2e through the built command, with read-only agents: on DeepSeek if DEEPSEEK_API_KEY is
// set, and otherwise on the strict loopback provider, which speaks DeepSeek's dialect. Only the address differs.
import { randomBytes } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { startProvider } from "vera/testing";
import { expectThat } from "./workflows/expectation.mjs";
import { builtCommand, checkout, execute, inScratch, runChecks, writeFiles } from "./workflows/scratch.mjs";

const model = "deepseek/deepseek-v4-pro";

// No prompt holds these, so a right answer can only come from reading the file.
const serials = Object.fromEntries(["axle", "bolt", "cog"].map((part) => [part, `s${randomBytes(6).toString("hex")}`]));
const files = Object.fromEntries(
  Object.entries(serials).map(([part, serial]) => [`parts/${part}.txt`, `part ${part}\nserial ${serial}\n`]),
);

/** Stands in for the model: it makes the call that the prompt asks for, and reports the result. */
function script({ turn, messages, lastText }) {
  const prompt = messages.map(({ text }) => text).join("\n");
  const [file] = /parts\/\w+\.txt/.exec(prompt);
  const delegates = prompt.includes("Run the workflow");
  const reasoning = "This reply is scripted.";
  if (turn > 0)
    return {
      reasoning,
      ...(delegates ? { text: lastText } : { json: { serial: /serial (\w+)/.exec(lastText)?.[1] } }),
    };
  const call = delegates
    ? { name: "chimera", input: { name: "note", inputs: { file } } }
    : { name: "read", input: { path: file } };
  return { reasoning, calls: [call] };
}

const liveKey = process.env.DEEPSEEK_API_KEY;
const apiKey = liveKey || `sk-loopback-${randomBytes(8).toString("hex")}`;
const loopback = liveKey
  ? undefined
  : await startProvider({ script, apiKey, dialect: "deepseek", knownModelsOnly: true });
const providers = loopback && { deepseek: { baseUrl: loopback.config("openai-chat").baseUrl } };
const proxies = Object.entries(process.env).filter(([name]) => liveKey && /^(https?|no)_proxy$/i.test(name));

console.log(
  loopback
    ? "Running on the loopback provider, since DEEPSEEK_API_KEY is not set. Its replies are scripted: no model takes part.\n"
    : `Running on DeepSeek (${model}), since DEEPSEEK_API_KEY is set. Its calls are billed to that key.\n`,
);

/** Each scenario has a project of its own, and must leave its files as they were. */
const scenario = (play) => () =>
  inScratch({ files, config: { model, providers, budget: { tokens: 500_000, minutes: 10 } } }, async (place) => {
    const env = { ...place.env, ...Object.fromEntries(proxies), DEEPSEEK_API_KEY: apiKey };
    const shell = (line) => execute("sh", ["-c", line], place);
    cpSync(join(checkout, "fixtures/e2e"), place.cwd, { recursive: true });
    expectThat(await shell("git init -q && git add -A && git commit -qm Start"), { code: 0 });
    await play((...args) => execute(process.execPath, [builtCommand, ...args, "--json"], { ...place, env }), place);
    expectThat(await shell("git status --porcelain"), { code: 0, stdout: "" });
  });

const lookUp = ["workflow", "run", "look-up", "--input", "file=parts/bolt.txt"];
const completed = (output) => ({ code: 0, json: { status: "completed", message: null, output } });

const scenarios = {
  async "an agent reads a file, and a check confirms its answer"(vera) {
    expectThat(await vera(...lookUp), completed(serials.bolt));
  },
  async "each calls a workflow for every file, and an approval parks the run"(vera) {
    const run = await vera("workflow", "run", "stock-take");
    expectThat(run, { code: 3, json: { waits: [{ summary: "Sign for 3 parts?" }] } });
    expectThat(await vera("approve", run.json.runId), completed(Object.values(serials)));
  },
  async "a failed run is resumed with no further model call"(vera, { cwd }) {
    const run = await vera("workflow", "run", "gated");
    expectThat(run, { code: 1, json: { message: "/^gate:/" } });
    writeFiles(cwd, { "../open": "" });
    expectThat(await vera("resume", run.json.runId), {
      code: 0,
      json: { output: serials.axle, usage: run.json.usage },
    });
  },
  async "a run pauses at its limits, until a resume raises them"(vera) {
    const paused = { code: 3, json: { status: "paused", reason: "budget" } };
    const run = await vera("workflow", "run", "thrifty");
    expectThat(run, paused);
    expectThat(await vera("resume", run.json.runId), paused);
    expectThat(await vera("resume", run.json.runId, "--budget-tokens", "500000"), completed(serials.axle));
  },
  async "a background run is followed from another process"(vera) {
    const run = await vera(...lookUp, "--background");
    expectThat(run, { code: 0 });
    expectThat(await vera("show", run.json.runId, "--follow"), completed(serials.bolt));
  },
  async "an agent starts a workflow with the chimera tool"(vera) {
    const asked = await vera(
      "ask",
      "Run the workflow note on parts/cog.txt, and tell me its output.",
      "--agent",
      "dispatcher",
    );
    expectThat(asked, { code: 0, stdout: `/${serials.cog}/` });
    expectThat(await vera("runs"), { json: [{ title: "note", status: "completed" }] });
  },
};

const checks = Object.entries(scenarios).map(([name, play]) => [name, scenario(play)]);
if (loopback) checks.push(["the provider rejected no request", () => loopback.assertDone()]);
await runChecks(checks).finally(() => loopback?.close());
