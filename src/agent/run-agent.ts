import { advance } from "../journal/attempt.ts";
import { Journal } from "../journal/journal.ts";
import { MemoryStore } from "../journal/memory-store.ts";
import type { Ending, JournalRecord, Stop } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import type { Asker } from "../journal/waits.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Agent, RunContext } from "./agent.ts";
import { Budget, type Limits, requirePrices, type Sponsor } from "./budget.ts";
import { Conversation } from "./conversation.ts";
import type { TurnError } from "./loop.ts";
import type { Substitution } from "./model-call.ts";
import type { Policy } from "./policy.ts";
import { turnKey } from "./session.ts";
import type { TotalUsage } from "./spend.ts";
import { Transcript } from "./transcript.ts";
import { runTurn, type Turn } from "./turn.ts";

export interface PlainRunOptions {
  workspace: Workspace;
  /** `readonly`, with no rules, by default. */
  policy?: Partial<Policy> | undefined;
  budget?: Partial<Limits> | undefined;
  /** A wider budget that its calls must fit too. */
  sponsor?: Sponsor | undefined;
  signal?: AbortSignal | undefined;
  onDelta?: RunContext["onDelta"];
  onRecord?: ((record: JournalRecord) => void) | undefined;
  /** Without an asker, or without its answer, what needs approval is refused. */
  asker?: ((runId: string) => Asker | undefined) | undefined;
  /** A session's journal, to add a turn to. By default nothing is stored. */
  journal?: Journal | undefined;
  /** Calls `attempt`, which runs the program, for example inside a span. */
  around?: ((journal: Journal, attempt: () => Promise<Stop>) => Promise<Stop>) | undefined;
}

export interface RunError {
  kind: TurnError["kind"] | "budget" | "aborted" | "internal";
  message: string;
}

type PlainRun<T> = { runId: string; usage: TotalUsage } & ({ value: T } | { error: RunError });

/** Runs a program that is never resumed: it cannot park, and its budget is its own. */
export async function runPlainly<T>(
  {
    workspace,
    policy,
    budget: limits = {},
    sponsor,
    signal,
    onDelta,
    onRecord,
    asker,
    journal: stored,
    around,
  }: PlainRunOptions,
  program: (scope: Scope, context: RunContext) => Promise<T>,
  endingOf: (value: T) => Ending = () => ({ status: "completed" }),
): Promise<PlainRun<T>> {
  const journal =
    stored ??
    (await Journal.create(new MemoryStore({ forgets: true }), { kind: "plain", host: "application", input: null }));
  const { runId, history } = journal;
  const budget = new Budget(journal, limits, { afresh: true, sponsor });
  if (onRecord) journal.observe(onRecord);
  const person = asker?.(runId);
  const ask: Asker | undefined =
    person && (async (wait, signal) => (await person(wait, signal)) ?? { approved: false });
  const context: RunContext = {
    runId,
    workspace,
    policy: { posture: policy?.posture ?? "readonly", allow: policy?.allow ?? [], deny: policy?.deny ?? [] },
    budget,
    unattended: !ask,
    durable: false,
    notices: [],
    onDelta,
  };
  let returned: { value: T } | undefined;
  const turn = async (scope: Scope) => {
    returned = { value: await program(scope.child(turnKey(history.attempt)), context) };
    return endingOf(returned.value);
  };
  const attempt = () => advance(journal, turn, { signal, ask, timeLimit: budget.timeLimit, replay: false });
  const stop = await (around ? around(journal, attempt) : attempt());
  return { runId, usage: budget.spend.usage, ...((stop.returned && returned) || { error: errorOf(stop) }) };
}

function errorOf({ status, reason, message }: Stop): RunError {
  if (reason === "budget") return { kind: "budget", message: message ?? "" };
  return status === "failed"
    ? { kind: "internal", message: message ?? "" }
    : { kind: "aborted", message: "The run was aborted." };
}

interface AgentRun {
  runId: string;
  /** All visible text of the turn, intermediate replies included. A continuation starts it afresh. */
  text: string;
  /** Those that last replied, or else that were to. */
  provider: string;
  model: string;
  /** Subagents included. */
  usage: TotalUsage;
  substitutions: Substitution[];
}

/** `reply` is the final reply, and `output` what the schema made of it. */
export type AgentResult<T> = AgentRun &
  (
    | { outcome: "completed"; reply: string; output: T; error?: undefined }
    | { outcome: "failed" | "aborted"; error: RunError; reply?: string; output?: undefined }
  );

export async function runConversation<T>(
  conversation: Conversation,
  turn: Turn<T>,
  options: PlainRunOptions,
): Promise<AgentResult<T>> {
  const { transcript = new Transcript() } = turn;
  const run = await runPlainly(
    options,
    (scope, context) => runTurn(scope, context, conversation, { ...turn, transcript }),
    (result) =>
      result.outcome === "failed"
        ? { status: "failed", message: result.error.message }
        : { status: "completed", result: { output: transcript.reply } },
  );
  const name = transcript.model ?? conversation.agent.route[0].name;
  const slash = name.indexOf("/");
  const { text, reply, substitutions } = transcript;
  const common = {
    runId: run.runId,
    text,
    provider: name.slice(0, slash),
    model: name.slice(slash + 1),
    usage: run.usage,
    substitutions,
  };
  if ("error" in run)
    return { outcome: run.error.kind === "aborted" ? "aborted" : "failed", ...common, error: run.error };
  const result = run.value;
  if (result.outcome === "failed")
    return { outcome: "failed", ...common, ...(result.error.kind === "output" && { reply }), error: result.error };
  const output = result.outcome === "completed" && turn.output ? { output: result.output } : {};
  return { outcome: "completed", ...common, reply, ...(output as { output: T }) };
}

/** One turn of one agent, with nothing written to disk but what its tools write. */
export async function runAgent<T = undefined>(
  agent: Agent,
  prompt: string,
  options: Omit<PlainRunOptions, "journal"> & Pick<Turn<T>, "output" | "maxModelCalls">,
): Promise<AgentResult<T>> {
  requirePrices(options.budget ?? {}, agent.route);
  return runConversation(
    new Conversation(agent),
    { prompt, output: options.output, maxModelCalls: options.maxModelCalls },
    options,
  );
}
