import type { RootContent } from "mdast";
import type { Mention, Place } from "./reading.ts";

/** A step as the flow's main file gives it, before its brief is read. */
export interface ListedStep extends Place {
  id: string;
  title?: string | undefined;
  briefFile: string;
  summaryFile: string;
  /** Undefined leaves the choice to the brief. */
  agents?: Mention[] | undefined;
  dependsOn: Mention[];
  /** What else the main file says of it, such as its input. */
  notes: string;
  criteria: string[];
}

/** What the reader of a layout makes of the main file. */
export interface Outline {
  steps: ListedStep[];
  /** The blocks that list the steps. The others are the goal and its background. */
  used: Set<RootContent>;
}

/** An id becomes part of a path, so it is one plain name. */
export const isId = (text: string): boolean => /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.-]{0,79}$/u.test(text);
export const idRule = "use up to 80 letters, digits, dots, underscores and hyphens";

/** The names in a phrase such as `pm (lead)、developer and ops`. */
export const namesIn = (phrase: string, at: Place): Mention[] =>
  phrase
    .normalize("NFKC")
    .replace(/\([^()]*\)/g, " ")
    .split(/->|[\s,、;+&→[\]"'@。]|(?<=\w ?)[和与及](?= ?\w)/)
    .map((name) => name.replace(/\.$/, ""))
    .filter((name) => name !== "" && name !== "and")
    .map((name) => ({ file: at.file, line: at.line, name }));
