import type { Limits } from "../agent/budget.ts";
import { defined } from "../base/defined.ts";
import { UsageError } from "../base/errors.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import { Journal } from "../journal/journal.ts";
import type { Store } from "../journal/store.ts";
import type { Tool } from "../tools/tool.ts";
import { askerOf } from "./approvals.ts";
import { Casting } from "./casting.ts";
import type { Workflow, WorkflowHost, WorkflowOptions } from "./define-workflow.ts";
import { type Attempt, attemptRun, standsAsItIs } from "./durable-attempt.ts";
import { shielded } from "./events.ts";
import { keylessJson } from "./keyless.ts";
import { onResume, type Permissions } from "./permissions.ts";
import { type Pinned, type Resumption, recall, remember } from "./pinned.ts";
import { postSign, storeIn } from "./run-folders.ts";
import { applicationHost } from "./run-origin.ts";
import { languageOf, type RunSummary } from "./run-summary.ts";
import { requireKnown } from "./setup.ts";
import { runWorkflow } from "./workflow-program.ts";
import { Retries } from "./workflow-retries.ts";

type Host = WorkflowHost & { tools?: readonly Tool[] | undefined };
type PinnedWorkflow<Input> = Pinned & { input: Input; agents: AgentDefinition[] };

const runOptions = ["budget", "signal", "onEvent", "onApproval"] as const;

/** Starts and resumes the runs of one TypeScript workflow. */
export class WorkflowRunner<Input, Output> {
  readonly #workflow: Workflow<Input, unknown>;
  readonly #casting: Casting;
  readonly #host: Host;
  readonly #store: Store;

  constructor(workflow: Workflow<Input, unknown>, casting: Casting, host: Host) {
    this.#workflow = workflow;
    this.#casting = casting;
    this.#host = host;
    this.#store = host.store ?? storeIn(casting.workspace.root, casting.setup.env);
  }

  async run(input: Input, options: WorkflowOptions = {}): Promise<RunSummary<Output>> {
    requireKnown(options, runOptions);
    const pinned = await pinWorkflow(this.#casting, input, options.budget);
    const { host = applicationHost(), clock } = this.#host;
    const journal = await Journal.create(
      this.#store,
      { kind: "workflow", title: this.#workflow.name, host, input: pinned },
      clock,
    );
    return journal.closingAfter(() => this.#attempt(journal, pinned.permissions, undefined, options));
  }

  async resume(
    runId: string,
    options: WorkflowOptions & { note?: string | undefined } = {},
  ): Promise<RunSummary<Output>> {
    requireKnown(options, [...runOptions, "note"]);
    const journal = await Journal.open(this.#store, runId, this.#host.clock);
    return journal.closingAfter(async () => {
      const { start } = journal.history;
      const { kind, title } = start;
      if (kind !== "workflow" || title !== this.#workflow.name || languageOf(start) === "yaml") {
        throw new UsageError(
          "other_run",
          `Run ${runId} is the ${kind} "${title}", not the workflow "${this.#workflow.name}".`,
        );
      }
      const over = standsAsItIs<Output>(journal);
      if (over) return over;
      const { permissions: current, workspace } = this.#casting;
      const { permissions } = onResume(recall(journal.past).pinned.permissions, undefined, current, {});
      const resumption = {
        budget: defined(options.budget),
        logs: [],
        note: options.note && workspace.redact(options.note),
      };
      return this.#attempt(journal, permissions, resumption, options);
    });
  }

  async #attempt(
    journal: Journal,
    permissions: Permissions,
    resumption: Resumption | undefined,
    options: WorkflowOptions,
  ) {
    const { remembered } = recall(journal.past);
    const casting = new Casting(this.#casting.setup, permissions, this.#host.tools);
    const { setup, workspace } = casting;
    const limits = await setup.budgetWith((resumption ? remember(remembered, resumption) : remembered).budget);
    if (!this.#host.store) postSign(journal.runId, workspace.root, setup.env);
    return attemptWorkflow<Output>(journal, this.#workflow as Workflow<unknown, unknown>, {
      casting,
      limits,
      resumption,
      ask: askerOf(options.onApproval ?? this.#host.onApproval, journal.runId),
      signal: options.signal,
      emit: options.onEvent && shielded(options.onEvent),
    });
  }
}

/** What a new run pins. It takes no model and no key. */
export async function pinWorkflow<Input>(
  casting: Casting,
  input: Input,
  budget: Partial<Limits> | undefined,
): Promise<PinnedWorkflow<Input>> {
  keylessJson(casting.workspace, input, "bad_input", "A workflow's input");
  await casting.setup.budgetWith(budget);
  const { permissions } = casting;
  return { input, agents: await casting.catalogAgents(), permissions, budget: defined(budget), logs: [] };
}

export function attemptWorkflow<Output>(
  journal: Journal,
  workflow: Workflow<unknown, unknown>,
  attempt: Pick<Attempt, "casting" | "limits" | "resumption" | "ask" | "signal" | "emit">,
): Promise<RunSummary<Output>> {
  const { runId, past } = journal;
  const { casting } = attempt;
  const { agents, input } = journal.history.start.input as PinnedWorkflow<unknown>;
  const retries = new Retries(past);
  casting.pinDelegates(agents);
  return casting.toolbox.using(() =>
    attemptRun<Output>(
      journal,
      { ...attempt, agents: [], superseded: (key) => retries.supersede(key) },
      (scope, context) =>
        runWorkflow(scope, workflow, input, {
          runId,
          casting,
          context: { ...context, handlesFailures: true },
          retries,
        }),
    ),
  );
}
