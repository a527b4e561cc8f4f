import {
  closeSync,
  constants,
  existsSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  statSync,
} from "node:fs";
import { join } from "node:path";
import { sha256 } from "../base/text.ts";
import { storageFailure, syncFolder, writeOnce } from "./durable-files.ts";
import { FileWriter, lineFor } from "./file-writer.ts";
import { readEnds, readJournal } from "./journal-file.ts";
import type { JournalRecord, Mail, RecordOf } from "./records.ts";
import { lockHolder, takeLock } from "./run-lock.ts";
import { signer } from "./signing-key.ts";
import { type Cursor, runExists, runLocked, type Store, slotOf, unknownRun, type Writer } from "./store.ts";

export interface FileStoreOptions {
  /** Each run gets the folder `runs/<runId>` in here. The whole folder is kept out of git. */
  folder: string;
  /** The user's signing key. It is made on first use. */
  keyFile: string;
}

const isRunId = (text: string) => /^\w[\w.-]*$/.test(text);

/** One folder for each run: `journal.jsonl`, its `lock`, large records in `blobs/`, and mail in `inbox/`. */
export class FileStore implements Store {
  readonly seal: (text: string) => string;
  readonly #folder: string;

  constructor({ folder, keyFile }: FileStoreOptions) {
    this.#folder = folder;
    this.seal = signer(keyFile);
  }

  folderOf(runId: string): string {
    if (!isRunId(runId)) throw unknownRun(runId);
    return join(this.#folder, "runs", runId);
  }

  async create(start: RecordOf<"start">): Promise<Writer> {
    const folder = this.folderOf(start.runId);
    const file = join(folder, "journal.jsonl");
    try {
      if (existsSync(file)) throw runExists(start.runId);
      mkdirSync(folder, { recursive: true });
      const { writer } = await this.#take(start.runId, async () => {
        await writeOnce(file, `${await lineFor(file, start, JSON.stringify(start))}\n`);
        await syncFolder(join(this.#folder, "runs"));
      });
      return writer;
    } catch (error) {
      throw storageFailure(file, error);
    }
  }

  open(runId: string): Promise<{ writer: Writer; records: JournalRecord[] }> {
    return this.#with(runId, () => this.#take(runId));
  }

  read(runId: string): Promise<JournalRecord[]> {
    return this.#with(runId, (file) => readJournal(file).records);
  }

  readOn(runId: string, cursor?: Cursor): Promise<{ records: JournalRecord[]; cursor: Cursor }> {
    return this.#with(runId, (file) => readJournal(file, cursor));
  }

  ends(runId: string): Promise<{ start: RecordOf<"start">; last: JournalRecord }> {
    return this.#with(runId, readEnds);
  }

  async stamp(runId: string): Promise<string> {
    const stats = statSync(join(this.folderOf(runId), "journal.jsonl"), { throwIfNoEntry: false });
    if (!stats) throw unknownRun(runId);
    return `${stats.size} ${stats.mtimeMs}`;
  }

  async ids(): Promise<string[]> {
    const runs = join(this.#folder, "runs");
    if (!existsSync(runs)) return [];
    return readdirSync(runs).filter((id) => isRunId(id) && existsSync(`${runs}/${id}/journal.jsonl`));
  }

  holder(runId: string): Promise<string | undefined> {
    return this.#with(runId, () => lockHolder(`${this.folderOf(runId)}/lock`));
  }

  post(runId: string, mail: Mail): Promise<Mail> {
    return this.#with(runId, async () => {
      const inbox = join(this.folderOf(runId), "inbox");
      // Each home has its own answer slots, so an answer that came with a copied run cannot block this user's.
      const home = mail.type === "answer" ? `-${sha256(this.seal("home")).slice(0, 8)}` : "";
      const slot = join(inbox, `${slotOf(mail)}${home}.json`);
      mkdirSync(inbox, { recursive: true });
      await writeOnce(slot, JSON.stringify(mail));
      return JSON.parse(readFileSync(slot, "utf8"));
    });
  }

  async #take(runId: string, prepare?: () => Promise<void>): Promise<{ writer: Writer; records: JournalRecord[] }> {
    const folder = this.folderOf(runId);
    const file = join(folder, "journal.jsonl");
    const lockFd = await takeLock(join(folder, "lock"));
    if (lockFd === undefined) throw runLocked(runId, lockHolder(join(folder, "lock")) ?? "another process");
    try {
      // Not only for a new run, since one may have been copied here.
      const ignoreFile = join(this.#folder, ".gitignore");
      if (!existsSync(ignoreFile)) await writeOnce(ignoreFile, "*\n");
      await prepare?.();
      const { records, cursor } = readJournal(file);
      const fd = openSync(file, constants.O_WRONLY | constants.O_APPEND | constants.O_NOFOLLOW);
      ftruncateSync(fd, cursor.offset);
      return { writer: new FileWriter(file, fd, cursor.lines, lockFd, mailReader(join(folder, "inbox"))), records };
    } catch (error) {
      closeSync(lockFd);
      throw error;
    }
  }

  async #with<T>(runId: string, use: (journalFile: string) => T | Promise<T>): Promise<T> {
    const file = `${this.folderOf(runId)}/journal.jsonl`;
    if (!existsSync(file)) throw unknownRun(runId);
    try {
      return await use(file);
    } catch (error) {
      // It may have been pruned meanwhile.
      throw existsSync(file) ? storageFailure(file, error) : unknownRun(runId);
    }
  }
}

/** Each call returns the mail that has come since the last. */
function mailReader(inbox: string): () => Mail[] {
  const seen = new Set<string>();
  return () => {
    const mail: Mail[] = [];
    try {
      for (const name of existsSync(inbox) ? readdirSync(inbox) : []) {
        if (!name.endsWith(".json") || seen.has(name)) continue;
        seen.add(name);
        mail.push(JSON.parse(readFileSync(join(inbox, name), "utf8")));
      }
    } catch {
      // Vera writes mail whole, so a file that cannot be read is not mail. The rest is read on the next call.
    }
    return mail;
  };
}
