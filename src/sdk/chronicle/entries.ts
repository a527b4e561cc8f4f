import { dirname } from "node:path/posix";
import type { ModelOutcome } from "../../agent/model-call.ts";
import { clip } from "../../base/text.ts";
import { isUnder } from "../../journal/flights.ts";
import { abandonmentIn, type JournalRecord } from "../../journal/records.ts";
import type { ToolCall } from "../../models/types.ts";
import type { RunEvent } from "../events.ts";
import type { Block, Entry, Telling } from "./entry.ts";
import { keyOf, type Place } from "./outline.ts";
import { tellEvent, tellRecord } from "./telling.ts";

export interface EntryQuery {
  step?: string | undefined;
  types?: readonly string[] | undefined;
  /** Without it, the page is the last one. */
  from?: number | undefined;
  count: number;
  /** How many characters of each block to give. Without it, there are no blocks. */
  excerpt?: number | undefined;
}

export interface EntryPage {
  total: number;
  from: number;
  entries: (Entry & { blocks: Block[] })[];
}

/** `hash` is that of a question's wait. */
type Kept = Entry & Pick<Telling, "blocks"> & { hash?: string };

/** How the run stands now, which no record says once its process has died. */
interface Present {
  held: boolean;
  /** The hashes of the open waits. */
  open: ReadonlySet<string>;
}

/** Everything that happened in a run, in the order in which it began: a fold over its records. */
export class Entries {
  readonly #all: Kept[] = [];
  /** The actions in flight, by key. */
  readonly #running = new Map<string, Kept>();
  /** The latest putting of each question, by their wait's hash. */
  readonly #asked = new Map<string, Kept>();
  /** The calls of each turn's latest reply, by its scope. */
  readonly #calls = new Map<string, readonly ToolCall[]>();

  get count(): number {
    return this.#all.length;
  }

  /** The step in which something last happened. */
  get latestStep(): string | undefined {
    return this.#all.findLast(({ step }) => step !== undefined)?.step;
  }

  apply(record: JournalRecord, events: readonly RunEvent[], place: Place | undefined): void {
    const abandoned = abandonmentIn(record);
    if (abandoned || record.type === "resume" || record.type === "stop") this.#cutOff(abandoned?.path);
    const key = keyOf(record) ?? "";
    const begun = record.type === "end" ? this.#running.get(key) : undefined;
    const calls = this.#callsAt(record, key);
    const tellings = [tellRecord(record, begun?.title), ...events.map((event) => tellEvent(event, calls.own))];
    for (const telling of tellings.filter((telling) => telling !== undefined)) {
      const { at, ran } = record;
      const title = telling.title || (calls.made ? `Calls ${calls.made.map(({ name }) => name).join(", ")}` : "");
      if (begun && this.#running.delete(key)) {
        Object.assign(begun, telling, { title, ms: ran - begun.ran });
        continue;
      }
      const asked = record.type === "answer" ? this.#asked.get(record.hash) : undefined;
      const { step, part } = asked ?? place ?? {};
      const entry: Kept = { ...telling, title, step, part, index: this.#all.length, at, ran };
      this.#all.push(entry);

      if (entry.status === "running") this.#running.set(key, entry);
      if (record.type === "wait" && entry.type === "question") {
        const earlier = this.#asked.get(record.wait.hash);
        if (earlier) earlier.status = "plain";
        entry.hash = record.wait.hash;
        this.#asked.set(record.wait.hash, entry);
      }
    }
  }

  /** The step that put the question with this hash. */
  askerOf(hash: string): string | undefined {
    return this.#asked.get(hash)?.step;
  }

  page({ step, types, from, count, excerpt }: EntryQuery, present: Present): EntryPage {
    const matching = this.#all.filter(
      (entry) => (step === undefined || entry.step === step) && (!types || types.includes(entry.type)),
    );
    const first = from ?? Math.max(0, matching.length - count);
    const entries = matching.slice(first, first + count).map((entry) => shown(entry, present, excerpt));
    return { total: matching.length, from: first, entries };
  }

  /** The calls that a reply makes, or the one that a tool's record answers. */
  #callsAt(record: JournalRecord, key: string): { made?: readonly ToolCall[]; own?: ToolCall | undefined } {
    if (record.type !== "begin" && record.type !== "end") return {};
    if (record.kind === "tool") return { own: this.#calls.get(dirname(key))?.[Number(key.split(".").at(-1))] };
    const reply = record.type === "end" && record.kind === "model" && (record.value as ModelOutcome);
    if (!reply || "error" in reply || reply.message.calls.length === 0) return {};
    this.#calls.set(dirname(key), reply.message.calls);
    return { made: reply.message.calls };
  }

  #cutOff(path: string | undefined): void {
    for (const [key, entry] of this.#running) {
      if (path !== undefined && !isUnder(path, key)) continue;
      entry.status = "stopped";
      this.#running.delete(key);
    }
  }
}

function shown({ blocks, hash = "", ...entry }: Kept, { held, open }: Present, excerpt: number | undefined) {
  if (entry.status === "running" && !held) entry.status = "stopped";
  if (entry.status === "waiting" && !open.has(hash)) entry.status = "plain";
  if (excerpt === undefined) return { ...entry, blocks: [] };
  const whole = (blocks?.() ?? []).filter((block) => block !== false);
  const shorten = (block: Block): Block =>
    block.type === "ruling" || block.text.length <= excerpt
      ? block
      : { ...block, text: clip(block.text, excerpt), length: block.text.length };
  return { ...entry, blocks: whole.map(shorten) };
}
