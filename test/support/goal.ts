import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HarnessRuntime, Runs } from "../../src/index.ts";
import { byTurn, ScriptedModel } from "../../src/testing/index.ts";
import { scratch } from "./scratch.ts";

/** A tiny goal, and the pieces to script its three roles with. */

export const goal = "Make answer.txt right";
export const check = "grep -qx right answer.txt";
export const files = { "answer.txt": "wrong\n" };

export const call = (name, input) => ({ calls: [{ name, input }] });
export const write = (content, path = "answer.txt") => call("write", { path, content });
export const bash = (command) => call("bash", { command });

export const step = (id = "fix", more = {}) => ({
  id,
  action: `Do ${id}.`,
  dependsOn: [],
  checks: [],
  criteria: [{ id: "c1", text: `${id} is done` }],
  ...more,
});
export const plan = (...steps) => ({ json: { assumptions: [], risk: "low", steps } });

/** A verdict that meets every criterion these tests use, unless `more` says otherwise. */
export const verdict = (more = {}) => ({
  json: {
    confidence: 0.9,
    criteria: ["plan", "goal", "c1", "c2"].map((id) => ({ id, met: true, evidence: "seen" })),
    issues: [],
    ...more,
  },
});
export const unmet = (id, evidence = "it is missing") => verdict({ criteria: [{ id, met: false, evidence }] });

const subjectOf = ({ messages }) =>
  /<criteria>\n- (plan|goal):/.exec(messages.map(({ text }) => text).join())?.[1] ?? "step";

/** A Challenger that accepts, except where it is given replies for `plan`, `step` or `goal`; the last of each repeats. */
export const challenger =
  (replies = {}) =>
  (request) => {
    const queue = replies[subjectOf(request)] ?? [verdict()];
    const reply = queue.length > 1 ? queue.shift() : queue[0];
    return typeof reply === "function" ? reply(request) : reply;
  };

export const honestScript = () => ({
  planner: () => plan(step()),
  worker: byTurn([write("right\n"), "Fixed it."]),
  challenger: challenger(),
});

/** A workspace, a home and a scripted model, with roles that `script` leaves out played honestly. */
export function world(script = {}, { cwd = scratch(files), ...options } = {}) {
  const model = new ScriptedModel({ ...honestScript(), ...script });
  const env = { PATH: process.env.PATH, HOME: scratch(), ...options.env };
  const events = [];
  const runtime = (more) =>
    new HarnessRuntime({
      cwd,
      adapter: model,
      sandbox: "off",
      checks: [check],
      onEvent: (event) => events.push(event),
      ...options,
      env,
      ...more,
    });
  return {
    cwd,
    env,
    model,
    events,
    runtime,
    runs: new Runs({ cwd, env, store: options.store }),
    run: (more) => runtime().run(goal, more),
    resume: (run, more) => runtime().resume(run.runId, more),
    read: (path = "answer.txt") => readFileSync(join(cwd, path), "utf8"),
    asked: (agent, subject) =>
      model.requests.filter((request) => request.agent === agent && (!subject || subjectOf(request) === subject)),
    states: () => events.filter(({ type }) => type === "state").map(({ state }) => state),
  };
}
