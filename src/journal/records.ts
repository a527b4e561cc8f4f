/** Changing a record's shape, or a key that Vera's own programs use, needs a new version and a migration. */
export const formatVersion = 1;

/** What a run parks on. An `approval` is answered by a person, a `pause` by resuming. */
export interface Question {
  type: "approval" | "pause";
  summary: string;
  /** Exactly what would happen: a command, a diff, a plan. */
  detail?: string;
  /** For an approval, why it is asked. For a pause, its stable code. */
  reason?: string;
  /** For a pause, the limit that would have to be raised. */
  limit?: string;
}

export interface Wait extends Question {
  /** The start of `hash`, short enough to type. */
  id: string;
  /** Of the key and the question, so that an answer opens nothing but what was shown. */
  hash: string;
}

export const waitIdOf = (hash: string): string => hash.slice(0, 8);

export interface Answer {
  approved: boolean;
  reason?: string;
}

/** The result of an `abandon` effect: the scope that was given up, and the keys of the waits that went with it. */
export interface Abandonment {
  path: string;
  waits: string[];
}

export const abandonmentIn = (record: JournalRecord): Abandonment | undefined =>
  record.type === "end" && record.kind === "abandon" ? (record.value as Abandonment) : undefined;

/** How a program ends. */
export interface Ending {
  status: "completed" | "failed";
  reason?: string;
  message?: string;
  result?: unknown;
}

/** Why an attempt ended. */
export interface Stop extends Omit<Ending, "status"> {
  status: Ending["status"] | "cancelled" | "waiting" | "paused" | "interrupted";
  /** The program itself returned this. Otherwise it was stopped part-way, and resuming goes on from there. */
  returned?: true;
}

export interface StartEntry {
  type: "start";
  version: number;
  runId: string;
  kind: string;
  /** What a list of runs shows, such as the goal. */
  title: string;
  /** The program that can resume this run, such as `cli`. */
  host: string;
  /** The pinned definition and inputs. */
  input: unknown;
  seal: string;
}

export interface AnswerEntry extends Answer {
  type: "answer";
  hash: string;
  seal: string;
}

export type Entry =
  | StartEntry
  /** A new attempt begins, and every pause is over. */
  | { type: "resume"; data?: unknown }
  /** The failure that the program returned is to be tried again. */
  | { type: "retry" }
  /** Notes the running time during a long action, so that a kill loses little of it. */
  | { type: "tick" }
  /** The attempt has to wait for other runs to end, or has waited long enough. */
  | { type: "queue"; waiting: boolean }
  /** A person trusts this run, which another home started. */
  | { type: "adopt"; id: string; seal: string }
  | { type: "begin"; key: string; kind: string; intent?: unknown }
  /** Something that happened inside an unfinished effect, such as a failed try. Replay ignores it. */
  | { type: "mark"; key: string; kind: string; data: unknown }
  | { type: "end"; key: string; kind: string; value?: unknown; input?: string }
  | { type: "wait"; key: string; wait: Wait }
  | AnswerEntry
  /** `digest` repeats what a list of runs shows, so that a list need not read whole journals. */
  | ({ type: "stop"; waits: Wait[]; digest?: unknown } & Stop);

/** `at` is the time of day, and `ran` the run's running time so far, both in milliseconds. */
export type JournalRecord = Entry & { at: number; ran: number };
export type RecordOf<Type extends Entry["type"]> = Extract<JournalRecord, { type: Type }>;

/** Asks a cluster's workers to go on with a run that had `after` records. `data` is for the resume record. */
export interface ResumeRequest {
  type: "resume";
  after: number;
  data: unknown;
}

/** What another process can send to a run. A pause names its attempt, so that it cannot stop a later one. */
export type Mail = AnswerEntry | ResumeRequest | { type: "cancel" } | { type: "pause"; attempt: number };
