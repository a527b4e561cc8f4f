import type { RecordedRuling } from "../../harness/critique.ts";
import type { Place } from "./outline.ts";

/** One thing that happened in a run. An action's beginning and end are one entry. */
export interface Entry extends Partial<Place> {
  /** Its position among the run's entries. */
  index: number;
  type: "prompt" | "reply" | "tool" | "hook" | "check" | "tests" | "verdict" | "plan" | "question" | "answer" | "note";
  /** `running` and `stopped` are actions that have not ended, and never will. */
  status: "plain" | "running" | "stopped" | "waiting" | "done" | "failed";
  /** The agent or hook, or `Baseline` for a check that ran ahead of the work. */
  who?: string | undefined;
  /** One line. */
  title: string;
  /** The time of day, and the run's running time, at which it began. */
  at: number;
  ran: number;
  ms?: number | undefined;
}

export type Block =
  | {
      /** `data` is JSON, and `output` what a command or tool gave. */
      type: "text" | "data" | "output" | "diff";
      label?: string | undefined;
      text: string;
      /** The length of the whole, where `text` is less. */
      length?: number | undefined;
    }
  | { type: "ruling"; ruling: RecordedRuling };

/** What a record says of its entry. The blocks are made only when someone looks. */
export type Telling = Pick<Entry, "type" | "status" | "who" | "title"> & { blocks?: () => (Block | false)[] };
