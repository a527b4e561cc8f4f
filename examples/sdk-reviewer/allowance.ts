export interface Amount {
  usd: number;
  tokens: number;
}

/** How many passes run at once. */
export const slots = 4;

/**
 * One budget and one limit on concurrency for a whole review. The SDK's budget is per run, so each pass borrows a share
 * of what is left and returns what it did not spend. The shares that are out never add up to more than there is.
 */
export class Allowance {
  readonly #free: Amount;
  #freeSlots = slots;
  readonly #waiting: { size: number; start(share: Amount): void }[] = [];

  constructor(total: Amount) {
    this.#free = { ...total };
  }

  /** Waits its turn for `size` slots, and runs `work` with their share. All the slots get all that is left. */
  async lend<Result extends { spent: Amount }>(
    size: number,
    work: (share: Amount) => Promise<Result>,
  ): Promise<Result> {
    const share = await new Promise<Amount>((start) => {
      this.#waiting.push({ size, start });
      this.#admit();
    });
    let spent = { usd: 0, tokens: 0 };
    try {
      const result = await work(share);
      spent = result.spent;
      return result;
    } finally {
      this.#free.usd += share.usd - spent.usd;
      this.#free.tokens += share.tokens - spent.tokens;
      this.#freeSlots += size;
      this.#admit();
    }
  }

  #admit(): void {
    for (let next = this.#waiting[0]; next && next.size <= this.#freeSlots; next = this.#waiting[0]) {
      const part = next.size / this.#freeSlots;
      const share = { usd: this.#free.usd * part, tokens: Math.floor(this.#free.tokens * part) };
      this.#free.usd -= share.usd;
      this.#free.tokens -= share.tokens;
      this.#freeSlots -= next.size;
      this.#waiting.shift();
      next.start(share);
    }
  }
}
