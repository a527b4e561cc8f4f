import { UsageError } from "../../base/errors.ts";
import { oneLine, plural } from "../../base/text.ts";
import { readDefinitionText } from "../../catalog/definition-text.ts";
import type { Remark } from "../../catalog/front-matter.ts";

export interface Place {
  file: string;
  line: number;
}

/** A name, with the place where it is written. */
export interface Mention extends Place {
  name: string;
}

const maxShown = 100;

/** An author's words, in a message. */
export const quote = (text: string): string => `"${oneLine(text, 100)}"`;

const located = ({ file, line }: Place, message: string) => `${file}:${line}: ${message}`.replaceAll("\n", " ");

/** One pass over a flow's files. It goes on after a mistake, so that all of them are reported together. */
export class Reading {
  /** A real path, which no file may lead out of. */
  readonly project: string;
  readonly #mistakes = new Set<string>();
  readonly #warnings = new Set<string>();

  constructor(project: string) {
    this.project = project;
  }

  get mistakes(): number {
    return this.#mistakes.size;
  }

  mistake(at: Place, message: string): undefined {
    this.#mistakes.add(located(at, message));
  }

  warn(at: Place, message: string): undefined {
    this.#warnings.add(located(at, message));
  }

  remarks(file: string, remarks: readonly Remark[]): void {
    for (const { line = 1, message, fatal } of remarks) this[fatal ? "mistake" : "warn"]({ file, line }, message);
  }

  /** A file's text. If it cannot be read, the mistake is `at` the line that asks for it. */
  text(file: string, at: Place, subject: string): string | undefined {
    try {
      return readDefinitionText(file, this.project);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return this.mistake(at, `${subject} ${error.message}`);
    }
  }

  /** Throws the mistakes, if there are any, and else gives the warnings. */
  finish(flow: string): string[] {
    const inOrder = (lines: Set<string>) => [...lines].sort(new Intl.Collator("en", { numeric: true }).compare);
    const mistakes = inOrder(this.#mistakes);
    if (mistakes.length === 0) return inOrder(this.#warnings);
    const shown = mistakes.length > maxShown ? ` (the first ${maxShown} are shown)` : "";
    const heading = `The flow ${quote(flow)} has ${plural(mistakes.length, "mistake")}${shown}:`;
    throw new UsageError("bad_flow", [heading, ...mistakes.slice(0, maxShown)].join("\n"));
  }
}
