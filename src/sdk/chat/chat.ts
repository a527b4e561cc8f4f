import type { Limits } from "../../agent/budget.ts";
import type { Conversation } from "../../agent/conversation.ts";
import { user } from "../../agent/messages.ts";
import { stricter } from "../../agent/policy.ts";
import { type RunError, runPlainly } from "../../agent/run-agent.ts";
import { messageOf } from "../../base/errors.ts";
import { paragraphs, section } from "../../base/prompt-text.ts";
import { oneLine } from "../../base/text.ts";
import type { Journal } from "../../journal/journal.ts";
import type { Answer } from "../../journal/records.ts";
import { runBinding } from "../agent-run.ts";
import type { ApprovalRequest } from "../approvals.ts";
import { Casting } from "../casting.ts";
import { ChimeraDesk } from "../chimeras/desk.ts";
import { describeRun } from "../chimeras/report.ts";
import type { ChimeraRun } from "../chimeras/types.ts";
import type { RunEvent } from "../events.ts";
import type { Anchored, GoalOptions, HarnessOptions } from "../goal-options.ts";
import { chooseModel, routeFor } from "../model-choice.ts";
import { chosen, configuredPermissions } from "../permissions.ts";
import { sessionId } from "../run-folders.ts";
import { hasEnded, type RunSummary } from "../run-summary.ts";
import { inSession } from "../sessions.ts";
import { setUp } from "../setup.ts";
import { Allowance } from "./allowance.ts";
import { type Grant, grantFor } from "./grants.ts";
import { type HandOver, handOver } from "./hand-over.ts";
import { type Exchange, findChat, newChatName, unreadNotes } from "./stored.ts";
import { assistant, describeGoal } from "./wording.ts";

const followMs = 1000;

type Settings = Anchored<HarnessOptions>;

/** `lasting` says yes to the whole of the grant that was offered. Undefined is no answer. */
export type Ask = (
  request: ApprovalRequest,
  grant: Grant | undefined,
) => Promise<(Answer & { lasting?: boolean }) | undefined>;

export interface ChatOptions {
  /** A catalog agent, in place of the general one. */
  agent?: string | undefined;
  /** A conversation's id, or true for the latest. */
  resume?: string | true | undefined;
  /** Without it, a call that needs approval is refused. */
  ask?: Ask | undefined;
  /** A background run has ended or parked. */
  onSettled(run: ChimeraRun): void;
  onWarning(text: string): void;
}

async function cast(settings: Settings, agent: string | undefined) {
  const setup = await setUp(settings);
  const casting = new Casting(setup, chosen(configuredPermissions(setup, "auto"), settings));
  const definition = agent === undefined ? assistant : await casting.definitionOf(agent);
  // A config may name a model for each role and none in general.
  const { model: general, roles } = setup.config;
  const usual = !general && typeof roles.worker === "string" ? roles.worker : undefined;
  const { choice, substitutions } = await chooseModel(setup, definition, { model: settings.model }, usual);
  const [{ name: model }] = await routeFor(setup, choice);
  await casting.noteProblems();
  setup.warnings.push(...substitutions.map(({ reason, to }) => `${reason} It runs on ${to}.`));
  return { settings, agent, casting, binding: { definition, ...choice }, model };
}

type Cast = Awaited<ReturnType<typeof cast>>;

/** A person's conversation with an agent: a stored session, under one budget, with the runs that it starts. */
export class Chat {
  readonly runId: string;
  readonly desk: ChimeraDesk;
  readonly allowance: Allowance;
  /** What was said before this process. */
  readonly earlier: readonly Exchange[];
  /** False until there is something to resume. */
  isStored: boolean;
  readonly #name: string;
  readonly #options: ChatOptions;
  readonly #granted = new Set<string>();
  #cast: Cast;
  #release: () => Promise<void>;
  #lastQuestion: Promise<unknown> = Promise.resolve();
  #noting: Promise<unknown> = Promise.resolve();
  #following: NodeJS.Timeout | undefined;
  #closing = false;

  private constructor(
    options: ChatOptions,
    first: Cast,
    allowance: Allowance,
    name?: string,
    earlier: Exchange[] = [],
  ) {
    this.#options = options;
    this.#cast = first;
    this.#name = name ?? newChatName();
    this.isStored = name !== undefined;
    this.runId = sessionId(this.#name);
    this.allowance = allowance;
    this.earlier = earlier;
    const { workspace, setup } = first.casting;
    this.desk = new ChimeraDesk({
      cwd: workspace.root,
      env: setup.env,
      conversation: this.runId,
      onSettled: (run, text) => this.#settled(run, text),
    });
    this.#release = this.#equip(first.casting);
  }

  /** Throws a `UsageError` for whatever would fail every turn, such as a missing key. Nothing is stored yet. */
  static async open(settings: Settings, options: ChatOptions): Promise<Chat> {
    const { resume, agent } = options;
    const stored = resume === undefined ? undefined : await findChat(resume === true ? undefined : resume, settings);
    const first = await cast(settings, agent ?? stored?.agent);
    const allowance = await Allowance.of(first.casting.setup.config.budget);
    const chat = new Chat(options, first, allowance, stored?.name, stored?.exchanges);
    await chat.#follow(stored !== undefined);
    return chat;
  }

  /** With the model that was last chosen. */
  get settings(): Settings {
    return this.#cast.settings;
  }

  get models(): { current: string; named: string[] } {
    return { current: this.#cast.model, named: Object.keys(this.#cast.casting.setup.config.models ?? {}) };
  }

  redact = (text: string): string => this.#cast.casting.workspace.redact(text);

  async conditions() {
    const { agent, model, binding, casting } = this.#cast;
    const { workspace, permissions, setup } = casting;
    const posture = stricter(binding.definition.posture ?? "full_access", permissions.posture);
    const sandbox = await workspace.shell.sandbox();
    return { agent, model, posture, sandbox, root: workspace.root, warnings: setup.warnings };
  }

  /** For later turns, and for every role of later runs. A model that cannot be used changes nothing. */
  async useModel(model: string): Promise<void> {
    this.#cast = await cast({ ...this.settings, model }, this.#cast.agent);
    await this.#release();
    this.#release = this.#equip(this.#cast.casting);
  }

  /** One turn. It gives the reason if the turn did not complete. */
  async send(prompt: string, signal: AbortSignal, onEvent: (event: RunEvent) => void): Promise<RunError | undefined> {
    const { allowance } = this;
    const minutes = allowance.left("minutes");
    if (minutes === 0) return { kind: "budget", message: "The time is used up." };
    const { casting, binding } = this.#cast;
    let streamed = 0;
    const turn = {
      session: this.#name,
      signal,
      budget: { minutes },
      onApproval: this.approver,
      onEvent(event: RunEvent) {
        if (event.type === "model_call") streamed = 0;
        if (event.type === "text" || event.type === "reasoning") streamed += event.delta.length;
        onEvent(event);
      },
    };
    const { error, substitutions } = await allowance.spending((sponsor) => {
      const opening = (journal: Journal, conversation: Conversation) => {
        this.isStored = true;
        signal.addEventListener("abort", () => allowance.settleStopped(sponsor, conversation, streamed));
        return unreadNotes(journal.past).map(user);
      };
      return runBinding(casting, binding, prompt, turn, { sponsor, opening, start: this.#start(prompt) });
    });
    for (const { to, reason } of substitutions) this.#options.onWarning(`Used ${to}. ${reason}`);
    return error;
  }

  /** Hands a goal to the harness, within what is left of the budget. The model hears the outcome with the next prompt. */
  async pursue(goal: string, options: HarnessOptions, request: GoalOptions): Promise<RunSummary> {
    const { startGoal } = await import("../goal-runner.ts");
    const { cwd, env } = this.settings;
    const run = await this.allowance.spending((sponsor) =>
      startGoal({ ...options, cwd, env }, goal, { ...request, sponsor, forPerson: true }),
    );
    await this.#note(describeGoal(run), goal);
    return run;
  }

  /** Puts questions to the person one at a time, except those that a grant covers. Grants end with the process. */
  get approver(): ((request: ApprovalRequest) => Promise<Answer | undefined>) | undefined {
    const { ask } = this.#options;
    if (!ask || this.settings.unattended) return undefined;
    const put = async (request: ApprovalRequest) => {
      const grant = grantFor(request);
      if (grant && this.#granted.has(grant.key)) return { approved: true };
      if (request.signal.aborted) return undefined;
      const answer = await this.allowance.waiting(ask(request, grant), request.signal);
      if (grant && answer?.approved && answer.lasting) this.#granted.add(grant.key);
      return answer;
    };
    return (request) => {
      const answer = this.#lastQuestion.then(() => put(request));
      this.#lastQuestion = answer.catch(() => {});
      return answer;
    };
  }

  /** Stops the background runs of this process, and gives what another needs to go on with them. */
  async close(hurry: AbortSignal): Promise<HandOver[]> {
    this.#closing = true;
    clearTimeout(this.#following);
    const { workspace, setup } = this.#cast.casting;
    const left = (unit: keyof Limits) => (setup.config.budget[unit] ? this.allowance.left(unit) : undefined);
    try {
      return await handOver(this.desk, { cwd: workspace.root, env: setup.env }, left, hurry);
    } finally {
      await this.#noting;
      await this.#release();
    }
  }

  /** Follows the runs that were left to other processes, by an earlier one of this conversation or at a question. */
  async #follow(all = false): Promise<void> {
    try {
      for (const run of await this.desk.refresh(all)) this.#settled(run, describeRun(run));
      if (!this.#closing) this.#following = setTimeout(() => this.#follow(), followMs).unref();
    } catch (error) {
      this.#options.onWarning(`Runs in other processes are no longer followed. ${messageOf(error)}`);
    }
  }

  #settled(run: ChimeraRun, text: string): void {
    if (this.#closing && !hasEnded(run.status) && run.status !== "waiting" && !run.reason) return;
    this.#note(text);
    this.#options.onSettled(run);
  }

  /** Keeps MCP servers running between turns, until the function that it gives is called. */
  #equip(casting: Casting): () => Promise<void> {
    casting.desk = this.desk;
    casting.warn = this.#options.onWarning;
    const { promise: released, resolve: release } = Promise.withResolvers<void>();
    const held = casting.toolbox.using(() => released);
    return () => {
      release();
      return held;
    };
  }

  #start(title: string) {
    return { title: oneLine(this.redact(title), 100), host: "vera repl", input: { agent: this.#cast.agent } };
  }

  /** A note is a turn without a model call, so that it waits for the current turn, and outlasts the process. */
  #note(text: string, title = text): Promise<unknown> {
    const { workspace, setup } = this.#cast.casting;
    const session = { name: this.#name, root: workspace.root, env: setup.env, start: this.#start(title) };
    const note = paragraphs(section("run_news", this.redact(text)));
    this.#noting = inSession(session, (journal) => {
      this.isStored = true;
      return runPlainly({ workspace, journal }, (scope) => scope.effect("note", "note", () => note));
    }).catch((error) => this.#options.onWarning(`The agent could not be told of this run. ${messageOf(error)}`));
    return this.#noting;
  }
}
