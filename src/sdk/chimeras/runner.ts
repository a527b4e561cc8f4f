import { defaultLimits, type Limits, type Sponsor } from "../../agent/budget.ts";
import { defined } from "../../base/defined.ts";
import { UsageError } from "../../base/errors.ts";
import type { AgentDefinition } from "../../catalog/agent-definition.ts";
import type { ProtectionRules } from "../../harness/protection/types.ts";
import { Journal } from "../../journal/journal.ts";
import type { JournalRecord } from "../../journal/records.ts";
import { Artifacts } from "../../workflow/artifacts.ts";
import { type Compiled, tasksIn } from "../../workflow/definition.ts";
import { resolveInputs } from "../../workflow/inputs.ts";
import { interpret } from "../../workflow/interpreter.ts";
import { compiledOf, findWorkflow } from "../../workflow/library.ts";
import { askerOf } from "../approvals.ts";
import { Casting } from "../casting.ts";
import { driftSince, snapshotsOf } from "../drift.ts";
import { attemptRun, standsAsItIs } from "../durable-attempt.ts";
import { shielded } from "../events.ts";
import { type Anchored, requireGlobs } from "../goal-options.ts";
import { keylessJson } from "../keyless.ts";
import { chosen, configuredPermissions, type Permissions } from "../permissions.ts";
import { type Pinned, type Resumption, recall } from "../pinned.ts";
import { choicesIn, type Settings, setUpAgain } from "../resumption.ts";
import { postSign, storeIn, storeOf } from "../run-folders.ts";
import { applicationHost } from "../run-origin.ts";
import type { RunSummary } from "../run-summary.ts";
import type { RunView } from "../run-view.ts";
import { Runs } from "../runs.ts";
import { type Place, setUp } from "../setup.ts";
import { type Cast, hasChecks, hostOf, modelsOf } from "./host.ts";
import { hasTool, surroundingsOf } from "./library.ts";
import type { ChimeraOptions, ChimeraResumeOptions, ChimeraRunOptions } from "./options.ts";

/** Starts and resumes YAML workflows. */

type Options = Anchored<ChimeraOptions>;

export interface PinnedChimera extends Pinned {
  definitions: Compiled;
  inputs: Record<string, unknown>;
  agents: AgentDefinition[];
  configured: Permissions;
  protection: ProtectionRules;
  /** Present if a model started the run: the tools that it was denied. */
  denied?: readonly string[] | undefined;
  parentRunId?: string | undefined;
}

/** The model that starts or resumes a run, and the bounds that it passes on. */
export interface Patron {
  permissions?: Permissions | undefined;
  sponsor?: Sponsor | undefined;
  depth?: number | undefined;
  /** The goal or workflow that the model works for. While that is unfinished, the run goes on only as part of it. */
  parentRunId?: string | undefined;
  denied?: readonly string[] | undefined;
}

export interface Errand {
  runId?: string | undefined;
  patron?: Patron | undefined;
  /** A budget to share, for a run that no model started. */
  sponsor?: Sponsor | undefined;
  onView?: ((view: RunView) => void) | undefined;
}

/** What a new run pins. It takes no model and no key. */
export async function pinChimera(
  options: Options,
  workflow: string,
  request: ChimeraRunOptions & Errand,
  place?: Place,
) {
  const { patron, unprotect = [] } = request;
  requireGlobs(unprotect);
  const settings = { ...options, budget: { ...options.budget, ...defined(request.budget) } };
  const setup = await setUp(settings);
  const configured = configuredPermissions(setup, "auto");
  const permissions = patron?.permissions ?? chosen(configured, options);
  const casting = new Casting(setup, permissions, options.tools, place);
  const surroundings = await surroundingsOf(casting);
  const definitions = compiledOf(await findWorkflow(workflow, surroundings, { base: options.cwd, forModel: !!patron }));
  const inputs = resolveInputs(definitions[0], request.inputs ?? {});
  keylessJson(casting.workspace, [definitions, inputs], "bad_input", "The workflow or an input");

  const remembered = choicesIn({ ...settings, posture: undefined });
  const [agents, denied] = [[...surroundings.agents], patron && (patron.denied ?? [])];
  const input: PinnedChimera = {
    ...remembered,
    definitions,
    inputs,
    agents,
    permissions,
    configured,
    protection: { protect: setup.config.protect, unprotect },
    denied,
    parentRunId: patron?.parentRunId,
  };
  return { input, cast: { casting, definitions, agents, denied: denied ?? [], remembered } };
}

export async function startChimera(
  options: Options,
  workflow: string,
  request: ChimeraRunOptions & Errand,
): Promise<RunSummary<unknown>> {
  const { input, cast } = await pinChimera(options, workflow, request);
  const ready = await getReady(cast, {});
  const { host = applicationHost(), clock } = options;
  const start = { runId: request.runId, kind: "workflow", title: input.definitions[0].name, host, input };
  const journal = await Journal.create(storeOf(options), start, clock);
  return journal.closingAfter(() => attempt(options, journal, ready, undefined, request));
}

export async function resumeChimera(
  options: Options,
  runId: string,
  request: ChimeraResumeOptions & Errand,
): Promise<RunSummary<unknown>> {
  const journal = await Journal.open(storeOf(options), runId, options.clock);
  return journal.closingAfter(async () => {
    const { past, history } = journal;
    const { patron } = request;
    const { definitions, parentRunId } = (history.start.input ?? {}) as PinnedChimera;
    if (!definitions || (patron && !definitions[0].visible))
      throw new UsageError(
        "other_run",
        `Run ${runId} is no run of a YAML workflow${patron ? " that you may use" : ""}.`,
      );
    const over = standsAsItIs(journal);
    if (over) return over;
    if (parentRunId !== patron?.parentRunId && (await new Runs(options).isUnfinished(parentRunId)))
      throw new UsageError(
        "other_run",
        `Run ${runId} is part of run ${parentRunId}, and spends its budget. Resume that one.`,
      );

    // Only a budget that is given for this resume raises the workflow's own limits.
    const settings = await setUpAgain(past, { ...options, budget: request.budget }, patron);
    return continueChimera(options, journal, settings, request);
  });
}

export async function continueChimera(
  options: Options,
  journal: Journal,
  { setup, permissions, choices, current }: Settings,
  request: ChimeraResumeOptions & Errand,
): Promise<RunSummary<unknown>> {
  const { past, runId } = journal;
  const { patron, note } = request;
  const { pinned, tree } = recall<PinnedChimera>(past);
  const { definitions, agents, denied = [] } = pinned;
  const casting = new Casting(setup, permissions, options.tools);
  if (setup.station) requireTools(casting, definitions);
  else await noteChangedFiles(casting, definitions);
  const cast = { casting, definitions, agents, denied: [...denied, ...(patron?.denied ?? [])], remembered: current };
  const ready = await getReady(cast, Object.assign({}, ...past.map(budgetIn), choices.budget));
  const drift = await driftSince(tree, snapshotsOf(casting, runId, current.logs));
  return attempt(options, journal, ready, { ...choices, drift, note: note && casting.workspace.redact(note) }, request);
}

/** Whoever submitted the run could not know which tools a worker has. */
function requireTools(casting: Casting, definitions: Compiled): void {
  for (const task of definitions.flatMap(tasksIn)) {
    const lacking = task.type === "agent" && task.tools?.find((name) => !hasTool(casting, name));
    if (lacking)
      throw new UsageError(
        "unknown_tool",
        `The step "${task.id}" names the tool "${lacking}", which this worker lacks.`,
      );
  }
}

const budgetIn = (record: JournalRecord) => (record.type === "resume" ? (record.data as Resumption).budget : undefined);

async function noteChangedFiles(casting: Casting, pinned: Compiled): Promise<void> {
  const sources = (definitions: Compiled | undefined) => JSON.stringify(definitions?.map(({ source }) => source));
  const now = await findWorkflow(pinned[0].file, await surroundingsOf(casting), {}).catch((error) =>
    error instanceof UsageError ? undefined : Promise.reject(error),
  );
  if (now && sources(now.compiled) !== sources(pinned))
    casting.setup.warnings.push("The workflow's files have changed. This run keeps the definition that it began with.");
}

/** A workflow's own limits can only lower the budget. */
async function getReady(cast: Cast, raised: Partial<Limits>) {
  const { budget } = cast.casting.setup.config;
  const limits = { ...budget };
  for (const unit of ["usd", "tokens", "minutes"] as const) {
    const own = cast.definitions[0].limits[unit];
    if (own !== undefined && raised[unit] === undefined)
      limits[unit] = Math.min(own, budget[unit] ?? defaultLimits[unit]);
  }
  if (cast.casting.permissions.posture === "readonly" && cast.definitions.some(hasChecks))
    cast.casting.setup.warnings.push(
      "The posture is readonly, so checks run in a throw-away view, and what they write is dropped.",
    );
  await cast.casting.noteProblems();
  return { cast, limits, agents: await modelsOf(cast, limits) };
}

function attempt(
  { cwd, env, store, onApproval, onEvent, onRecord }: Options,
  journal: Journal,
  { cast, limits, agents }: Awaited<ReturnType<typeof getReady>>,
  resumption: Resumption | undefined,
  { signal, background, patron, sponsor = patron?.sponsor, onView }: ChimeraResumeOptions & Errand,
): Promise<RunSummary<unknown>> {
  const { runId } = journal;
  const { casting, definitions } = cast;
  const { pinned, endedIn } = recall<PinnedChimera>(journal.past);
  const { inputs, denied, protection } = pinned;
  if (!store) postSign(runId, cwd, env);
  const folder = store ? undefined : storeIn(cwd, env).folderOf(runId);
  const artifacts = new Artifacts(folder, casting.workspace.redact);
  artifacts.writeStart(definitions, inputs);
  const snapshots = snapshotsOf(casting, runId, cast.remembered.logs);
  const run = { artifacts, snapshots, protection, trusted: !patron && !denied };
  const hooks = { ask: askerOf(onApproval, runId), signal, onRecord, emit: shielded(onEvent), onView };
  return casting.toolbox.using(() =>
    attemptRun(
      journal,
      { casting, limits, agents, resumption, background, snapshots, folder, sponsor, ...hooks },
      (scope, context, era) => {
        const host = hostOf(cast, { ...run, eraOf: (path) => endedIn.get(path) ?? era });
        return interpret(scope, host, { ...context, depth: patron?.depth }, inputs);
      },
    ),
  );
}
