import { closeSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, type Stats, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { sha256 } from "../../base/text.ts";
import { writeOnce } from "../../journal/durable-files.ts";
import { takeLock } from "../../journal/run-lock.ts";
import { writeAtomically } from "../../tools/atomic-write.ts";
import { trace, within } from "../../workspace/paths.ts";
import { type LessonFile, parseLessons } from "./lesson-file.ts";

const largestFile = 256 * 1024;
const lockPatienceMs = 30_000;

/** Names that mean the same file on every system: no capitals, no accents and no device names. */
const plainName = /^(?!(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$))[a-z\d\p{sc=Han}][a-z\d\p{sc=Han}._-]{0,59}$/u;

/** The name of a step's file, given the names in its folder. A file that a person named after the step is used as it is. */
export function fileNameOf(step: string, names: readonly string[]): string {
  const name = `${step}.md`;
  if (names.includes(name)) return name;
  const slug = step.toLowerCase().match(/[a-z\d\p{sc=Han}]+/gu) ?? ["step"];
  const hashed = `${Array.from(slug.join("-")).slice(0, 40).join("")}~${sha256(JSON.stringify(step)).slice(0, 8)}.md`;
  const taken = names.some((other) => other === hashed || other.toLowerCase() === name);
  return plainName.test(step) && step === step.normalize() && !taken ? name : hashed;
}

export const stepOf = (name: string): string => name.replace(/(?:~[\da-f]{8})?\.md$/, "");

export interface StoredFile extends LessonFile {
  name: string;
  stats: Stats;
}

/** A folder of lesson files. No link in it, or on the way to it, is followed out of `boundary`. */
export class LessonFolder {
  readonly #path: string;
  readonly #boundary: string;
  readonly #warn: (message: string) => void;

  constructor(path: string, boundary: string, warn: (message: string) => void) {
    this.#path = resolve(path);
    this.#boundary = boundary;
    this.#warn = warn;
  }

  names(): string[] {
    const list = () => readdirSync(this.#real(this.#path)).filter((name) => /^[^.].*\.md$/.test(name));
    return existsSync(this.#path) ? (this.#attempt(this.#path, list)?.sort() ?? []) : [];
  }

  /** Undefined for a file that cannot be read. */
  read(name: string): StoredFile | undefined {
    return this.#attempt(join(this.#path, name), () => {
      const real = this.#real(join(this.#path, name));
      const stats = statSync(real);
      if (!stats.isFile() || !real.endsWith(".md")) throw new Error("It is not a Markdown file.");
      if (stats.size > largestFile) throw new Error(`It is larger than ${largestFile / 1024} KB.`);
      const content = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(readFileSync(real));
      if (content.includes("\0")) throw new Error("It is not UTF-8 text.");
      return { ...parseLessons(content), name, stats };
    });
  }

  /** Only while the lock is held. */
  write(name: string, { lines }: LessonFile, replaced: Stats | undefined): Promise<void> {
    const draft = join(this.#lockFolder(), "draft");
    return writeAtomically(this.#real(join(this.#path, name)), draft, Buffer.from(lines.join("")), replaced);
  }

  remove(name: string): void {
    rmSync(join(this.#real(this.#path), name), { force: true });
  }

  /** Runs `work` while no other run, in any process, changes the folder. A failure is a warning. */
  async exclusively(work: () => Promise<void>): Promise<void> {
    try {
      const lock = await this.#lock();
      await work().finally(() => closeSync(lock));
    } catch (error) {
      this.#warn(`No lesson was saved in ${this.#path}. ${messageOf(error)}`);
    }
  }

  async #lock(): Promise<number> {
    const folder = this.#lockFolder();
    mkdirSync(folder, { recursive: true });
    if (!existsSync(join(folder, ".gitignore"))) await writeOnce(join(folder, ".gitignore"), "*\n");
    for (const began = performance.now(); performance.now() - began < lockPatienceMs;) {
      const lock = await takeLock(join(folder, "lock"));
      if (lock !== undefined) return lock;
    }
    throw new Error(`Another run has held its lock for ${lockPatienceMs / 1000} seconds.`);
  }

  /** Beside the lessons, so that they can be committed as a whole. It hides itself from git. */
  #lockFolder(): string {
    return this.#real(join(dirname(this.#real(this.#path)), ".lock"));
  }

  #real(path: string): string {
    const { real } = trace(path);
    if (!within(this.#boundary, real)) throw new Error("A link leads out of the project.");
    return real;
  }

  #attempt<T>(path: string, read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      this.#warn(`The lessons in ${path} are left out. ${messageOf(error)}`);
      return undefined;
    }
  }
}
