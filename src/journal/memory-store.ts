import type { JournalRecord, Mail, RecordOf } from "./records.ts";
import { type Cursor, runExists, runLocked, type Store, slotOf, unknownRun, type Writer } from "./store.ts";

interface StoredRun {
  lines: string[];
  mail: Map<string, Mail>;
  held: boolean;
  listener?: ((mail: Mail) => void) | undefined;
}

const thisProcess = "this process";

/** Keeps journals for the life of the object, and writes nothing to disk. */
export class MemoryStore implements Store {
  readonly #runs = new Map<string, StoredRun>();
  readonly #forgets: boolean;

  /** With `forgets` it keeps only starts and mail, for runs that nobody will read or resume. */
  constructor({ forgets = false } = {}) {
    this.#forgets = forgets;
  }

  async create(start: RecordOf<"start">): Promise<Writer> {
    if (this.#runs.has(start.runId)) throw runExists(start.runId);
    const run: StoredRun = { lines: [JSON.stringify(start)], mail: new Map(), held: false };
    this.#runs.set(start.runId, run);
    return take(run, this.#forgets);
  }

  async open(runId: string): Promise<{ writer: Writer; records: JournalRecord[] }> {
    const run = this.#run(runId);
    if (run.held) throw runLocked(runId, thisProcess);
    return { writer: take(run, this.#forgets), records: await this.read(runId) };
  }

  async read(runId: string): Promise<JournalRecord[]> {
    return this.#run(runId).lines.map((line) => JSON.parse(line));
  }

  async readOn(runId: string, cursor?: Cursor): Promise<{ records: JournalRecord[]; cursor: Cursor }> {
    const { lines } = this.#run(runId);
    const records = lines.slice(cursor?.offset).map((line) => JSON.parse(line));
    return { records, cursor: { lines: lines.length, offset: lines.length } };
  }

  async ends(runId: string): Promise<{ start: RecordOf<"start">; last: JournalRecord }> {
    const { lines } = this.#run(runId);
    return { start: JSON.parse(lines[0] as string), last: JSON.parse(lines.at(-1) as string) };
  }

  async stamp(runId: string): Promise<string> {
    return String(this.#run(runId).lines.length);
  }

  async ids(): Promise<string[]> {
    return [...this.#runs.keys()];
  }

  async holder(runId: string): Promise<string | undefined> {
    return this.#run(runId).held ? thisProcess : undefined;
  }

  async post(runId: string, mail: Mail): Promise<Mail> {
    const run = this.#run(runId);
    const earlier = run.mail.get(slotOf(mail));
    if (earlier) return earlier;
    run.mail.set(slotOf(mail), mail);
    run.listener?.(mail);
    return mail;
  }

  /** Nothing outside this process can write here, so there is nothing to prove. */
  seal(): string {
    return "memory";
  }

  #run(runId: string): StoredRun {
    const run = this.#runs.get(runId);
    if (!run) throw unknownRun(runId);
    return run;
  }
}

function take(run: StoredRun, forgets: boolean): Writer {
  run.held = true;
  return {
    forgets,
    append: (_record, json) => void run.lines.push(json),
    flush: async () => {},
    async watch(listener) {
      run.listener = listener;
      for (const mail of run.mail.values()) listener(mail);
    },
    async close() {
      run.held = false;
      run.listener = undefined;
    },
  };
}
