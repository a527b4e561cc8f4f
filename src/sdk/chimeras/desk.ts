import * as z from "zod";
import { messageOf, UsageError, VeraError } from "../../base/errors.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { argumentsOf } from "../../base/schema.ts";
import { newRunId } from "../../journal/journal.ts";
import { hasWorkflowFiles } from "../../workflow/library.ts";
import type { RunEvent } from "../events.ts";
import { hasEnded } from "../run-summary.ts";
import type { RunView } from "../run-view.ts";
import { Runs } from "../runs.ts";
import { describeRun, describeRuns, describeWorkflows, statusLine } from "./report.ts";
import { Roster } from "./roster.ts";
import type { Errand } from "./runner.ts";
import { catalogOf } from "./tool-specs.ts";
import type { Caller, ChimeraRun, DeskOptions, DeskReply } from "./types.ts";

/** Some models send null, or empty text, for what they mean to leave out. */
const optionalText = z
  .string()
  .nullish()
  .transform((text) => text?.trim() || undefined);

const runInput = z.strictObject({
  name: optionalText,
  inputs: z.record(z.string(), z.unknown()).nullish(),
  background: z.boolean().nullish(),
  resumeRunId: optionalText,
});
const idInput = z.strictObject({ runId: optionalText });

const reply = (text: string, runs: ChimeraRun[], isError = false): DeskReply => ({ text, isError, runs });

/** What goes wrong on purpose is an answer, and no exception. */
const answering = (work: Promise<DeskReply>): Promise<DeskReply> =>
  work.catch((error) => (error instanceof VeraError ? reply(error.message, [], true) : Promise.reject(error)));

/** The chimera tools, the catalog and the `/chimeras` command of one conversation. Hosts only show what it says. */
export class ChimeraDesk {
  readonly #options: DeskOptions;
  readonly #roster: Roster;
  /** The attempts that are going on in this process, and the last that was seen of each run that is not over. */
  readonly #attempts = new Map<Promise<ChimeraRun>, AbortController>();
  readonly #open = new Map<string, ChimeraRun>();
  readonly #going = new Set<string>();
  readonly #begun = new Set<string>();

  constructor(options: DeskOptions) {
    this.#options = options;
    this.#roster = new Roster(options);
  }

  /** The section for the model's system prompt, if there is any workflow that it may run. */
  async catalog(): Promise<string | undefined> {
    return catalogOf(await this.#workflows());
  }

  call(tool: string, input: unknown, caller: Caller & Errand = {}): Promise<DeskReply> {
    const work = async () => {
      if (tool === "chimera") return this.#run(argumentsOf(runInput, input), caller);
      const { runId } = argumentsOf(idInput, input);
      return tool === "chimera_status" ? this.#status(runId) : this.#cancel(runId);
    };
    return answering(work());
  }

  /** `args` is what a person typed after `/chimeras`. */
  command(args: string): Promise<DeskReply> {
    const work = async () => {
      const [verb, id, ...rest] = args.split(/\s+/).filter(Boolean);
      if (verb === "cancel" && id && rest.length === 0) return this.#cancel(id);
      if (verb === "cancel" || id)
        return reply("Usage: /chimeras, /chimeras <runId>, or /chimeras cancel <runId|all>", [], true);
      const { text, runs } = await this.#status(verb);
      return reply(paragraphs(!verb && describeWorkflows(await this.#workflows()), text), runs);
    };
    return answering(work());
  }

  /** The compact status entry. */
  status(): string | undefined {
    return statusLine([...this.#open.values()]);
  }

  /** The ids of the runs that had not ended when they were last seen. */
  unfinished(): string[] {
    return [...this.#open.keys()];
  }

  /**
   * Looks again at the unfinished runs that this process does not have, or at `all` of the conversation's. It gives
   * those that have ended or parked since they were last seen.
   */
  async refresh(all = false): Promise<ChimeraRun[]> {
    const elsewhere = this.unfinished().filter((runId) => !this.#going.has(runId));
    const runs = await (all ? this.#roster.all() : Promise.all(elsewhere.map((runId) => this.#roster.find(runId))));
    const standing = ({ status, waits }: ChimeraRun) => [status, ...waits.map(({ id }) => id)].join();
    return runs.filter((run) => {
      const before = this.#open.get(run.runId);
      if (this.#going.has(run.runId)) return false;
      this.#note(run);
      const stands = hasEnded(run.status) || run.waits.length > 0;
      return before && stands && standing(before) !== standing(run);
    });
  }

  /** The ids of the runs that are queued or at work in this process. */
  going(): string[] {
    return [...this.#going];
  }

  /** Whether this desk started the run, and did not only resume it. */
  began(runId: string): boolean {
    return this.#begun.has(runId);
  }

  /** Resolves once no run is going on in this process. */
  async idle(): Promise<void> {
    while (this.#attempts.size > 0) await Promise.allSettled(this.#attempts.keys());
  }

  /** Stops the runs of this process, so that they can be resumed. */
  async interrupt(): Promise<ChimeraRun[]> {
    for (const controller of this.#attempts.values()) controller.abort();
    const ended = await Promise.allSettled(this.#attempts.keys());
    return ended.flatMap((attempt) => (attempt.status === "fulfilled" ? attempt.value : []));
  }

  async #workflows() {
    const { cwd, env, project } = this.#options;
    if (!hasWorkflowFiles({ dir: cwd, env, project })) return [];
    return (await import("./library.ts")).workflowsFor({ cwd, env, project });
  }

  async #status(runId: string | undefined): Promise<DeskReply> {
    const runs = runId ? [await this.#roster.find(runId)] : await this.#roster.all();
    for (const run of runs) if (this.#open.has(run.runId)) this.#note(run);
    return reply(runId ? runs.map(describeRun).join("") : describeRuns(runs), runs);
  }

  async #cancel(id: string | undefined): Promise<DeskReply> {
    if (!id) throw new UsageError("bad_input", 'Give "runId": a run\'s id, or "all".');
    const doomed =
      id === "all"
        ? (await this.#roster.all()).filter(({ background, status }) => background && !hasEnded(status))
        : [await this.#roster.find(id)];
    const stored = new Runs(this.#options);
    const runs = await Promise.all(
      doomed.map(({ runId }) => stored.cancel(runId).then(() => this.#roster.find(runId))),
    );
    for (const run of runs) this.#note(run);
    const line = ({ runId, title, status }: ChimeraRun) =>
      `Run ${runId} of ${title} ${hasEnded(status) ? `is ${status}` : "does not respond, and ends as soon as its process does"}.`;
    return reply(runs.map(line).join("\n") || "No background run of this conversation is unfinished.", runs);
  }

  async #run(input: z.output<typeof runInput>, caller: Caller & Errand): Promise<DeskReply> {
    if (!input.name && !input.resumeRunId) throw new UsageError("bad_input", 'Give "name", or else "resumeRunId".');
    const { started, ended, warnings } = this.#attempt(input, caller);
    const describe = (run: ChimeraRun) => paragraphs(describeRun(run), ...warnings.map((text) => `Note: ${text}`));
    if (input.background) {
      const run = await Promise.race([started, ended]);
      const tell = (settled: ChimeraRun, text = describeRun(settled)) => this.#options.onSettled?.(settled, text);
      if (!hasEnded(run.status))
        ended.then(tell, (error) => tell(run, `Run ${run.runId} stopped: ${messageOf(error)}`));
      return reply(describe(run), [run]);
    }
    const run = await ended;
    return reply(describe(run), [run], run.status === "failed" || run.status === "cancelled");
  }

  /** `started` resolves once a background run is queued or going. */
  #attempt({ name = "", inputs, resumeRunId, ...input }: z.output<typeof runInput>, caller: Caller & Errand) {
    const { signal, onUpdate, patron = {}, runId = newRunId(Date.now()), ...settings } = caller;
    const { cwd, env, project } = this.#options;
    const background = input.background === true;
    const controller = new AbortController();
    const warnings: string[] = [];
    const onEvent = (event: RunEvent) => void (event.type === "attempt" && warnings.push(...event.warnings));
    let seen: RunView | undefined;
    const { promise: started, resolve: onStarted } = Promise.withResolvers<ChimeraRun>();
    const onView = (view: RunView) => {
      const run = this.#roster.describe(view, true, background);
      if (!seen) this.#roster.add(run.runId, background);
      if (!resumeRunId) this.#begun.add(run.runId);
      seen = view;
      this.#going.add(run.runId);
      this.#note(run);
      if (!background) onUpdate?.(run);
      else if (view.history.queued !== undefined) onStarted(run);
    };

    const work = async () => {
      const { startChimera, resumeChimera } = await import("./runner.ts");
      const options = { project, ...settings, cwd, env, onEvent };
      const stop = AbortSignal.any([controller.signal, ...(signal && !background ? [signal] : [])]);
      const errand = { signal: stop, background, patron, onView };
      const summary = await (resumeRunId
        ? resumeChimera(options, resumeRunId, errand)
        : startChimera(options, name, { ...errand, runId, inputs: inputs ?? {} }));
      if (seen) return this.#roster.describe(seen, false, background);
      this.#roster.add(summary.runId, background);
      return this.#roster.find(summary.runId);
    };
    const ended = work().finally(() => {
      this.#attempts.delete(ended);
      if (seen) this.#going.delete(seen.history.start.runId);
      if (seen) this.#note(this.#roster.describe(seen, false, background));
    });
    this.#attempts.set(ended, controller);
    return { started, ended, warnings };
  }

  #note(run: ChimeraRun): void {
    if (hasEnded(run.status)) this.#open.delete(run.runId);
    else this.#open.set(run.runId, run);
    this.#options.onChange?.(run);
  }
}
