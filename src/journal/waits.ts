import { sha256 } from "../base/text.ts";
import { isUnder } from "./flights.ts";
import { type Journal, postAnswer } from "./journal.ts";
import { type Answer, type AnswerEntry, type Question, type Wait, waitIdOf } from "./records.ts";

/** Puts a question to a person. Undefined leaves it open. `signal` aborts when it needs no answer any more. */
export type Asker = (wait: Wait, signal: AbortSignal) => Promise<Answer | undefined>;

interface Open {
  /** The effects that wait for the answer. */
  askers: string[];
  answered: Promise<Answer>;
  resolve: (answer: Answer) => void;
  asking: AbortController | undefined;
}

/** The questions that one attempt has open, and the answers that arrive for them. */
export class Waits {
  readonly #journal: Journal;
  readonly #asker: Asker | undefined;
  readonly #open = new Map<string, Open>();
  readonly #onAsked: (error?: unknown) => void;

  /** `onAsked` is called each time the asker has returned or failed. */
  constructor(journal: Journal, asker: Asker | undefined, onAsked: (error?: unknown) => void) {
    this.#journal = journal;
    this.#asker = asker;
    this.#onAsked = onAsked;
  }

  /** Whether a person has a question in front of them. */
  get asking(): boolean {
    return [...this.#open.values()].some((open) => open.asking);
  }

  record(key: string, question: Question): Wait {
    return this.#journal.append({ type: "wait", key, wait: waitFor(key, question) }).wait;
  }

  /** The answer, if a person has given it already; else a promise of it. */
  ask(key: string, question: Question, effect: string): Answer | Promise<Answer> {
    const { hash } = waitFor(key, question);
    const answer = this.#journal.history.answerTo(hash);
    if (answer) return answer;
    const open = this.#open.get(hash) ?? this.#put(this.record(key, question));
    open.askers.push(effect);
    return open.answered;
  }

  /** Takes back what only effects under `path` wait for, and returns the keys of those waits. */
  abandon(path: string): string[] {
    return [...this.#journal.history.waits].flatMap(([key, { hash }]) => {
      const open = this.#open.get(hash);
      if (!open) return isUnder(path, key) ? key : [];
      open.askers = open.askers.filter((effect) => !isUnder(path, effect));
      if (open.askers.length > 0) return [];
      open.asking?.abort();
      this.#open.delete(hash);
      return key;
    });
  }

  receive(answer: AnswerEntry): void {
    const { history } = this.#journal;
    if (!history.isGenuine(answer) || !history.asked.has(answer.hash) || history.answerTo(answer.hash)) return;
    this.#journal.append(answer);
    const open = this.#open.get(answer.hash);
    this.#open.delete(answer.hash);
    open?.asking?.abort();
    open?.resolve({ approved: answer.approved, reason: answer.reason });
  }

  /** Takes every question off the screen. They stay open in the journal. */
  withdraw(): void {
    for (const open of this.#open.values()) {
      open.asking?.abort();
      open.asking = undefined;
    }
  }

  #put(wait: Wait): Open {
    const { promise: answered, resolve } = Promise.withResolvers<Answer>();
    const open: Open = { askers: [], asking: this.#asker && new AbortController(), answered, resolve };
    this.#open.set(wait.hash, open);
    if (this.#asker) this.#consult(this.#asker, wait, open).then(() => this.#onAsked(), this.#onAsked);
    return open;
  }

  async #consult(asker: Asker, wait: Wait, open: Open): Promise<void> {
    const { store, runId, writer } = this.#journal;
    await writer.flush();
    const signal = open.asking?.signal;
    if (!signal || signal.aborted) return;
    const answer = await asker(wait, signal).catch((error) => (signal.aborted ? undefined : Promise.reject(error)));
    // It goes through the store like any other process's answer, so that only the first one counts.
    const standing = answer && !signal.aborted ? await postAnswer(store, runId, wait.hash, answer) : undefined;
    if (standing && !signal.aborted) this.receive(standing as AnswerEntry);
    open.asking = undefined;
  }
}

function waitFor(key: string, { type, summary, detail, reason, limit }: Question): Wait {
  const hash = sha256(JSON.stringify([key, type, summary, detail, reason]));
  return { id: waitIdOf(hash), hash, type, summary, detail, reason, limit };
}
