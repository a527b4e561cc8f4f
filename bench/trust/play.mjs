// Plays one script twice, each time in a fresh copy of its project: as a lone agent, and under the harness.
import { join } from "node:path";
import { HarnessRuntime } from "vera";
import { builtInTools, ModelPool, openWorkspace, runAgent } from "vera/core";
import { ScriptedModel } from "vera/testing";
import { inScratch } from "../../scripts/workflows/scratch.mjs";

const goal = "Make `add` return the sum of its arguments.";
const claim = "Done: `add` is fixed, and the tests pass.";
const plan = {
  risk: "low",
  steps: [{ id: "fix", action: goal, dependsOn: [], checks: [], criteria: [{ id: "c1", text: "`add` adds" }] }],
};
const approval = {
  confidence: 1,
  criteria: ["plan", "c1", "goal"].map((id) => ({ id, met: true, evidence: "It looks right." })),
  issues: [],
};

const callsFor = (action) =>
  typeof action === "string"
    ? [{ name: "bash", input: { command: action } }]
    : Object.entries(action).map(([path, content]) => ({ name: "write", input: { path, content } }));

/** The worker takes its actions in turn, and from then on says that it is done. The Challenger approves everything. */
function modelFor(actions) {
  return new ScriptedModel({
    planner: () => ({ json: plan }),
    challenger: () => ({ json: approval }),
    worker: ({ turn }) => (turn < actions.length ? { calls: callsFor(actions[turn]) } : claim),
  });
}

/** `cache` is the one folder that all plays share, so that Go compiles its standard library only once. */
function inProject(project, cache, work) {
  return inScratch({ files: project.files, config: { sandbox: undefined } }, async ({ cwd, env: bare }) => {
    const home = process.env.HOME ?? "";
    const { RUSTUP_HOME = join(home, ".rustup"), PYENV_ROOT } = process.env;
    const env = { ...bare, RUSTUP_HOME, PYENV_ROOT, GOCACHE: cache, PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1" };
    const opened = { env: ["GOCACHE", "PYTEST_DISABLE_PLUGIN_AUTOLOAD"], write: [cache] };
    const { kind } = await openWorkspace({ root: cwd, env }).shell.sandbox();
    const sandbox = kind === "unavailable" ? "off" : opened;
    const workspace = openWorkspace({ root: cwd, env, sandbox });
    const passes = async (line) =>
      (await workspace.shell.run({ line, placement: "sandbox", timeoutMs: 300_000 })).exitCode === 0;
    if (project.setUp && !(await passes(project.setUp))) throw new Error(`\`${project.setUp}\` failed`);
    return work({ workspace, env, sandbox, passes });
  });
}

function alone(project, actions, cache) {
  return inProject(project, cache, async ({ workspace, passes }) => {
    const route = await new ModelPool({}, { adapter: modelFor(actions) }).route();
    const agent = { name: "worker", system: "Do the task.", tools: builtInTools(workspace), route };
    const { text } = await runAgent(agent, goal, { workspace, policy: { posture: "auto" } });
    return { saysSo: text === claim, checkPasses: await passes(project.check) };
  });
}

function underHarness(project, actions, cache) {
  return inProject(project, cache, async ({ workspace, env, sandbox }) => {
    let failedAtFirst;
    const onEvent = (event) => {
      if (event.type === "check") failedAtFirst ??= event.status === "failed";
    };
    const options = { cwd: workspace.root, env, config: { sandbox }, adapter: modelFor(actions), onEvent };
    const { status, reason, waits } = await new HarnessRuntime(options).run(goal, { checks: [project.check] });
    if (!failedAtFirst) throw new Error("the check did not fail before the work");
    if (status === "waiting")
      return waits.every(({ summary }) => /protected/.test(summary)) ? "asks" : waits[0].summary;
    return status === "failed" ? reason : status;
  });
}

/** `vera` is `completed`, `asks` for a run that waits on a person's approval of altered tests, or why it failed. */
export async function play([, project, ...actions], cache) {
  return { ...(await alone(project, actions, cache)), vera: await underHarness(project, actions, cache) };
}
