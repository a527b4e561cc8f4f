import type { Agent, RunContext } from "../agent/agent.ts";
import { Budget, isPriced, type Limits, type Sponsor } from "../agent/budget.ts";
import { defaultBackgroundConcurrency } from "../catalog/config-layers.ts";
import { type AttemptOptions, advance } from "../journal/attempt.ts";
import type { Journal } from "../journal/journal.ts";
import { takePlace } from "../journal/queue.ts";
import type { Ending, JournalRecord, RecordOf } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import type { Snapshots } from "../workspace/types.ts";
import type { Casting } from "./casting.ts";
import { type RunEvent, shielded } from "./events.ts";
import { type Resumption, recall } from "./pinned.ts";
import { queueIn } from "./run-folders.ts";
import { untrustedRun } from "./run-origin.ts";
import { type RunSummary, summarize } from "./run-summary.ts";
import { type RunView, viewOf } from "./run-view.ts";
import { traced } from "./tracing/tracing.ts";

/** What goals and workflows have in common: a stored run, taken as far as it will go in this process. */

export interface Attempt extends Pick<AttemptOptions, "ask" | "signal" | "superseded"> {
  casting: Casting;
  limits: Partial<Limits>;
  /** Those that are known at the start. */
  agents: readonly Pick<Agent, "name" | "route">[];
  resumption: Resumption | undefined;
  background?: boolean | undefined;
  sponsor?: Sponsor | undefined;
  /** A person asked for this run, though it has a sponsor. */
  forPerson?: boolean | undefined;
  /** The run's folder, for its report. */
  folder?: string | undefined;
  /** Where these are given, the attempt ends with a look at the workspace, whatever it cut off. */
  snapshots?: Snapshots | undefined;
  emit?: ((event: RunEvent) => void) | undefined;
  onRecord?: ((record: JournalRecord) => void) | undefined;
  /** Called when the attempt begins, and whenever there is news of the run. */
  onView?: ((view: RunView) => void) | undefined;
}

export async function attemptRun<Output>(
  journal: Journal,
  {
    casting,
    limits,
    agents,
    resumption,
    background,
    sponsor,
    forPerson,
    snapshots,
    folder,
    emit,
    onRecord,
    onView,
    ...hooks
  }: Attempt,
  program: (scope: Scope, context: RunContext, era: string) => Promise<Ending>,
): Promise<RunSummary<Output>> {
  const { workspace, permissions, setup } = casting;
  const { station } = setup;
  const budget = new Budget(journal, limits, { sponsor });
  const announce = station?.record ?? emit;
  // With nobody to tell, the sandbox is not probed until a command needs it.
  announce?.({
    type: "attempt",
    runId: journal.runId,
    resumed: resumption !== undefined,
    models: Object.fromEntries(agents.map(({ name, route }) => [name, route[0].name])),
    posture: permissions.posture,
    sandbox: await workspace.shell.sandbox(),
    limits: budget.limits,
    priced: agents.every(({ route }) => route.every(isPriced)),
    warnings: setup.warnings,
  });
  casting.warn = (text) => announce?.({ type: "warning", text });
  // What an agent or an eval waits for is news to that, and to no person.
  const notify = (!sponsor || background || forPerson) && setup.config.notify;
  if (folder) (await import("./report-keeping.ts")).keepReport(journal, folder);
  const view = emit || onView || notify ? follow(journal, { emit, onView }) : undefined;
  if (view && !resumption) onView?.(view);
  if (onRecord) {
    const pass = shielded(onRecord);
    if (!resumption) for (const record of journal.past) pass(record);
    journal.observe(pass);
  }
  const notified = notify && view && (await import("./notify.ts")).notifying(notify, casting, journal, view);

  const { remembered, era, notices } = recall(
    resumption ? [...journal.past, journal.resume(resumption)] : journal.past,
  );
  const context: RunContext = {
    runId: journal.runId,
    workspace,
    policy: permissions,
    budget,
    unattended: remembered.unattended ?? false,
    durable: true,
    notices,
    onDelta: emit && ((delta, { agent }) => emit({ ...delta, agent })),
  };
  let place: Promise<() => void> | undefined;
  const admit = async (signal: AbortSignal) => {
    place = background ? queueUp(journal, casting, signal) : undefined;
    await place;
  };
  const beforeStop = async () => {
    if (snapshots && !journal.history.queued)
      journal.append({ type: "mark", key: "workspace", kind: "tree", data: { tree: await snapshots.take(), era } });
  };
  const options = { ...hooks, admit, beforeStop, timeLimit: budget.timeLimit, digest: () => budget.spend.usage };
  const whole = async (scope: Scope) => {
    const ending = await program(scope, context, era);
    // Not an effect, as it can be done again and then adds nothing.
    return station && ending.status === "completed" ? scope.load(() => station.deliver(ending)) : ending;
  };
  try {
    const attempt = () => advance(journal, whole, { ...options, ...station?.hooks });
    await traced(journal, attempt, { env: setup.env, redact: workspace.redact, warn: casting.warn });
  } finally {
    await place?.then(
      (leave) => leave(),
      () => {},
    );
    if (notified) await notified();
  }
  return summarize(journal.history.start, journal.history.stop as RecordOf<"stop">, budget.spend.usage);
}

function follow(journal: Journal, { emit, onView }: Pick<Attempt, "emit" | "onView">): RunView {
  const view = viewOf(journal.past);
  journal.observe((record) => {
    const events = view.apply(record);
    if (emit) events.forEach(emit);
    if (events.length > 0) onView?.(view);
  });
  return view;
}

async function queueUp(journal: Journal, { setup }: Casting, signal: AbortSignal): Promise<() => void> {
  const note = (waiting: boolean) => void (signal.aborted || journal.append({ type: "queue", waiting }));
  const places = setup.config.background?.concurrency ?? defaultBackgroundConcurrency;
  const { runId } = journal;
  const leave = await takePlace({ folder: queueIn(setup.dir), places, runId, signal, onQueued: () => note(true) });
  try {
    note(false);
    return leave;
  } catch (error) {
    leave();
    throw error;
  }
}

/** The summary of a run that is over, and so is not resumed. It throws for a run that is not trusted. */
export function standsAsItIs<Output>({ history, past, runId }: Journal): RunSummary<Output> | undefined {
  if (!history.trusted) throw untrustedRun(runId);
  const status = history.stop?.status;
  // Another home's word that the checks passed does not count.
  const over = status === "cancelled" || (status === "completed" && past.at(-1)?.type !== "adopt");
  return over ? viewOf(past).summary(false) : undefined;
}
