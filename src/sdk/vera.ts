import type { Limits } from "../agent/budget.ts";
import type { AgentResult } from "../agent/run-agent.ts";
import { UsageError } from "../base/errors.ts";
import type { AgentDefinition } from "../catalog/agent-definition.ts";
import { efforts } from "../models/types.ts";
import type { Tool } from "../tools/tool.ts";
import { type RunOptions, runBinding } from "./agent-run.ts";
import { turnOptions } from "./agent-turn.ts";
import type { OnApproval } from "./approvals.ts";
import { bind, bindNow } from "./binding.ts";
import { Casting } from "./casting.ts";
import type { BoundWorkflow, Stored, Workflow, WorkflowHost } from "./define-workflow.ts";
import { chooseModel, type ModelChoice, routeFor } from "./model-choice.ts";
import { chosen, configuredPermissions } from "./permissions.ts";
import { type RuntimeOptions, requireKnown, runtimeOptions, setUp } from "./setup.ts";

export interface VeraOptions extends Omit<RuntimeOptions, "cwd">, WorkflowHost {
  /** The folder that agents work in; the current one by default. */
  workspace?: string | undefined;
  /** The application's own, from `defineTool`. */
  tools?: readonly Tool[] | undefined;
  onApproval?: OnApproval | undefined;
}

export interface BoundAgent {
  /**
   * Runs one turn. It rejects only for a mistake that shows before any model call, such as an unknown model or agent,
   * or for a session that cannot be stored. Every other failure is in the result.
   */
  run<T = undefined>(prompt: string, options?: RunOptions<T>): Promise<AgentResult<T>>;
  /** The model and tools that a run would start with. */
  describe(): Promise<{
    provider: string;
    model: string;
    contextTokens: number;
    maxOutputTokens: number;
    tools: string[];
  }>;
}

/** The embedded runtime. It holds settings and nothing else, so there is nothing to close. */
export class Vera {
  readonly #options: VeraOptions;
  readonly #casting: Casting;

  private constructor(options: VeraOptions, casting: Casting) {
    this.#options = options;
    this.#casting = casting;
  }

  /** `posture` is the ceiling for every agent of this runtime, and `readonly` by default. */
  static async create(options: VeraOptions = {}): Promise<Vera> {
    const common = runtimeOptions.filter((option) => option !== "cwd");
    requireKnown(options, ["workspace", ...common, "tools", "onApproval", "host", "store", "clock"]);
    const setup = await setUp({ ...options, cwd: options.workspace });
    return new Vera(
      options,
      new Casting(setup, chosen(configuredPermissions(setup, "readonly"), options), options.tools),
    );
  }

  /** What a person should know about the settings, such as those of an untrusted project that are ignored. */
  get warnings(): readonly string[] {
    return this.#casting.setup.warnings;
  }

  /** The limits that the config or the options set for each run. */
  get budget(): Readonly<Partial<Limits>> {
    return { ...this.#casting.setup.config.budget };
  }

  /** Binds a definition, or the catalog's agent of that name. `choice` overrides the definition's model. */
  agent(role: AgentDefinition | string, choice: ModelChoice = {}): BoundAgent {
    const casting = this.#casting;
    requireKnown(choice, ["model", "effort"]);
    if (choice.effort !== undefined && !efforts.includes(choice.effort)) {
      throw new UsageError("bad_option", `The effort must be one of ${efforts.join(", ")}.`);
    }
    const now = typeof role === "string" ? undefined : bindNow(casting, role);
    const binding = async () => ({ ...(now ?? (await bind(casting, role))), ...choice });
    return {
      run: async (prompt, options = {}) => {
        requireKnown(options, [...turnOptions, "session", "signal", "onEvent", "onApproval", "budget"]);
        return runBinding(casting, await binding(), prompt, {
          ...options,
          onApproval: options.onApproval ?? this.#options.onApproval,
        });
      },
      describe: async () => {
        const { definition } = await binding();
        const [{ adapter, id, contextTokens, maxOutputTokens }] = await routeFor(
          casting.setup,
          (await chooseModel(casting.setup, definition, choice)).choice,
        );
        const tools = await casting.toolbox.using(() => casting.toolsFor(definition));
        return {
          provider: adapter.provider,
          model: id,
          contextTokens,
          maxOutputTokens,
          tools: tools.map(({ name }) => name),
        };
      },
    };
  }

  /** Binds a durable workflow. Its runs are stored under `.chimera` in the workspace. */
  workflow<Input, Output>(workflow: Workflow<Input, Output>): BoundWorkflow<Input, Output> {
    const runner = async () =>
      new (await import("./workflow-runner.ts")).WorkflowRunner<Input, Stored<Output>>(
        workflow,
        this.#casting,
        this.#options,
      );
    return {
      run: async (input, options) => (await runner()).run(input as Input, options),
      resume: async (runId, options) => (await runner()).resume(runId, options),
    };
  }
}
