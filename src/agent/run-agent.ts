import { advance } from "../journal/attempt.ts";
import { Journal } from "../journal/journal.ts";
import { MemoryStore } from "../journal/memory-store.ts";
import type { JournalRecord, Stop } from "../journal/records.ts";
import type { Scope } from "../journal/scope.ts";
import type { Workspace } from "../workspace/types.ts";
import type { Agent, RunContext } from "./agent.ts";
import { Budget, type Limits, requirePrices } from "./budget.ts";
import { Conversation } from "./conversation.ts";
import { runTurn, type Turn, type TurnError } from "./loop.ts";
import type { Policy } from "./policy.ts";
import type { TotalUsage } from "./spend.ts";

export interface PlainRunOptions {
  workspace: Workspace;
  /** `readonly`, with no rules, by default. */
  policy?: Partial<Policy> | undefined;
  budget?: Partial<Limits> | undefined;
  signal?: AbortSignal | undefined;
  onDelta?: RunContext["onDelta"];
  onRecord?: ((record: JournalRecord) => void) | undefined;
}

export interface RunError {
  kind: TurnError["kind"] | "budget" | "aborted" | "internal";
  message: string;
}

type PlainRun<T> = { runId: string; usage: TotalUsage } & ({ value: T } | { error: RunError });

/** Runs a program that need not outlive its process. Nothing is stored, and what would need approval is refused. */
export async function runPlainly<T>(
  agents: readonly Agent[],
  { workspace, policy, budget: limits = {}, signal, onDelta, onRecord }: PlainRunOptions,
  program: (scope: Scope, context: RunContext) => Promise<T>,
): Promise<PlainRun<T>> {
  requirePrices(
    limits,
    agents.flatMap(({ route }) => route),
  );
  const journal = await Journal.create(new MemoryStore(), { kind: "plain", host: "application", input: null });
  const budget = new Budget(journal, limits);
  if (onRecord) journal.observe(onRecord);
  const context: RunContext = {
    workspace,
    policy: { posture: policy?.posture ?? "readonly", allow: policy?.allow ?? [], deny: policy?.deny ?? [] },
    budget,
    unattended: true,
    durable: false,
    notices: [],
    onDelta,
  };
  let returned: { value: T } | undefined;
  const stop = await advance(
    journal,
    async (scope) => {
      returned = { value: await program(scope, context) };
      return { status: "completed" };
    },
    { signal, timeLimit: budget.timeLimit },
  );
  return { runId: journal.runId, usage: budget.spend.usage, ...(returned ?? { error: errorOf(stop) }) };
}

function errorOf({ status, message }: Stop): RunError {
  if (status === "interrupted") return { kind: "aborted", message: "The run was aborted." };
  return { kind: status === "paused" ? "budget" : "internal", message: message ?? status };
}

export type AgentResult<T> = { runId: string; usage: TotalUsage; text: string } & (
  | { outcome: "completed"; reply: string; output: T }
  | { outcome: "failed" | "aborted"; error: RunError }
);

/** One turn of one agent, with nothing written to disk but what its tools write. */
export async function runAgent<T = undefined>(
  agent: Agent,
  prompt: string,
  options: PlainRunOptions & Pick<Turn<T>, "output" | "maxModelCalls">,
): Promise<AgentResult<T>> {
  const turn = { prompt, output: options.output, maxModelCalls: options.maxModelCalls };
  const run = await runPlainly([agent], options, (scope, context) =>
    runTurn(scope, context, new Conversation(agent), turn),
  );
  const { runId, usage } = run;
  if ("value" in run) return { runId, usage, ...run.value } as AgentResult<T>;
  return { runId, usage, text: "", outcome: run.error.kind === "aborted" ? "aborted" : "failed", error: run.error };
}
