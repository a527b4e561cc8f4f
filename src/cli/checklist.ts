import { createLogUpdate } from "log-update";
import { cost, duration } from "../base/figures.ts";
import { oneLine } from "../base/text.ts";
import type { RunEvent, Standing } from "../sdk/events.ts";
import { labelOf } from "../workflow/trail.ts";
import { cut, withinMargins } from "./layout.ts";
import { cross, tick } from "./story.ts";
import { paint, safe, spinMs, spinnerAt } from "./terminal.ts";

const doing = {
  planner: "The Planner is thinking",
  worker: "The agent is working",
  challenger: "The Challenger is reviewing",
};

/** The part of a terminal that is redrawn in place: the plan, the current action, time and cost. */
export class Checklist {
  readonly #update = createLogUpdate(process.stderr, { showCursor: true });
  #timer: NodeJS.Timeout | undefined;
  #standing: Standing | undefined;
  #standingAt = 0;
  #action = "Starting";

  show(): void {
    this.#timer ??= setInterval(() => this.#draw(), spinMs).unref();
  }

  hide(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#update.clear();
  }

  /** Prints above the checklist, for good. */
  print(text: string): void {
    if (this.#timer) this.#update.clear();
    process.stderr.write(`${withinMargins(text, process.stderr.columns || 80)}\n`);
    if (this.#timer) this.#draw();
  }

  note(event: RunEvent): void {
    if (event.type === "standing") [this.#standing, this.#standingAt] = [event, performance.now()];
    if (event.type === "model_call") this.#action = doing[event.agent as keyof typeof doing] ?? "Thinking";
    if (event.type === "model_error") this.#action = `Waiting for ${event.model}`;
    if (event.type === "tool_call") this.#action = event.summary;
    if (event.type === "visit" && event.visit.status === "running")
      this.#action = labelOf(event.visit.path, event.visit.item);
    if (event.type === "outside_start") this.#action = `${event.command} is working`;
    if (event.type === "check_start") this.#action = `Checking: ${event.command}`;
  }

  #draw(): void {
    if (!this.#standing) return;
    const { steps, usage, runningMs } = this.#standing;
    const width = Math.max((process.stderr.columns || 80) - 3, 10);
    const narrow = (text: string) => cut(safe(oneLine(text, width)), width);
    const now = performance.now();
    const marks = { accepted: tick, failed: cross, current: paint("cyan", "▸"), open: paint("dim", "○") };
    // A long plan shows the part around the current step, since what scrolls away cannot be redrawn.
    const room = Math.max((process.stderr.rows || 24) - 6, 3);
    const first = Math.max(
      0,
      Math.min(steps.findIndex(({ status }) => status === "current" || status === "open") - 1, steps.length - room),
    );
    this.#update(
      [
        "",
        ...steps
          .slice(first, first + room)
          .map(({ id, action, status }) => `${marks[status]} ${narrow(`${id}: ${action}`)}`),
        `${spinnerAt(now)} ${narrow(this.#action)}`,
        paint("dim", `  ${narrow(`${duration(runningMs + now - this.#standingAt)} · ${cost(usage)} · Ctrl-C stops`)}`),
      ].join("\n"),
    );
  }
}
