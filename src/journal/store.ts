import { StorageError, UsageError } from "../base/errors.ts";
import { formatVersion, type JournalRecord, type Mail, type RecordOf } from "./records.ts";

/** Where journals are kept. Every store passes the same conformance suite. */
export interface Store {
  /** Makes a run whose journal holds `start`, and takes it for writing. */
  create(start: RecordOf<"start">): Promise<Writer>;
  /** Takes a run for writing. It throws `run_locked`, naming the holder, while another writer has it. */
  open(runId: string): Promise<{ writer: Writer; records: JournalRecord[] }>;
  read(runId: string): Promise<JournalRecord[]>;
  /** The records after `cursor`, which is one that an earlier call gave, or undefined for all of them. */
  readOn(runId: string, cursor?: Cursor): Promise<{ records: JournalRecord[]; cursor: Cursor }>;
  /** The first and last records, without reading what lies between. */
  ends(runId: string): Promise<{ start: RecordOf<"start">; last: JournalRecord }>;
  /** It changes whenever the run's journal does, and costs less than reading. */
  stamp(runId: string): Promise<string>;
  ids(): Promise<string[]>;
  /** Describes the live writer, if there is one. */
  holder(runId: string): Promise<string | undefined>;
  /** For a store whose runs workers take on: whether one has yet to take this run as far as it goes. */
  isDue?(runId: string): Promise<boolean>;
  /** Sends mail once. It returns what the slot holds afterwards, which is the earlier mail if there was any. */
  post(runId: string, mail: Mail): Promise<Mail>;
  /** A signature that only this user's stores can make. */
  seal(text: string): string;
}

/** A place in a journal: how many lines come before it, and where the store finds it. */
export interface Cursor {
  lines: number;
  offset: number;
}

export interface Writer {
  /** It keeps no record, so none need be encoded for it. */
  readonly forgets?: boolean;
  /** `json` is the record's encoding. Records keep their order. A failure is thrown here or by the next `flush`. */
  append(record: JournalRecord, json: string): void;
  /** Resolves once everything appended would survive a power cut. */
  flush(): Promise<void>;
  /** Delivers the mail that is there before it resolves, and later mail as it comes, until `close`. */
  watch(listener: (mail: Mail) => void): Promise<void>;
  close(): Promise<void>;
}

/** Two pieces of mail with the same slot are rivals, and the first one wins. */
export function slotOf(mail: Mail): string {
  if (mail.type === "answer") return `answer-${mail.hash}`;
  if (mail.type === "resume") return `resume-${mail.after}`;
  return mail.type === "pause" ? `pause-${mail.attempt}` : "cancel";
}

export const unknownRun = (runId: string): UsageError =>
  new UsageError(
    "unknown_run",
    `There is no run "${runId}". \`vera runs\` lists the runs of a folder, and with --remote those of a cluster.`,
  );

export const runExists = (runId: string): UsageError => new UsageError("run_exists", `Run ${runId} exists already.`);

export const runLocked = (runId: string, holder: string): UsageError =>
  new UsageError(
    "run_locked",
    `Run ${runId} is being worked on by ${holder}. Wait for it, or pause or cancel the run.`,
  );

/** `what` names the journal that `start` begins. */
export function requireReadable(what: string, start: RecordOf<"start">): RecordOf<"start"> {
  if (start.version === formatVersion) return start;
  const message = `${what} has format version ${JSON.stringify(start.version)}, and this Vera reads version ${formatVersion}. Upgrade Vera.`;
  throw new StorageError("journal_version", message);
}
