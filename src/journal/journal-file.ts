import { closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { dirname, join } from "node:path";
import { crc32 } from "node:zlib";
import { messageOf, StorageError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import type { JournalRecord, RecordOf } from "./records.ts";
import { type Cursor, requireReadable } from "./store.ts";

/** A longer record goes to a file named by its hash, and its line points there. */
export const longestLine = 32 * 1024;

export const blobPath = (journalFile: string, hash: string): string =>
  join(dirname(journalFile), "blobs", `${hash}.json`);

const sumField = ',"crc":';
const space = 0x20;

/**
 * A record's JSON as line `number` of a journal. The sum starts from that number, so it also shows a line that was lost,
 * repeated or moved. The first line has none, since it is signed.
 */
export function summed(json: string, number: number): string {
  const head = json.slice(0, -1);
  return `${head}${sumField}${crc32(head, number)}}`;
}

/** The record's own JSON. The sum is checked where the line's number is known. */
function unsummed(line: string, number: number | undefined): string {
  const end = line.lastIndexOf(sumField);
  const head = line.slice(0, end);
  if (end < 0 || (number && line.slice(end + sumField.length).trimEnd() !== `${crc32(head, number)}}`))
    throw new Error("it is not what Vera wrote there");
  return `${head}}`;
}

/** The fields without which a record of each type is damaged. */
const required: Record<JournalRecord["type"], string[]> = {
  start: ["version", "runId", "kind", "title", "host", "seal"],
  tick: [],
  queue: [],
  resume: [],
  retry: [],
  adopt: ["id", "seal"],
  begin: ["key", "kind"],
  mark: ["key", "kind"],
  end: ["key", "kind"],
  wait: ["key", "wait"],
  answer: ["hash", "approved", "seal"],
  stop: ["status", "waits"],
};

/**
 * Reads a journal from a place in it, and says where what counts of it ends. A last line without its line end is what a
 * crash leaves, and is dropped, as are blank ones that an editor added. Damage anywhere else is an error.
 */
export function readJournal(
  file: string,
  from: Cursor = { lines: 0, offset: 0 },
): { records: JournalRecord[]; cursor: Cursor } {
  const bytes = bytesFrom(file, from.offset);
  const lastText = bytes.subarray(0, bytes.lastIndexOf("\n") + 1).findLastIndex((byte) => byte > space);
  const length = lastText < 0 ? 0 : bytes.indexOf("\n", lastText) + 1;
  const lines = new TextDecoder().decode(bytes.subarray(0, length)).split("\n").slice(0, -1);
  if (from.lines === 0 && lines.length === 0) lines.push("");
  const records = lines.map((line, at) => {
    const number = from.lines + at + 1;
    return number === 1 ? parseStart(file, line) : parseLine(file, line, number);
  });
  return { records, cursor: { lines: from.lines + lines.length, offset: from.offset + length } };
}

function bytesFrom(file: string, offset: number): Buffer {
  const fd = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(Math.max(fstatSync(fd).size - offset, 0));
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(fd);
  }
}

/** A list reads thousands of journals, one after the other, through these. */
const [window, decoder] = [Buffer.allocUnsafeSlow(8 * longestLine), new TextDecoder()];

/** The first and last records, from two short reads. */
export function readEnds(file: string): { start: RecordOf<"start">; last: JournalRecord } {
  const fd = openSync(file, "r");
  try {
    const { size } = fstatSync(fd);
    const line = (from: "start" | "end") => {
      // Most lines are short. The longest has three bytes for each character, and a torn one may follow it.
      for (const span of [4096, longestLine / 2, 8 * longestLine].map((most) => Math.min(most, size))) {
        const length = readSync(fd, window, 0, span, from === "start" ? 0 : size - span);
        const lines = decoder
          .decode(window.subarray(0, length))
          .split("\n")
          .slice(from === "end" && span < size ? 1 : 0, -1)
          .filter((line) => line.trim());
        if (lines.length > 0) return lines.at(from === "start" ? 0 : -1) as string;
      }
      return "";
    };
    const [first, last] = [line("start"), line("end")];
    const start = parseStart(file, first);
    return { start, last: last === first ? start : parseLine(file, last) };
  } finally {
    closeSync(fd);
  }
}

function parseStart(file: string, line: string): RecordOf<"start"> {
  const start = parseLine(file, line, 1);
  if (start.type !== "start") throw damaged(file, "line 1", "it is not a start record");
  return requireReadable(file, start);
}

function parseLine(file: string, line: string, number?: number): JournalRecord {
  try {
    const stored = JSON.parse(number === 1 ? line : unsummed(line, number));
    const record = stored.blob ? readBlob(file, stored.blob) : stored;
    if (!Object.hasOwn(required, record.type)) throw new Error("it is no record that Vera writes");
    const missing = ["at", "ran", ...required[record.type as JournalRecord["type"]]].find((name) => !(name in record));
    if (missing) throw new Error(`it has no "${missing}"`);
    return record;
  } catch (error) {
    throw damaged(file, number ? `line ${number}` : "its last line", messageOf(error));
  }
}

function readBlob(file: string, hash: string): unknown {
  if (!/^[0-9a-f]{64}$/.test(hash)) throw new Error("it points to no file of this run");
  const json = readFileSync(blobPath(file, hash), "utf8");
  if (sha256(json) !== hash) throw new Error(`${blobPath(file, hash)} was altered`);
  return JSON.parse(json);
}

const damaged = (file: string, where: string, why: string) =>
  new StorageError(
    "journal_damaged",
    `${file} is damaged at ${where}: ${why}. Restore it from a copy, or start a new run.`,
  );
