import { clip } from "../base/text.ts";
import type { ChimeraRun } from "../sdk/chimeras/types.ts";

/** The names under which pi keeps what the extension gives it. */
export const kinds = {
  status: "chimeras",
  note: "chimera-note",
  report: "chimera-report",
  question: "chimera-question",
} as const;

/** A run as pi's session stores it, to draw it again later. */
export interface ShownRun extends ChimeraRun {
  output: string | null;
}

export interface Shown {
  runs: ShownRun[];
}

/** A tool's reply, a note, a report or a question. */
export interface Said extends Partial<Shown> {
  text: string;
  isError?: boolean | undefined;
}

/** The whole output is in the run's folder. */
const outputLimit = 8000;

const asText = (output: unknown) => (typeof output === "string" ? output : JSON.stringify(output, null, 2));

export const shown = (runs: readonly ChimeraRun[]): Shown => ({
  runs: runs.map((run) => ({ ...run, output: run.output === null ? null : clip(asText(run.output), outputLimit) })),
});
