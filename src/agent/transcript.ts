import type { ModelReplied, Substitution } from "./model-call.ts";

/** What a turn has shown so far. The caller may own it, so as to have it after an abort too. */
export class Transcript {
  /** `provider/id` of the model that last replied. */
  model: string | undefined;
  readonly substitutions: Substitution[] = [];
  /** The text of its latest reply. */
  reply = "";
  /** What has streamed of a reply that has not ended. */
  partial = "";
  #texts: string[] = [];

  /** All visible text, intermediate replies included. */
  get text(): string {
    return [...this.#texts, ...(this.partial ? [this.partial] : [])].join("\n\n");
  }

  add({ model, message, stop }: ModelReplied): void {
    this.model = model;
    this.reply = message.text;
    this.partial = "";
    if (message.text && stop !== "refusal") this.#texts.push(message.text);
  }

  note(substitutions: readonly Substitution[] = []): void {
    for (const next of substitutions) {
      if (!this.substitutions.some(({ from, to }) => from === next.from && to === next.to))
        this.substitutions.push(next);
    }
  }

  startAfresh(): void {
    this.#texts = [];
  }
}
