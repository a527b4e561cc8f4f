import { type Limits, requirePrices } from "../agent/budget.ts";
import { Conversation } from "../agent/conversation.ts";
import { type AgentResult, runConversation } from "../agent/run-agent.ts";
import { foldSession } from "../agent/session.ts";
import { UsageError } from "../base/errors.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import type { Journal } from "../journal/journal.ts";
import { setUpTurn, type TurnOptions } from "./agent-turn.ts";
import { askerOf, type OnApproval } from "./approvals.ts";
import type { Casting } from "./casting.ts";
import { eventOf, type RunEvent, shielded } from "./events.ts";
import type { ModelChoice } from "./model-choice.ts";

export interface RunOptions<T> extends TurnOptions<T> {
  /** Stores the conversation under this name, and continues it if it is there. */
  session?: string | undefined;
  /** Aborting ends the model call and any command, and the run's outcome is `aborted`. */
  signal?: AbortSignal | undefined;
  onEvent?: ((event: RunEvent) => void) | undefined;
  /** Without it, or when it gives undefined, a call that needs approval is refused. */
  onApproval?: OnApproval | undefined;
  /** For this run, over the runtime's. */
  budget?: Partial<Limits> | undefined;
}

/** A definition, with the model that it was bound to. `exact` refuses one that names a tool which does not exist. */
export type Binding = { definition: AgentDefinition; exact?: boolean } & ModelChoice;

/** One turn of a bound agent, in memory or in a session. */
export function runBinding<T>(
  casting: Casting,
  binding: Binding,
  prompt: string,
  options: RunOptions<T>,
): Promise<AgentResult<T>> {
  const { workspace, permissions, setup, toolbox } = casting;
  const { session, signal, onApproval, onEvent } = options;
  return toolbox.using(async () => {
    const budget = await setup.budgetWith(options.budget);
    const { agent, turn } = await setUpTurn(casting, binding, prompt, options);
    requirePrices(budget, agent.route);
    if (binding.exact) requireTools(binding.definition, toolbox.lacking(binding.definition, agent.tools));
    const emit = onEvent && shielded(onEvent);

    const run = (journal?: Journal) => {
      const conversation = new Conversation(agent);
      if (journal) foldSession(journal.past, conversation);
      return runConversation(conversation, turn, {
        workspace,
        policy: permissions,
        budget,
        signal,
        journal,
        asker: (runId) => askerOf(onApproval, runId),
        onDelta: emit && ((delta, { agent }) => emit({ ...delta, agent })),
        onRecord:
          emit &&
          ((record) => {
            const event = eventOf(record);
            if (event) emit(event);
          }),
      });
    };
    return session === undefined
      ? run()
      : (await import("./sessions.ts")).inSession(session, workspace.root, setup.env, run);
  });
}

export function requireTools({ name }: AgentDefinition, lacking: readonly string[]): void {
  if (lacking.length === 0) return;
  throw new UsageError(
    "unknown_tool",
    `Agent "${name}" names tools that do not exist: ${lacking.join(", ")}. Pass your own to Vera.create({ tools }).`,
  );
}
