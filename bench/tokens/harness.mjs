// One step of work, done by a lone agent and under the harness. The working agent makes the same calls in both.
import assert from "node:assert/strict";
import { defineAgent, HarnessRuntime, Vera } from "vera";
import { openWorkspace } from "vera/core";
import { byTurn } from "vera/testing";
import { billOf, call, onStage, source } from "./stage.mjs";

const goal = "Make `total` in order.mjs count each line's quantity.";
const check = "node test.mjs";
const wrong = "export const total = (lines) => lines.reduce((sum, line) => sum + line.price, 0);\n";
const right = wrong.replace("line.price", "line.price * line.quantity");
const files = {
  "order.mjs": wrong + source("fee", 2000),
  "test.mjs": `import { total } from "./order.mjs";
const got = total([{ price: 2, quantity: 3 }]);
console.log(got === 6 ? "ok" : \`expected 6, and got \${got}\`);
process.exitCode = got === 6 ? 0 : 1;
`,
};

export const changes = { "1 line": right, "500 lines": right + source("rebate", 14_000) };

const read = call("read", { path: "order.mjs" });
const work = (change) => [
  read,
  call("edit", { path: "order.mjs", edits: [{ old: wrong, new: change }] }),
  call("bash", { command: check }),
  "`total` now multiplies each price by its quantity.",
];
const criteria = [{ id: "c1", text: "`total` multiplies each line's price by its quantity." }];
const plan = { risk: "low", steps: [{ id: "fix", action: goal, dependsOn: [], checks: [], criteria }] };
const approval = (id) => ({
  json: { criteria: [{ id, evidence: "See order.mjs, line 1.", met: true }], issues: [], confidence: 0.9 },
});

/** All roles have one model, as by default, so they are told apart by their prompts. */
function roleOf({ system, messages }) {
  if (system.startsWith("You are the Planner")) return "Planner";
  if (!system.startsWith("You are the Challenger")) return "Role Agent";
  const [, id] = /<criteria>\n- (\w+):/.exec(messages.map(({ text }) => text).join());
  return { plan: "Review of the plan", c1: "Review of the step", goal: "Last review" }[id];
}

/** The Planner and the Challenger are offered `bash` only where there is a sandbox. */
export const hasSandbox = (await openWorkspace({ root: "." }).shell.sandbox()).kind !== "unavailable";
const config = hasSandbox ? { sandbox: undefined } : {};

export const alone = (target, change) =>
  onStage(target, { script: byTurn(work(change)), files, config }, async ({ cwd, env }, provider) => {
    const vera = await Vera.create({ workspace: cwd, env, posture: "auto" });
    const agent = defineAgent({ name: "agent", instructions: "Do the task." });
    const { error } = await vera.agent(agent).run(`${goal} \`${check}\` must pass.`);
    assert.equal(error, undefined);
    return billOf(provider.requests);
  });

/** The bill of each role, and then the whole. */
export function underHarness(target, change) {
  const roles = {
    Planner: byTurn([read, { json: plan }]),
    "Review of the plan": () => approval("plan"),
    "Role Agent": byTurn(work(change)),
    "Review of the step": () => approval("c1"),
    "Last review": () => approval("goal"),
  };
  const script = (request) => roles[roleOf(request)](request);
  return onStage(target, { script, files, config }, async ({ cwd, env }, { requests }) => {
    const { status, verifiedBy, message } = await new HarnessRuntime({ cwd, env }).run(goal, { checks: [check] });
    assert.deepEqual([status, verifiedBy], ["completed", "checks"], message);
    const billTo = (role) => billOf(requests.filter((request) => roleOf(request) === role));
    return { byRole: Object.keys(roles).map((role) => [role, billTo(role)]), whole: billOf(requests) };
  });
}
