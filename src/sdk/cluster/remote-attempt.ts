import { messageOf, UsageError } from "../../base/errors.ts";
import { Carrier } from "../../cluster/carrier.ts";
import { checkOut, putBack } from "../../cluster/checkout.ts";
import { Itinerary } from "../../cluster/itinerary.ts";
import type { PostgresWriter } from "../../cluster/postgres-writer.ts";
import type { Journal } from "../../journal/journal.ts";
import { Casting } from "../casting.ts";
import { continueChimera } from "../chimeras/runner.ts";
import type { Workflow } from "../define-workflow.ts";
import type { Anchored } from "../goal-options.ts";
import { continueGoal } from "../goal-runner.ts";
import type { Resumption } from "../pinned.ts";
import type { Settings } from "../resumption.ts";
import { snapshotsIn } from "../run-folders.ts";
import { languageOf, type RunSummary } from "../run-summary.ts";
import { runSetupCommand } from "../setup-command.ts";
import { attemptWorkflow } from "../workflow-runner.ts";
import type { Link } from "./link.ts";
import type { WorkerOptions } from "./options.ts";
import { settingsOn } from "./worker-settings.ts";
import { recordIn, stationFor } from "./worker-station.ts";

/** A worker, as its runs see it. */
export interface Post {
  name: string;
  options: Anchored<WorkerOptions>;
  link: Link;
  /** Holds a folder for each run at work. */
  folder: string;
  /** Aborts when nothing new is to begin, and `cutOff` when what has begun is to end too. */
  drain: AbortSignal;
  cutOff: AbortSignal;
  log(line: string): void;
  /** For a stop that no attempt made. */
  notify(run: RunSummary<unknown>): Promise<void>;
}

interface Assignment {
  folder: string;
  /** Those of whoever resumed the run. */
  wishes: Resumption;
  /** Stops the preparations. */
  signal: AbortSignal;
}

/** Restores a run's workspace, sets it up, and takes the run as far as it goes. */
export async function workOn(post: Post, journal: Journal, { folder, wishes, signal }: Assignment): Promise<void> {
  const { lease, failed } = journal.writer as PostgresWriter;
  const itinerary = new Itinerary(journal.past);
  const { setup: line } = itinerary.origin;
  recordIn(journal, { type: "worker", name: post.name, setup: line });
  const proceed = programOf(post, journal);
  const remote = await post.link.remote();
  const checkout = await checkOut(folder, itinerary, remote, signal);
  const settings = await settingsOn(post.options, journal.past, checkout.project, wishes);
  const { setup, permissions } = settings;
  const stopping = AbortSignal.any([post.cutOff, failed]);
  const snapshotsDir = snapshotsIn(checkout.project);
  const carrier = new Carrier({
    journal,
    epoch: lease.epoch,
    itinerary,
    checkout,
    snapshotsDir,
    remote,
    signal: stopping,
  });

  if (line !== undefined) {
    // It is the submitter's, and on a later attempt it may run scripts that an agent wrote.
    const placement = permissions.posture === "full_access" ? "direct" : "sandbox";
    const failure = await runSetupCommand(setup.openWorkspace(permissions), { line, placement, network: true, signal });
    const pinned = "A run keeps the setup command that it began with. To change that, start a new run.";
    if (failure) throw new UsageError("setup_failed", `${failure}\n${pinned}`);
    if (itinerary.base) await putBack(checkout, itinerary.checkpoint.tree);
  }
  await carrier.settleIn();
  signal.throwIfAborted();
  setup.station = stationFor(journal, carrier, { tools: post.options.tools, drain: post.drain });
  await proceed(settings, stopping);
  // Refs that stay cost only time.
  if (journal.history.stop?.status !== "interrupted")
    await carrier.dropOldRefs().catch((error) => post.log(messageOf(error)));
}

/** The same runners as on one machine. */
function programOf(
  { options, link }: Post,
  journal: Journal,
): (settings: Settings, signal: AbortSignal) => Promise<unknown> {
  const { start } = journal.history;
  const { env, tools, workflows = [] } = options;
  if (start.kind === "goal" || languageOf(start) === "yaml") {
    const proceed = start.kind === "goal" ? continueGoal : continueChimera;
    return (settings, signal) => {
      const { note } = settings.choices;
      return proceed({ cwd: settings.setup.dir, env, tools, store: link.store }, journal, settings, { note, signal });
    };
  }
  const workflow = workflows.find(({ name }) => name === start.title) as Workflow<unknown, unknown> | undefined;
  if (!workflow) {
    const known = workflows.map(({ name }) => name).join(", ") || "none";
    throw new UsageError(
      "unknown_workflow",
      `The worker has no TypeScript workflow named ${JSON.stringify(start.title)}. It has: ${known}. Start every worker of the queue with --module, and resume the run.`,
    );
  }
  return ({ setup, permissions, choices }, signal) => {
    const casting = new Casting(setup, permissions, tools);
    const resumption = { ...choices, note: choices.note && casting.workspace.redact(choices.note) };
    return attemptWorkflow(journal, workflow, {
      casting,
      limits: setup.config.budget,
      resumption,
      signal,
    });
  };
}
