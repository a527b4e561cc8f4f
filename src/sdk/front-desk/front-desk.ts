import type * as z from "zod";
import { messageOf, UsageError, VeraError } from "../../base/errors.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { argumentsOf } from "../../base/schema.ts";
import { isText, oneLine } from "../../base/text.ts";
import type { ToolSpec } from "../../models/types.ts";
import { ChimeraDesk } from "../chimeras/desk.ts";
import { describeRun, describeRuns } from "../chimeras/report.ts";
import { Roster } from "../chimeras/roster.ts";
import type { ChimeraRun } from "../chimeras/types.ts";
import type { RunEvent } from "../events.ts";
import { hasEnded, isPausing, type RunSummary } from "../run-summary.ts";
import { Runs } from "../runs.ts";
import { followRun, type Heard, type Listener } from "./following.ts";
import { attemptGoal, type GoalRequest, type Settings } from "./goals.ts";
import { describeStanding, lineOf, standingOf } from "./standing.ts";
import { followInput, goalInput, longestWaitSeconds, toolsWith } from "./tool-specs.ts";

export interface Reply {
  text: string;
  isError: boolean;
  /** The same as data, unless the call was refused. */
  data?: Record<string, unknown>;
}

export interface FrontDeskOptions {
  /** What the person chose for every run. */
  settings: Settings;
  /** Takes over a run that `close` has interrupted. */
  handOver(runId: string): Promise<void>;
  /** For what goes wrong with no call there to tell. */
  onProblem(text: string): void;
}

/** A run that is queued or going, or that had nothing left to do. */
interface Begun {
  runId: string;
  notes: string[];
}

/** One for every connection, so that a client finds its runs again after a restart. */
const conversation = "vera mcp";
const listedEndedRuns = 10;

function parsed<T>(schema: z.ZodType<T>, input: object): T {
  // Some models send null, or empty text, for what they mean to leave out.
  const given = Object.entries(input).filter(([key, value]) => (value ?? "") !== "" || !isKnown(key));
  return argumentsOf(schema, Object.fromEntries(given));
}

const isKnown = (key: string) => Object.hasOwn(goalInput.shape, key) || Object.hasOwn(followInput.shape, key);

function goalRequest({ goal, checks, resumeRunId }: z.output<typeof goalInput>): GoalRequest {
  if (goal && !resumeRunId) return { goal, checks };
  if (resumeRunId && !goal && !checks?.length) return { resumeRunId };
  throw new UsageError("bad_input", 'Give "goal" with any "checks", or else "resumeRunId" alone.');
}

/**
 * The tools with which a model in another program starts, follows and cancels runs. Every run is a background run that
 * parks on its questions, and a call only watches it for a while.
 */
export class FrontDesk {
  readonly #options: FrontDeskOptions;
  readonly #chimeras: ChimeraDesk;
  readonly #roster: Roster;
  readonly #runs: Runs;
  readonly #closing = new AbortController();
  readonly #goals = new Set<Promise<unknown>>();
  readonly #handOvers = new Map<string, Promise<void>>();
  readonly #heard = new Map<string, Heard>();

  constructor(options: FrontDeskOptions) {
    const { cwd, env, project } = options.settings;
    const where = { cwd, env, project, conversation };
    this.#options = options;
    this.#chimeras = new ChimeraDesk({ ...where, onSettled: (run) => this.#settled(run) });
    this.#roster = new Roster(where);
    this.#runs = new Runs(where);
  }

  async tools(): Promise<ToolSpec[]> {
    return toolsWith(await this.#catalog());
  }

  /** A refusal is a reply. Undefined if there is no such tool. */
  async call(tool: string, input: Record<string, unknown>, listener: Listener = {}): Promise<Reply | undefined> {
    const calledAt = Date.now();
    const follow = (begun: Begun, seconds: number) => this.#follow(begun, calledAt + seconds * 1000, listener);
    try {
      if (tool === "goal" || tool === "chimera") {
        const begun = await (tool === "goal" ? this.#beginGoal(input) : this.#beginChimera(input));
        this.#heard.set(begun.runId, { records: this.#heard.get(begun.runId)?.records ?? 0 });
        return await follow(begun, input.background ? 0 : longestWaitSeconds);
      }
      if (tool === "follow") {
        const { runId, waitSeconds } = parsed(followInput, input);
        return await follow({ runId: (await this.#roster.find(runId)).runId, notes: [] }, waitSeconds);
      }
      if (tool !== "chimera_status" && tool !== "chimera_cancel") return undefined;
      const { text, isError, runs } = await this.#chimeras.call(tool, input);
      if (isError) return { text, isError };
      if (tool === "chimera_cancel") return { text, isError, data: { runs: runs.map(lineOf) } };
      const [run] = runs;
      if (!run || !isText(input.runId)) return await this.#overview(runs);
      return { ...(await follow({ runId: run.runId, notes: [] }, 0)), isError };
    } catch (error) {
      if (error instanceof VeraError) return { text: error.message, isError: true };
      throw error;
    }
  }

  /** Interrupts the runs of this process, and hands each over as soon as it has stopped. */
  async close(): Promise<void> {
    this.#closing.abort();
    for (const run of await this.#chimeras.interrupt()) this.#settled(run);
    await Promise.allSettled(this.#goals);
    await Promise.all(this.#handOvers.values());
  }

  /** A config that cannot be read must not hide the tools, since calling one is how a person learns of it. */
  #catalog(): Promise<string | undefined> {
    return this.#chimeras.catalog().catch((error) => {
      if (!(error instanceof VeraError)) throw error;
      this.#options.onProblem(error.message);
      return undefined;
    });
  }

  async #overview(all: readonly ChimeraRun[]): Promise<Reply> {
    const runs = all.map((run) => ({ ...run, title: oneLine(run.title, 100) }));
    const ended = runs.filter(({ status }) => hasEnded(status)).slice(0, listedEndedRuns);
    const workflows = await this.#catalog();
    return {
      text: paragraphs(runs.length > 0 ? describeRuns(runs) : "No run has been started this way.", workflows),
      isError: false,
      data: { runs: [...runs.filter(({ status }) => !hasEnded(status)), ...ended].map(lineOf), workflows },
    };
  }

  async #follow({ runId, notes }: Begun, until: number, listener: Listener): Promise<Reply> {
    const source = { runs: this.#runs, roster: this.#roster, runId };
    const signal = AbortSignal.any([this.#closing.signal, ...(listener.signal ? [listener.signal] : [])]);
    const { run, heard } = await followRun(source, { ...listener, signal, until, heard: this.#heard.get(runId) });
    if (!signal.aborted) this.#heard.set(runId, heard);
    return {
      text: paragraphs(describeStanding(run), ...notes),
      isError: run.status === "failed" || run.status === "cancelled",
      data: { ...standingOf(run), notes },
    };
  }

  async #beginChimera(input: Record<string, unknown>): Promise<Begun> {
    const own = isText(input.resumeRunId) ? await this.#roster.find(input.resumeRunId.trim()) : undefined;
    if (this.#closing.signal.aborted) throw new UsageError("closed", "The server is shutting down.");
    // A `background` of the wrong type is left for the desk to refuse.
    const background = input.background === false ? true : (input.background ?? true);
    const request = { ...input, ...(own && { resumeRunId: own.runId }), background };
    const { text, runs } = await this.#chimeras.call("chimera", request, this.#options.settings);
    const [run] = runs;
    if (!run) throw new UsageError("refused", text);
    return { runId: run.runId, notes: text.slice(describeRun(run).length).split("\n\n").filter(Boolean) };
  }

  async #beginGoal(input: object): Promise<Begun> {
    const request = goalRequest(parsed(goalInput, input));
    if ("resumeRunId" in request) request.resumeRunId = (await this.#roster.find(request.resumeRunId)).runId;
    if (this.#closing.signal.aborted) throw new UsageError("closed", "The server is shutting down.");
    return new Promise((resolve, reject) => {
      let begun: Begun | undefined;
      const onEvent = (event: RunEvent) => {
        if (event.type === "queue" && begun) resolve(begun);
        if (event.type !== "attempt") return;
        begun = { runId: event.runId, notes: event.warnings.map((text) => `Note: ${text}`) };
        this.#roster.add(event.runId, true);
      };
      const attempt = attemptGoal(this.#options.settings, request, { signal: this.#closing.signal, onEvent })
        .then((run) => {
          this.#settled(run);
          resolve(begun ?? { runId: run.runId, notes: [] });
        })
        .catch((error) => {
          if (begun) this.#options.onProblem(`Run ${begun.runId} stopped: ${messageOf(error)}`);
          reject(error);
        })
        .finally(() => this.#goals.delete(attempt));
      this.#goals.add(attempt);
    });
  }

  #settled(run: RunSummary<unknown>): void {
    const { runId, status } = run;
    if (!this.#closing.signal.aborted || status !== "interrupted" || isPausing(run) || this.#handOvers.has(runId))
      return;
    const { handOver, onProblem } = this.#options;
    const failed = (error: unknown) => onProblem(`Run ${runId} stays interrupted: ${messageOf(error)}`);
    this.#handOvers.set(runId, handOver(runId).catch(failed));
  }
}
