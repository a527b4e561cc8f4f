// One run of each kind. `park` takes it part of the way, and `finish` takes up what an earlier version has stored.
// Stored runs depend on the script and the workflow below, so add to these and change nothing in them.
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { defineAgent, defineWorkflow, Vera } from "../../dist/index.js";
import { byTurn, startProvider } from "../../dist/testing.js";
import { builtCommand, execute } from "../workflows/scratch.mjs";

const goal = "Make answer.txt right";
const check = "test -s answer.txt";
const call = (name, input) => ({ reasoning: "One thing at a time.", calls: [{ name, input }] });
const write = (content) => call("write", { path: "answer.txt", content });

/** The agent's first answer is refused, which leaves a lesson. Unless it `hasQuota`, the run pauses as it mends that. */
function scriptOf(hasQuota) {
  const criteria = [{ id: "c1", text: "It is right" }];
  const steps = [{ id: "fix", action: `${goal}.`, dependsOn: [], checks: [], criteria }];
  return {
    planner: () => ({ json: { assumptions: [], risk: "low", steps } }),
    challenger({ messages: [{ text }] }) {
      const met = !/^\+nearly$/m.test(text);
      const listed = [.../<criteria>\n(.*?)<\/criteria>/s.exec(text)[1].matchAll(/^- (\S+):/gm)];
      const evidence = met ? "I read it." : "The file says nearly.";
      return { json: { confidence: 0.9, criteria: listed.map(([, id]) => ({ id, met, evidence })), issues: [] } };
    },
    worker: byTurn([
      call("bash", { command: "echo agent >> effects.log" }),
      write("nearly\n"),
      "That is a start.",
      hasQuota ? write("right\n") : { fault: "quota" },
      "It is right now.",
    ]),
  };
}

/** Gives `work` the place's `vera` command and `sdk`, on a provider that serves only the calls made from now on. */
export async function withProvider({ cwd, env: bare }, { hasQuota }, work) {
  const provider = await startProvider({ script: scriptOf(hasQuota) });
  const key = "sk-loopback-0123456789";
  const env = {
    ...bare,
    ANTHROPIC_BASE_URL: provider.url,
    ANTHROPIC_API_KEY: key,
    OPENAI_BASE_URL: `${provider.url}/v1`,
    OPENAI_API_KEY: key,
  };
  async function vera(...args) {
    const { json, stderr } = await execute(process.execPath, [builtCommand, ...args, "--json"], { cwd, env });
    if (!json) throw new Error(`vera ${args.join(" ")}: ${stderr}`);
    return json;
  }
  const sdk = () => Vera.create({ workspace: cwd, env, posture: "auto", host: "the stored application" });
  try {
    const result = await work({ vera, sdk, provider });
    provider.assertDone();
    return result;
  } finally {
    await provider.close();
  }
}

const configOf = (provider) => ({
  model: `${provider}/worker`,
  roles: { planner: `${provider}/planner`, challenger: `${provider}/challenger` },
});

const hand = defineAgent({ name: "hand", instructions: "Do as you are asked." });
const effect = (flow, name) =>
  flow.step(name, ({ workspace }) => appendFileSync(join(workspace, "effects.log"), `${name}\n`));
const release = defineWorkflow({
  name: "release",
  async run(flow) {
    await effect(flow, "before");
    // Too long for a line of the journal.
    const long = await flow.step("long", () => "long ".repeat(7000));
    const [said] = await Promise.all([flow.agent("fix", hand, goal), flow.check("tests", "true")]);
    await flow.approval("ship", "Ship it?");
    await effect(flow, "after");
    return `${said} ${long.length}`;
  },
});

const workflowFile = `name: release
steps:
  before: { type: check, run: echo before >> effects.log, next: fix }
  fix: { type: agent, prompt: ${goal}, next: first }
  first: { type: approval, message: Go on?, next: second }
  second: { type: approval, message: Ship it?, next: after }
  after: { type: check, run: echo after >> effects.log, protect: true, next: end }
  end: { type: done, output: "\${{ steps.fix.text }}" }
`;

export const scenarios = {
  goal: {
    config: configOf("anthropic"),
    park: ({ vera }) => vera("run", goal, "--check", check),
    finish: ({ vera }, runId) => vera("resume", runId),
  },
  flow: {
    config: configOf("openai"),
    files: {
      ".flow/flow.md": `---\nname: answer\nworkspace: ..\n---\n\n# Goal\n\n${goal}\n\n## 1. Fix -> flows/fix/\n- Participants: writer\n`,
      ".flow/flows/fix/README.md": `Correct it.\n\n## Exit Criteria\n\n- It is right\n\n## Checks\n\n- \`${check}\`\n`,
      ".flow/agents/writer/main.md": "---\nname: Writer\n---\n\nYou write.\n",
    },
    park: ({ vera }) => vera("flow", "run"),
    finish: ({ vera }, runId) => vera("resume", runId),
  },
  yaml: {
    config: configOf("openai"),
    files: { "release.yaml": workflowFile },
    park: async ({ vera }) => vera("approve", (await vera("workflow", "run", "release.yaml")).runId),
    finish: ({ vera }, runId) => vera("approve", runId),
  },
  typescript: {
    config: configOf("anthropic"),
    park: async ({ sdk }) => (await sdk()).workflow(release).run({}),
    finish: async ({ sdk }, runId) => (await sdk()).workflow(release).resume(runId, { onApproval: () => true }),
  },
  session: {
    config: configOf("anthropic"),
    park: async ({ sdk }) => (await sdk()).agent(hand).run(goal, { session: "kept" }),
    finish: async ({ sdk }) => (await sdk()).agent(hand).run("Go on.", { session: "kept" }),
  },
};
