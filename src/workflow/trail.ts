import { isUnder } from "../journal/flights.ts";
import { abandonmentIn, type JournalRecord } from "../journal/records.ts";
import type { Task } from "./definition.ts";

/** The results of `try`, `tried` and `decision` effects. */
export interface TryBegan {
  path: string;
  type: Task["type"];
  ran: number;
  item?: string | undefined;
}

export interface TryEnded {
  path: string;
  error?: string;
  detail?: string | undefined;
}

export type Decided = { path: string } & ({ next: string } | { error: string });

/** One try at a step or a branch. */
export interface VisitRow {
  /** Such as `audit.1/lint`: the step, the visit, and any branch. It is also the visit's folder under `steps/`. */
  path: string;
  type: Task["type"] | "decision";
  status: "running" | "ok" | "failed" | "stopped";
  /** For a branch of an `each`: its item, and which of how many that is. */
  item?: string | undefined;
  /** The error, or the step that a decision chose. */
  detail?: string | undefined;
  /** The end of a failed check's output. */
  log?: string | undefined;
  ms: number;
}

/** A path in words, such as `audit #2 › lint (try 2)`. */
export const labelOf = (path: string, item?: string): string =>
  wordsOf(path).replace(/\d+(?=( \(try \d+\))?$)/, (index) => item ?? index);

const wordsOf = (path: string) =>
  path
    .replace(/\.1\b/g, "")
    .replace(/\.(\d+)/g, " #$1")
    .replace(/-try(\d+)/g, " (try $1)")
    .replaceAll("/", " › ");

type Row = Omit<VisitRow, "ms"> & { order: number; began: number; ended?: number };

const keptRows = 20;

/** A workflow's latest visits: a fold over its records, of bounded size. */
export class Trail {
  /** How many visits there have been. */
  count = 0;
  readonly #running = new Map<string, Row>();
  #ended: Row[] = [];
  #ran = 0;

  /** Returns the visits that the record begins or ends. */
  apply(record: JournalRecord): VisitRow[] {
    this.#ran = record.ran;
    const abandoned = abandonmentIn(record);
    if (abandoned || (record.type === "stop" && record.status === "cancelled")) {
      const cut = [...this.#running.values()].filter(({ path }) => !abandoned || isUnder(abandoned.path, path));
      return cut.reverse().map((row) => this.#end(row, { status: "stopped" }));
    }
    if (record.type !== "end") return [];
    if (record.kind === "try") return [this.#shown(this.#begin(record.value as TryBegan))];
    if (record.kind === "decision") {
      const decided = record.value as Decided;
      const row = this.#begin({ path: decided.path, type: "decision" });
      return [
        this.#end(
          row,
          "next" in decided ? { status: "ok", detail: decided.next } : { status: "failed", detail: decided.error },
        ),
      ];
    }
    const { path, error, detail } = (record.kind === "tried" ? record.value : {}) as TryEnded;
    const row = this.#running.get(path);
    return row ? [this.#end(row, { status: error === undefined ? "ok" : "failed", detail: error, log: detail })] : [];
  }

  /** Those that are running and the latest that ended, in the order in which they began. */
  rows(ended = keptRows): VisitRow[] {
    const rows = [...this.#ended.slice(-ended), ...this.#running.values()];
    return rows.sort((a, b) => a.order - b.order).map((row) => this.#shown(row));
  }

  #begin({ path, type, item }: Pick<Row, "path" | "type" | "item">): Row {
    const row: Row = { path, type, item, status: "running", order: this.count++, began: this.#ran };
    this.#running.set(path, row);
    return row;
  }

  #end(begun: Row, how: Pick<Row, "status" | "detail" | "log">): VisitRow {
    const row = { ...begun, ...how, ended: this.#ran };
    this.#running.delete(row.path);
    this.#ended = [...this.#ended.slice(1 - keptRows), row];
    return this.#shown(row);
  }

  #shown({ order, began, ended = this.#ran, ...row }: Row): VisitRow {
    return { ...row, ms: ended - began };
  }
}
