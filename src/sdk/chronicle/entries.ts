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

type Kept = Entry & Pick<Telling, "blocks">;

/** Everything that happened in a run, in the order in which it began: a fold over its records. */
export class Entries {
  readonly #all: Kept[] = [];
  /** The actions in flight, by key. */
  readonly #running = new Map<string, Kept>();
  /** The open questions, by their wait's hash. */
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
      const entry = { ...telling, title, step, part, index: this.#all.length, at, ran };
      this.#all.push(entry);
      if (asked) asked.status = "plain";
      if (entry.status === "running") this.#running.set(key, entry);
      if (record.type === "wait" && entry.type === "question") {
        const earlier = this.#asked.get(record.wait.hash);
        if (earlier) earlier.status = "plain";
        this.#asked.set(record.wait.hash, entry);
      }
    }
  }

  /** The step that put the question with this hash. */
  askerOf(hash: string): string | undefined {
    return this.#asked.get(hash)?.step;
  }

  page({ step, types, from, count, excerpt }: EntryQuery): EntryPage {
    const matching = this.#all.filter(
      (entry) => (step === undefined || entry.step === step) && (!types || types.includes(entry.type)),
    );
    const first = from ?? Math.max(0, matching.length - count);
    const entries = matching.slice(first, first + count).map((entry) => withBlocks(entry, excerpt));
    return { total: matching.length, from: first, entries };
  }

  whole(index: number): EntryPage["entries"][number] | undefined {
    const entry = this.#all[index];
    return entry && withBlocks(entry, Number.POSITIVE_INFINITY);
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

function withBlocks({ blocks, ...entry }: Kept, excerpt: number | undefined): EntryPage["entries"][number] {
  if (excerpt === undefined) return { ...entry, blocks: [] };
  const whole = (blocks?.() ?? []).filter((block) => block !== false);
  const shorten = (block: Block): Block =>
    block.type === "ruling" || block.text.length <= excerpt
      ? block
      : { ...block, text: clip(block.text, excerpt), length: block.text.length };
  return { ...entry, blocks: whole.map(shorten) };
}
