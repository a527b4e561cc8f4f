import { evaluate } from "../../src/index.ts";
import { ScriptedModel } from "../../src/testing/index.ts";
import { scratch } from "./scratch.ts";

export const says = (more = {}) => ({ id: "one", input: "Say hi", eval: "contains", expected_output: "hi", ...more });
export const checked = (check, more = {}) => ({ id: "one", input: "Do it", eval: "check", check, ...more });

/** An eval in a scratch workspace and home, on a scripted model. `trials` are those of the first subject. */
export async function evaluated(
  cases,
  { script = [], files, cwd = scratch(files), home = scratch(), ...options } = {},
) {
  const model = new ScriptedModel(script);
  const env = { PATH: process.env.PATH, HOME: home };
  const report = await evaluate(cases, { cwd, env, adapter: model, sandbox: "off", ...options });
  const { trials } = report.subjects[0];
  return { report, trials, statuses: trials.map(({ status }) => status), requests: model.requests, cwd, home };
}
