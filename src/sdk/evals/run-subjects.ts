import type { Limits } from "../../agent/budget.ts";
import { amountOf } from "../../agent/spend.ts";
import { messageOf, UsageError } from "../../base/errors.ts";
import { type Case, promptOf } from "../../evals/case.ts";
import type { EvalTask, Subject, SubjectResult } from "../../evals/subject.ts";
import type { Definition } from "../../workflow/definition.ts";
import { resolveInputs } from "../../workflow/inputs.ts";
import { compiledOf, findWorkflow } from "../../workflow/library.ts";
import { modelsOf } from "../chimeras/host.ts";
import { surroundingsOf } from "../chimeras/library.ts";
import { startChimera } from "../chimeras/runner.ts";
import { modelOf } from "../goal-cast.ts";
import { startGoal } from "../goal-runner.ts";
import { routeFor } from "../model-choice.ts";
import { choicesIn } from "../resumption.ts";
import { storeIn } from "../run-folders.ts";
import type { RunSummary } from "../run-summary.ts";
import type { Lab } from "./lab.ts";
import { providerFailure, witness } from "./witness.ts";

/** The subjects that are stored runs. Each is started just as its own command would start it. */

export async function harnessSubject(lab: Lab, cases: readonly Case[]): Promise<Subject["run"]> {
  const { setup } = lab.origin;
  const roles = (["planner", "worker", "challenger"] as const).filter(
    (role) => typeof setup.config.roles[role] !== "object",
  );
  for (const role of roles) await routeFor(setup, { model: modelOf(setup, role) });
  const outside = !roles.includes("worker");
  if (outside) {
    setup.warnings.push(
      "The harness's Role Agent is an outside program. Its tokens are not counted, no budget but the minutes binds it, " +
        "and no sandbox keeps it from hidden checks or originals.",
    );
  }
  const optionsFor = optionsOf(lab, cases);

  return async (task) => {
    const { prompt, workspace, signal } = task;
    const run = await startGoal(optionsFor(task), prompt, { signal, sponsor: lab.sponsor() });
    return resultOf(lab, workspace, outside ? { ...run, usage: { ...run.usage, usd: null } } : run, {});
  };
}

/** The config's checks are for the user's own project, and would mean nothing in another workspace. */
function optionsOf({ origin: { setup }, optionsIn }: Lab, cases: readonly Case[]) {
  const inProject = new Set(cases.filter(({ workspace = setup.dir }) => workspace === setup.dir).map(({ id }) => id));
  return ({ id, checks, workspace }: EvalTask) =>
    optionsIn(workspace, checks.length === 0 && inProject.has(id) ? setup.config.checks : checks);
}

/** A mistake in the workflow, or in any case's inputs, comes out here. */
export async function workflowSubject(lab: Lab, cases: readonly Case[], name: string): Promise<Subject["run"]> {
  const { origin } = lab;
  const surroundings = await surroundingsOf(origin);
  const entry = await findWorkflow(name, surroundings);
  const definitions = compiledOf(entry);
  const [definition] = definitions;
  const remembered = choicesIn(origin.setup.options);
  const cast = { casting: origin, definitions, agents: [...surroundings.agents], denied: [], remembered };
  await modelsOf(cast, origin.setup.config.budget);

  const mistakes = cases.flatMap((one) => {
    try {
      resolveInputs(definition, inputsFor(definition, { ...one, prompt: promptOf(one) }));
      return [];
    } catch (error) {
      return `${one.source}: ${messageOf(error)}`;
    }
  });
  if (mistakes.length > 0) throw new UsageError("bad_cases", mistakes.slice(0, 100).join("\n"));

  const optionsFor = optionsOf(lab, cases);
  return async (task) => {
    const options = { ...optionsFor(task), tools: origin.ownTools };
    const request = { inputs: inputsFor(definition, task), signal: task.signal, sponsor: lab.sponsor() };
    return resultOf(lab, task.workspace, await startChimera(options, entry.file, request), definition.limits);
  };
}

/** The prompt fills the input that is named for it, or else the only required text that the case leaves open. */
function inputsFor({ inputs: declared }: Definition, { inputs, prompt }: Pick<EvalTask, "inputs" | "prompt">) {
  const open = Object.entries(declared).filter(
    ([name, { type = "string" }]) => type === "string" && !Object.hasOwn(inputs, name),
  );
  const named = open.find(([name]) => ["input", "task", "prompt", "goal"].includes(name));
  const required = open.filter(([, schema]) => !("default" in schema));
  const [name] = named ?? (required.length === 1 ? required[0] : undefined) ?? [];
  return name === undefined ? inputs : { ...inputs, [name]: prompt };
}

async function resultOf(lab: Lab, copy: string, run: RunSummary<unknown>, own: Partial<Limits>) {
  const { status, reason, message, output, waits, usage } = run;
  const records = await storeIn(copy, lab.optionsIn(copy).env).read(run.runId);
  const end = (ending: SubjectResult["ending"], output: string) => ({ ending, output, usage, ...witness(records) });
  const why = message ?? waits.map(({ summary }) => summary).join(" ");

  const failure = providerFailure(records);
  if (failure !== undefined) return end("error", failure);
  if (status === "completed")
    return end("done", typeof output === "string" ? output : output === null ? "" : JSON.stringify(output));
  if (status === "waiting") return end("parked", why);
  if (reason === "budget") return end(metOwnLimit(lab, run, own) ? "parked" : "out_of_budget", why);
  // A run that fails without its program saying so was stopped from outside, as by its provider.
  const gaveUp = status === "failed" && records.findLast((record) => record.type === "stop")?.returned;
  return end(gaveUp ? "not_done" : "error", why);
}

/** Whether a workflow's own limit had less room left than the eval's budget, and so is what paused it. */
function metOwnLimit({ budget }: Lab, { waits, usage, runningMs }: RunSummary<unknown>, own: Partial<Limits>): boolean {
  const unit = waits.find(({ limit }) => limit)?.limit as keyof Limits | undefined;
  const limit = unit && own[unit];
  if (!unit || limit === undefined) return false;
  if (unit === "minutes") return runningMs >= Math.floor(limit * 60_000);
  return limit - amountOf({ usage, usd: usage.usd })[unit] < budget.limits[unit] - budget.spend.charged[unit];
}
