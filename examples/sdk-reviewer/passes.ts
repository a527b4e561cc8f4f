import { type AgentDefinition, UsageError, type Vera } from "vera";
import type * as z from "zod";
import { Allowance, type Amount, slots } from "./allowance.ts";
import { defaultBudget, type Options } from "./options.ts";
import type { Problem, Report } from "./report/report.ts";

export interface Settings extends Pick<Options, "task" | "model" | "configFile" | "budget"> {
  signal: AbortSignal;
  progress(line: string): void;
}

type Outcome<Output> = { output: Output } | { problem: Problem };

interface Pass<Output> {
  agent: AgentDefinition;
  prompt: string;
  /** The diff. Passes that are given the same one read it from the provider's cache. */
  shared: string;
  output: z.ZodType<Output>;
}

/** Every other pass would fail in the same way. */
const fatalKinds = ["auth", "quota"];

export const noUsage = (): Report["usage"] => ({
  inputTokens: 0,
  outputTokens: 0,
  cacheReadTokens: 0,
  cacheWriteTokens: 0,
  usd: 0,
});

/** Runs a review's passes, a few at a time and within one budget, and adds up what they use. */
export class Passes {
  readonly usage = noUsage();
  readonly models = new Set<string>();
  readonly #vera: Vera;
  readonly #settings: Settings;
  readonly #total: Amount;
  readonly #allowance: Allowance;
  #warned = false;
  #fatal: Problem | undefined;

  constructor(vera: Vera, settings: Settings) {
    const { usd, tokens } = settings.budget;
    this.#vera = vera;
    this.#settings = settings;
    const usual = (unit: keyof Amount) => Math.min(defaultBudget[unit], vera.budget[unit] ?? Number.POSITIVE_INFINITY);
    this.#total = { usd: usd ?? usual("usd"), tokens: tokens ?? usual("tokens") };
    this.#allowance = new Allowance(this.#total);
  }

  async run<Output>(pass: Pass<Output>): Promise<Outcome<Output>> {
    for (const size of [1, slots]) {
      const { outcome } = await this.#allowance.lend(size, (share) => this.#attempt(pass, share));
      // A pass that outgrew its share tries once more, alone, with all that is left.
      if ("output" in outcome || outcome.problem.kind !== "budget") return outcome;
    }
    const { usd, tokens } = this.#total;
    const [dollars, flag] = this.#warned ? ["", ""] : [`$${usd} and `, "--budget-usd or "];
    const message = `The budget of ${dollars}${tokens} tokens has no room left. Raise ${flag}--budget-tokens.`;
    return { problem: { kind: "budget", message } };
  }

  async #attempt<Output>(pass: Pass<Output>, share: Amount): Promise<{ outcome: Outcome<Output>; spent: Amount }> {
    this.#settings.signal.throwIfAborted();
    const skipped = this.#fatal ?? (share.usd > 0 && share.tokens > 0 ? undefined : { kind: "budget", message: "" });
    if (skipped) return { outcome: { problem: skipped }, spent: { usd: 0, tokens: 0 } };

    const result = await this.#runWithin(pass, share);
    this.#settings.signal.throwIfAborted();

    const spent = this.#charge(`${result.provider}/${result.model}`, result.usage);
    if (result.outcome === "completed") return { outcome: { output: result.output }, spent };
    const { kind, message } = result.error;
    if (fatalKinds.includes(kind)) this.#fatal = { kind, message };
    return { outcome: { problem: { kind, message } }, spent };
  }

  /** A model with no known price, such as a local one, is held to the token limit, unless the user asked for dollars. */
  async #runWithin<Output>({ agent, prompt, ...pass }: Pass<Output>, share: Amount) {
    const options = { ...pass, outputRetries: 2, maxModelCalls: 40, signal: this.#settings.signal };
    const run = (budget: Partial<Amount>) => this.#vera.agent(agent).run(prompt, { ...options, budget });
    try {
      return await run(share);
    } catch (cause) {
      if (!(cause instanceof UsageError && cause.code === "unknown_price")) throw cause;
      if (this.#vera.budget.usd !== undefined) throw cause;
      if (this.#settings.budget.usd !== undefined) {
        const fix = 'Add it under "prices" in the config, or use --budget-tokens.';
        throw new UsageError(cause.code, `--budget-usd cannot be kept: a model's price is not known. ${fix}`, {
          cause,
        });
      }
      if (!this.#warned)
        this.#settings.progress(`A model's price is not known, so the only limit is ${this.#total.tokens} tokens.`);
      this.#warned = true;
      return run({ tokens: share.tokens });
    }
  }

  #charge(model: string, usage: Report["usage"]): Amount {
    if (usage.inputTokens > 0) {
      this.models.add(model);
      this.usage.usd = this.usage.usd === null || usage.usd === null ? null : this.usage.usd + usage.usd;
    }
    for (const key of ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"] as const)
      this.usage[key] += usage[key];
    return { usd: usage.usd ?? 0, tokens: usage.inputTokens - usage.cacheReadTokens + usage.outputTokens };
  }
}
