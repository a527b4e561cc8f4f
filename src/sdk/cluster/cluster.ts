import { isDeepStrictEqual } from "node:util";
import type { Limits } from "../../agent/budget.ts";
import { defined } from "../../base/defined.ts";
import { UsageError } from "../../base/errors.ts";
import { historyOf, newRunId } from "../../journal/journal.ts";
import type { Answer, ResumeRequest } from "../../journal/records.ts";
import { runLocked } from "../../journal/store.ts";
import { redactor } from "../../workspace/environment.ts";
import { Casting } from "../casting.ts";
import type { ChimeraRunOptions } from "../chimeras/options.ts";
import type { Stored, Workflow } from "../define-workflow.ts";
import { shielded } from "../events.ts";
import { type Anchored, anchored, type FlowOptions, type ResumeOptions } from "../goal-options.ts";
import { chosen, configuredPermissions } from "../permissions.ts";
import type { Resumption } from "../pinned.ts";
import type { NewGoal } from "../preparation.ts";
import { isOver, type RunSummary } from "../run-summary.ts";
import type { Runs } from "../runs.ts";
import { requireKnown, setUp } from "../setup.ts";
import { ClusterRuns } from "./cluster-runs.ts";
import { type Link, linkTo } from "./link.ts";
import { type ClusterOptions, clusterOptions, type Watching } from "./options.ts";
import { ScratchSpace } from "./scratch-space.ts";
import type { Submission } from "./submission.ts";
import { watch } from "./watching.ts";

type Options = Anchored<ClusterOptions>;

const watching = ["background", "signal"] as const;
const goalOptions = [...watching, "checks", "budget", "reviewPlan", "unprotect"] as const;
const onWorker = { remote: true };

/** Many machines make ids at once. */
const newId = () => newRunId(Date.now(), 5);

/**
 * Submits runs to a cluster's workers, and steers them. It needs no model and no key. Each method that starts or
 * resumes a run resolves when that ends or parks, unless it is given `background`.
 */
export class Cluster {
  /** Lists, follows, diffs, pauses and cancels the cluster's runs. */
  readonly runs: Runs;
  /** Where new runs go. */
  readonly queue: string;
  readonly #options: Options;
  readonly #link: Link;
  readonly #scratch = new ScratchSpace();

  private constructor(options: Options, link: Link) {
    this.#options = options;
    this.#link = link;
    this.queue = link.queue;
    this.runs = new ClusterRuns(options.cwd, link, this.#scratch);
  }

  static async connect(given: ClusterOptions): Promise<Cluster> {
    requireKnown(given, clusterOptions);
    const options = anchored(given);
    const link = await linkTo(await setUp(options), { role: "client", queue: options.queue, warn: warner(options) });
    return new Cluster(options, link);
  }

  async run(goal: string, options: FlowOptions = {}): Promise<RunSummary> {
    requireKnown(options, goalOptions);
    return this.#goal(this.#with(options.budget), { text: goal }, options);
  }

  /** A Markdown flow. Without a name, the project must have just one. */
  async runFlow(name?: string, options: FlowOptions = {}): Promise<RunSummary> {
    requireKnown(options, goalOptions);
    const { cwd, flow } = await (await import("../goal-runner.ts")).flowNamed(this.#options, name);
    return this.#goal({ ...this.#with(options.budget), cwd }, { text: flow.definition.goal, flow }, options);
  }

  /** A YAML workflow, by its name or its file. */
  async runWorkflow(workflow: string, options: ChimeraRunOptions = {}): Promise<RunSummary<unknown>> {
    requireKnown(options, [...watching, "inputs", "budget", "unprotect"]);
    const { pinChimera } = await import("../chimeras/runner.ts");
    const { input: pinned, cast } = await pinChimera(this.#options, workflow, options, onWorker);
    const title = pinned.definitions[0].name;
    return this.#submit({ runId: newId(), kind: "workflow", title, pinned, casting: cast.casting }, options);
  }

  /** A TypeScript workflow that the workers have, or its name. Only the name and the input are sent. */
  workflow<Input = unknown, Output = unknown>(workflow: Workflow<Input, Output> | string) {
    const title = typeof workflow === "string" ? workflow : workflow.name;
    return {
      run: async (input: Input, options: Watching & Pick<ResumeOptions, "budget"> = {}) => {
        requireKnown(options, [...watching, "budget"]);
        const settings = this.#with(options.budget);
        const setup = await setUp(settings);
        const casting = new Casting(setup, chosen(configuredPermissions(setup, "auto"), settings), [], onWorker);
        const { model, unattended } = settings;
        const pinned = {
          ...(await (await import("../workflow-runner.ts")).pinWorkflow(casting, input, {})),
          model,
          unattended,
        };
        return this.#submit<Stored<Output>>({ runId: newId(), kind: "workflow", title, pinned, casting }, options);
      },
    };
  }

  /** Has a worker go on with a run that is paused, waiting or failed. Any other run is only followed. */
  async resume(runId: string, options: ResumeOptions = {}): Promise<RunSummary<unknown>> {
    requireKnown(options, [...watching, "note", "budget"]);
    const settings = this.#with(options.budget);
    const redact = redactor((await setUp(settings)).pool.secrets());
    const { model, posture, unattended, budget } = settings;
    const wishes = defined({ note: options.note && redact(options.note), model, posture, unattended });
    const data: Resumption = { ...wishes, budget: defined(budget), logs: [] };
    const hasWishes = Object.keys({ ...wishes, ...data.budget }).length > 0;

    const { store } = this.#link;
    const { records, held, due } = await this.runs.tail(runId).next();
    const [last, after] = [historyOf(store, records).stop, records.length];
    // A run that has stopped can be due for a mere look, after which no worker would go on with it.
    const stopped = !due || (!hasWishes && last !== undefined && last.status !== "interrupted");
    if (!isOver(last?.status) && stopped) {
      const standing = (await store.post(runId, { type: "resume", after, data })) as ResumeRequest;
      if (hasWishes && !isDeepStrictEqual(standing.data, data)) throw runLocked(runId, "whoever resumed it just now");
    } else if (hasWishes && !isOver(last?.status)) {
      const message = `Run ${runId} is ${held ? "at work" : "queued"}, and takes a note or new settings only once it has stopped. Pause it first.`;
      throw new UsageError("run_locked", message);
    }
    return this.#follow(runId, after, options);
  }

  /** Answers a wait, upon which a worker goes on. `waitId` may be left out when there is only one. */
  async answer(
    runId: string,
    answer: Answer,
    options: Watching & { waitId?: string | undefined } = {},
  ): Promise<RunSummary<unknown>> {
    requireKnown(options, [...watching, "waitId"]);
    const known = (await this.runs.store.read(runId)).length;
    await this.runs.answer(runId, answer, options.waitId);
    return this.#follow(runId, known, options);
  }

  async close(): Promise<void> {
    await Promise.all([this.#link.close(), this.#scratch.remove()]);
  }

  async #goal(settings: Options, goal: Pick<NewGoal, "text" | "flow">, options: FlowOptions): Promise<RunSummary> {
    const [{ pinGoal }, { titleOf }] = await Promise.all([import("../preparation.ts"), import("../goal-runner.ts")]);
    const runId = newId();
    const request = { ...options, ...goal, runId, checks: options.checks ?? settings.checks };
    const { pinned, atHome: casting } = await pinGoal(request, settings, onWorker);
    return this.#submit({ runId, kind: "goal", title: titleOf(pinned), pinned, casting }, options);
  }

  async #submit<Output>(submission: Submission, options: Watching): Promise<RunSummary<Output>> {
    const warn = warner(this.#options);
    submission.casting.setup.warnings.forEach(warn);
    await (await import("./submission.ts")).submit(submission, this.#link, this.#scratch, warn);
    return this.#follow(submission.runId, 0, options);
  }

  #follow<Output>(runId: string, known: number, { background, signal }: Watching): Promise<RunSummary<Output>> {
    if (background) return this.runs.get(runId) as Promise<RunSummary<Output>>;
    return watch(this.runs, runId, { ...this.#options, known, signal });
  }

  #with(budget: Partial<Limits> | undefined): Options {
    return { ...this.#options, budget: { ...this.#options.budget, ...defined(budget) } };
  }
}

const warner =
  ({ onEvent }: Options) =>
  (text: string) =>
    shielded(onEvent)({ type: "warning", text });
