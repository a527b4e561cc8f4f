import { type Limits, requirePrices, type Sponsor } from "../agent/budget.ts";
import { Conversation } from "../agent/conversation.ts";
import { type AgentResult, runConversation } from "../agent/run-agent.ts";
import { foldSession } from "../agent/session.ts";
import type { Journal } from "../journal/journal.ts";
import type { UserMessage } from "../models/types.ts";
import type { TurnOptions } from "./agent-turn.ts";
import { askerOf, type OnApproval } from "./approvals.ts";
import { type Binding, setUpBound } from "./binding.ts";
import type { Casting } from "./casting.ts";
import { eventOf, type RunEvent, shielded } from "./events.ts";
import type { Session } from "./sessions.ts";
import { traced } from "./tracing/tracing.ts";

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

/** What a program that keeps a conversation going adds to each of its turns. */
interface Hosting extends Pick<Session, "start"> {
  sponsor?: Sponsor;
  /** Called once the history is rebuilt. It gives what is said before the prompt. */
  opening?(journal: Journal, conversation: Conversation): UserMessage[];
}

/** One turn of a bound agent, in memory or in a session. */
export function runBinding<T>(
  casting: Casting,
  binding: Binding,
  prompt: string,
  options: RunOptions<T>,
  { start, sponsor, opening }: Hosting = {},
): Promise<AgentResult<T>> {
  const { workspace, permissions, setup, toolbox } = casting;
  const { session, signal, onApproval, onEvent } = options;
  return toolbox.using(async () => {
    const budget = await setup.budgetWith(options.budget);
    const { agent, turn } = await setUpBound(casting, binding, prompt, options);
    requirePrices(budget, agent.route);
    const emit = onEvent && shielded(onEvent);
    const warn = (text: string) => (emit ? emit({ type: "warning", text }) : process.emitWarning(text));
    const tracing = { env: setup.env, redact: workspace.redact, warn, agent: agent.name };

    const run = (journal?: Journal) => {
      const conversation = new Conversation(agent);
      if (journal) foldSession(journal.past, conversation);
      const news = journal && opening?.(journal, conversation);
      const told = news ? { ...turn, preface: [...news, ...(turn.preface ?? [])] } : turn;
      return runConversation(conversation, told, {
        sponsor,
        workspace,
        policy: permissions,
        budget,
        signal,
        journal,
        around: (journal, attempt) => traced(journal, attempt, tracing),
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
      : (await import("./sessions.ts")).inSession(
          { name: session, root: workspace.root, env: setup.env, signal, start },
          run,
        );
  });
}
