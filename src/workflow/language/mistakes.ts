import { oneLine, printable } from "../../base/text.ts";

/** Something wrong in a workflow file. Lines and columns count from 1; `message` and `suggestion` are sentences. */
export interface Mistake {
  file: string;
  line: number;
  column: number;
  message: string;
  suggestion: string;
}

/** One line, in the form that editors link to. */
export const describeMistake = ({ file, line, column, message, suggestion }: Mistake): string =>
  printable(`${file}:${line}:${column}: ${message} ${suggestion}`).replaceAll("\n", "\\n");

/** A mistake of a whole file or folder, from a phrase of the catalog's form: "what is wrong; what to do". */
export function mistakeOfFile(file: string, phrase: string): Mistake {
  const [fault, advice = "check the path and its permissions"] = phrase.split("; ");
  const suggestion = `${advice.charAt(0).toUpperCase()}${advice.slice(1)}.`;
  return { file, line: 1, column: 1, message: `This ${fault}.`, suggestion };
}

const maxMistakes = 100;

type Lazy<T> = T | (() => T);

/** Collects the mistakes of one file. */
export class Report {
  readonly file: string;
  readonly #lineStarts: number[];
  readonly #mistakes = new Map<string, Mistake>();
  #added = 0;

  constructor(file: string, source: string) {
    this.file = file;
    this.#lineStarts = [0, ...Array.from(source.matchAll(/\n/g), ({ index }) => index + 1)];
  }

  /** How many times `add` was called, so that a caller can tell whether some part had a mistake. */
  get count(): number {
    return this.#added;
  }

  /** Once it is, further mistakes are dropped, and searching for their suggestions is wasted. */
  get full(): boolean {
    return this.#added > maxMistakes;
  }

  /** In the order of the file. */
  get mistakes(): Mistake[] {
    const found = [...this.#mistakes.values()].sort((a, b) => a.line - b.line || a.column - b.column);
    const last = found.at(-1);
    if (!this.full || !last) return found;
    const message = `There are more mistakes than the limit of ${maxMistakes} that are shown.`;
    return [...found, { ...last, message, suggestion: "Correct these, and check again." }];
  }

  place(offset: number): { line: number; column: number } {
    let [low, high] = [0, this.#lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return { line: low + 1, column: offset - (this.#lineStarts[low] ?? 0) + 1 };
  }

  /** `at` is an offset in the file. What aliases repeat is reported once. */
  add(at: Lazy<number>, message: string, suggestion: Lazy<string>): void {
    this.#added++;
    if (this.full) return;
    const offset = typeof at === "function" ? at() : at;
    this.#mistakes.set(`${offset} ${message}`, {
      file: this.file,
      ...this.place(offset),
      message: oneLine(message, 700),
      suggestion: oneLine(typeof suggestion === "function" ? suggestion() : suggestion, 700),
    });
  }
}
