import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { ChimeraRuntime, Runs } from "../../src/index.ts";
import { ScriptedModel } from "../../src/testing/index.ts";
import { scratch } from "./scratch.ts";

export const done = { type: "done" };
export const shell = (run, more = {}) => ({ type: "check", run, ...more });
export const ask = (prompt, more = {}) => ({ type: "agent", prompt, ...more });
export const cel = (expression) => `\${{ ${expression} }}`;

/** Files for workflows by name. Each is given as its steps, or as a whole with `steps` in it. */
export const workflowFiles = (workflows) =>
  Object.fromEntries(
    Object.entries(workflows).map(([name, given]) => [
      `.pi/chimeras/${name}.yaml`,
      typeof given === "string" ? given : stringify({ name, ...(given.steps ? given : { steps: given }) }),
    ]),
  );

/** A workspace with workflows, a home, and a model that is scripted by step id. `run` starts `main`. */
export function chimeras(workflows, script = () => "Done.", { files, ...options } = {}) {
  const cwd = scratch({ ...workflowFiles(workflows), ...files });
  const env = { PATH: process.env.PATH, HOME: scratch() };
  const model = new ScriptedModel(script);
  const events = [];
  const runtime = (more) =>
    new ChimeraRuntime({
      cwd,
      env,
      adapter: model,
      sandbox: "off",
      onEvent: (event) => events.push(event),
      ...options,
      ...more,
    });
  return {
    cwd,
    env,
    model,
    events,
    runtime,
    runs: new Runs({ cwd, env }),
    run: (inputs, more) => runtime().run("main", { inputs, ...more }),
    resume: ({ runId }, more) => runtime().resume(runId, more),
    read: (path) => (existsSync(join(cwd, path)) ? readFileSync(join(cwd, path), "utf8") : ""),
    /** The tries that have ended, as `path:status`. */
    ended: () =>
      events.flatMap(({ visit }) => (visit && visit.status !== "running" ? `${visit.path}:${visit.status}` : [])),
  };
}
