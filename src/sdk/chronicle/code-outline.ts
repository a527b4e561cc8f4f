import { oneLine } from "../../base/text.ts";
import type { JournalRecord } from "../../journal/records.ts";
import type { RunEvent } from "../events.ts";
import {
  keyOf,
  newStep,
  type Outline,
  type OutlineFold,
  type OutlineLink,
  type OutlineStep,
  type Place,
} from "./outline.ts";

const types: Record<string, string> = { role: "agent", command: "check", answer: "approval", step: "code" };

/** A TypeScript workflow declares no steps. Each appears as it begins, after those that had just ended. */
export class CodeOutline implements OutlineFold {
  readonly #steps = new Map<string, OutlineStep & { after: string[] }>();
  /** The ended steps that no later ended step came after. */
  readonly #latest = new Set<string>();

  apply(record: JournalRecord, events: readonly RunEvent[]): Place | undefined {
    const [, path, count] = /^(.+?)\/try\.(\d+)[./]/.exec(keyOf(record) ?? "") ?? [];
    if (path === undefined) return undefined;
    const label = path.replaceAll("/", " › ").replace(/%2[5F]/g, decodeURIComponent);
    const step = this.#steps.get(path) ?? { ...newStep(path, label, "approval"), after: [...this.#latest] };
    this.#steps.set(path, step);
    if (step.tries === 0 && "kind" in record) step.type = types[record.kind] ?? "code";
    if (Number(count) > step.tries) Object.assign(step, { tries: Number(count), status: "running" });
    for (const event of events) {
      if (event.type === "prompt") step.about ||= oneLine(event.text, 200);
      if (event.type === "wait") step.about ||= event.wait.summary;
      if (event.type !== "step") continue;
      step.status = event.error === undefined ? "done" : "failed";
      for (const earlier of step.after) this.#latest.delete(earlier);
      this.#latest.add(path);
    }
    return { step: path, part: `Try ${count}` };
  }

  outline(): Outline {
    const steps = [...this.#steps.values()];
    // Between two wide fans every step follows every other, which no picture can show.
    const links = steps.flatMap(({ id, after }) => after.slice(-8).map((from) => ({ from, to: id, taken: true })));
    return { steps: steps.map(({ after, ...step }) => step), links };
  }
}

/** A session, whose steps are its turns. */
export class SessionOutline implements OutlineFold {
  readonly #steps: OutlineStep[] = [];
  readonly #links: OutlineLink[] = [];

  apply(record: JournalRecord, events: readonly RunEvent[]): Place | undefined {
    const [id] = /^turn\.\d+/.exec(keyOf(record) ?? "") ?? [];
    let turn = this.#steps.at(-1);
    if (id !== undefined && id !== turn?.id) {
      if (turn) this.#links.push({ from: turn.id, to: id, taken: true });
      if (turn?.status === "running") turn.status = "stopped";
      turn = { ...newStep(id, `Turn ${this.#steps.length + 1}`, "turn"), status: "running", tries: 1 };
      this.#steps.push(turn);
    }
    if (!turn) return undefined;
    for (const event of events) {
      if (event.type === "prompt") turn.about ||= oneLine(event.text, 200);
      if (event.type === "stop" && turn.status === "running")
        turn.status = event.status === "completed" ? "done" : event.status === "failed" ? "failed" : "stopped";
    }
    return { step: turn.id };
  }

  outline(): Outline {
    return { steps: this.#steps, links: this.#links };
  }
}
