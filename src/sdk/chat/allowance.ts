import { Budget, type Limits, type Sponsor } from "../../agent/budget.ts";
import type { Conversation } from "../../agent/conversation.ts";
import type { TotalUsage } from "../../agent/spend.ts";
import { Journal } from "../../journal/journal.ts";
import { MemoryStore } from "../../journal/memory-store.ts";

/** The one budget of a conversation. It sponsors every turn and run, and its minutes count only while one works. */
export class Allowance {
  readonly #journal: Journal;
  readonly #budget: Budget;
  #sponsored = 0;

  private constructor(journal: Journal, limits: Partial<Limits>) {
    this.#journal = journal;
    this.#budget = new Budget(journal, limits);
  }

  static async of(limits: Partial<Limits>): Promise<Allowance> {
    const journal = await Journal.create(new MemoryStore(), { kind: "plain", host: "application", input: null });
    journal.stopwatch.running = false;
    return new Allowance(journal, limits);
  }

  get limits(): Limits {
    return this.#budget.limits;
  }

  get usage(): TotalUsage {
    return this.#budget.spend.usage;
  }

  get spent(): Limits {
    return { ...this.#budget.spend.charged, minutes: this.#journal.stopwatch.ms / 60_000 };
  }

  left(unit: keyof Limits): number {
    return Math.max(this.limits[unit] - this.spent[unit], 0);
  }

  spending<T>(work: (sponsor: Sponsor) => Promise<T>): Promise<T> {
    this.#journal.stopwatch.running = true;
    return work({ budget: this.#budget, key: `work.${++this.#sponsored}`, caps: [] }).finally(() => {
      this.#journal.stopwatch.running = false;
    });
  }

  /** For the time that a person takes over a question. */
  waiting<T>(answer: Promise<T>, withdrawn: AbortSignal): Promise<T> {
    this.#journal.stopwatch.running = false;
    return answer.finally(() => {
      this.#journal.stopwatch.running = !withdrawn.aborted;
    });
  }

  /**
   * Charges the reply that a person is stopping by an estimate, as a failed try is charged. It would otherwise forfeit
   * the price of the longest possible reply, and a few Ctrl-Cs would use up the budget.
   */
  settleStopped(sponsor: Sponsor, conversation: Conversation, streamedCharacters: number): void {
    const { spend } = this.#budget;
    const ownCall = new RegExp(`^${sponsor.key}/turn\\.\\d+/model\\.\\d+$`);
    const key = [...spend.reserved.keys()].find((key) => ownCall.test(key));
    const model = conversation.agent.route[conversation.routeIndex];
    if (!key || !model) return;
    const { inputTokens } = conversation.draft(model, [], false);
    const outputTokens = Math.ceil(streamedCharacters / 3);
    const usage = { inputTokens, outputTokens, cacheReadTokens: 0, cacheWriteTokens: 0 };
    spend.post({ key, charge: { usage, usd: model.cost(usage) } });
  }
}
