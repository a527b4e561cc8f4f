import { closeSync, fdatasync, fstatSync, writeFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { StorageError, type VeraError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import { storageFailure, writeOnce } from "./durable-files.ts";
import { blobPath, longestLine, summed } from "./journal-file.ts";
import type { JournalRecord, Mail } from "./records.ts";
import type { Writer } from "./store.ts";

const datasync = promisify(fdatasync);
const mailCheckMs = 100;

/**
 * Appends to one journal file. A line reaches the kernel at once, so killing the process loses nothing;
 * `flush` takes it on to the disk, off the event loop.
 */
export class FileWriter implements Writer {
  readonly #file: string;
  readonly #fd: number;
  readonly #lockFd: number;
  readonly #newMail: () => Mail[];
  /** Lines that wait for a large record's file to be stored. */
  #backlog: Promise<void> | undefined;
  #syncing: Promise<void> | undefined;
  /** How many lines the file has, and how many of them are on the disk. */
  #written: number;
  #synced: number;
  /** After a failed write the file may end in half a line, so nothing more may follow it. */
  #failure: VeraError | undefined;
  #watcher: NodeJS.Timeout | undefined;

  constructor(file: string, fd: number, lines: number, lockFd: number, newMail: () => Mail[]) {
    this.#written = lines;
    this.#synced = lines;
    this.#file = file;
    this.#fd = fd;
    this.#lockFd = lockFd;
    this.#newMail = newMail;
  }

  append(record: JournalRecord, json: string): void {
    if (!this.#backlog && json.length <= longestLine) {
      this.#write(json);
      return;
    }
    const backlog = Promise.resolve(this.#backlog)
      .then(() => lineFor(this.#file, record, json))
      .then((line) => this.#write(line))
      .catch((error) => void this.#fail(error))
      .finally(() => {
        if (this.#backlog === backlog) this.#backlog = undefined;
      });
    this.#backlog = backlog;
  }

  async flush(): Promise<void> {
    await this.#backlog;
    // Branches that flush at the same time share one sync.
    for (const needed = this.#written; !this.#failure && this.#synced < needed;) {
      this.#syncing ??= this.#sync();
      await this.#syncing;
    }
    if (this.#failure) throw this.#failure;
  }

  async watch(listener: (mail: Mail) => void): Promise<void> {
    const deliver = () => this.#newMail().forEach(listener);
    deliver();
    this.#watcher = setInterval(deliver, mailCheckMs);
  }

  async close(): Promise<void> {
    clearInterval(this.#watcher);
    await this.#backlog;
    await this.#syncing;
    this.#failure = new StorageError("journal_closed", `${this.#file} is closed.`);
    closeSync(this.#fd);
    closeSync(this.#lockFd);
  }

  #write(line: string): void {
    if (this.#failure) throw this.#failure;
    try {
      writeFileSync(this.#fd, `${summed(line, this.#written + 1)}\n`);
      this.#written++;
    } catch (error) {
      throw this.#fail(error);
    }
  }

  async #sync(): Promise<void> {
    const upTo = this.#written;
    try {
      // The look costs no time while the disk is at work.
      const [, gone] = await Promise.all([datasync(this.#fd), this.#isGone()]);
      if (gone)
        throw new StorageError("lock_lost", `${dirname(this.#file)} was deleted or replaced while its run was going.`);
      this.#synced = upTo;
    } catch (error) {
      this.#fail(error);
    } finally {
      this.#syncing = undefined;
    }
  }

  async #isGone(): Promise<boolean> {
    return fstatSync(this.#fd).nlink === 0 || fstatSync(this.#lockFd).nlink === 0;
  }

  #fail(error: unknown): VeraError {
    this.#failure ??= storageFailure(this.#file, error);
    return this.#failure;
  }
}

/** The line for a record. A large record is safely in its own file by the time this resolves. */
export async function lineFor(file: string, record: JournalRecord, json: string): Promise<string> {
  if (json.length <= longestLine) return json;
  const blob = sha256(json);
  await mkdir(dirname(blobPath(file, blob)), { recursive: true });
  await writeOnce(blobPath(file, blob), json);
  return JSON.stringify({ type: record.type, key: "key" in record ? record.key : undefined, blob });
}
