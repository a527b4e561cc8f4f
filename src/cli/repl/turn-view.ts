import type { ToolOutcome } from "../../agent/tool-call.ts";
import { duration } from "../../base/figures.ts";
import { lastLines, plural } from "../../base/text.ts";
import type { RunEvent } from "../../sdk/events.ts";
import { columns, cut } from "../layout.ts";
import { brief, tell } from "../story.ts";
import { paint, quoted, safe, spinnerAt } from "../terminal.ts";
import { ReplyStream } from "./reply-stream.ts";

const longestDiff = 40;
const gutter = "    │ ";

/** One turn on a terminal: the rows that it leaves in the transcript, and those that show what is going on. */
export class TurnView {
  readonly #reply = new ReplyStream();
  readonly #began = performance.now();
  readonly #calls = new Set<string>();
  #agent: string | undefined;
  #action = "Working";
  #frame: { live: string[]; keptUntil: number } | undefined;
  /** Whether the transcript ends with rows for calls, which stand together. */
  #inRows = false;
  /** What the person was last asked about, and need not see twice. */
  #previewed: string | undefined;

  /** Gives the rows to print for an event. */
  take(event: RunEvent): string[] {
    if (event.type === "prompt") this.#agent ??= event.agent;
    if (event.type === "text") this.#reply.add(event.delta);
    if (event.type === "model_call")
      this.#action = event.agent === this.#agent ? "Thinking" : `${event.agent} is thinking`;
    if (event.type === "tool_call") {
      this.#action = event.summary;
      this.#calls.add(event.summary);
    }
    if (event.type === "tool_result" || event.type === "tool_cut_off") this.#calls.delete(event.summary);
    if (event.type === "model_error") {
      this.#reply.discard();
      this.#frame = undefined;
      this.#action = `Waiting for ${event.model}`;
    }
    if (event.type === "model_reply" && event.agent === this.#agent) return this.#end(event.text);
    const rows = this.#rowsFor(event);
    if (rows.length === 0) return rows;
    if (!this.#inRows) rows.unshift("");
    this.#inRows = true;
    return rows;
  }

  asked(detail: string | undefined): void {
    this.#previewed = detail;
    this.#inRows = false;
  }

  /** What a stopped turn leaves: as much of its reply as had come, and the calls that it cut off. */
  finish(): string[] {
    return [...this.#end(), ...[...this.#calls].flatMap((summary) => this.take({ type: "tool_cut_off", summary }))];
  }

  /** The rest of a reply. */
  #end(text?: string): string[] {
    const rows = this.#reply.end(columns(), text);
    this.#frame = undefined;
    if (rows.length > 0) this.#inRows = false;
    return rows;
  }

  /** A reply that is slow to lay out is laid out less often, so that keys are still heard. */
  frame(height: number): { done: string[]; live: string[] } {
    const began = performance.now();
    if (this.#frame && began < this.#frame.keptUntil) return { done: [], live: this.#frame.live };
    const { done, live } = this.#reply.frame(columns(), height);
    this.#frame = { live, keptUntil: began + 5 * (performance.now() - began) };
    return { done, live };
  }

  activity(): string {
    const ms = performance.now() - this.#began;
    const tail = ` · ${duration(ms)} · Ctrl-C stops`;
    const action = cut(brief(this.#action), Math.max(columns() - tail.length - 3, 8));
    return `${spinnerAt(ms)} ${action}${paint("dim", tail)}`;
  }

  #rowsFor(event: RunEvent): string[] {
    if (event.type === "tool_result") return this.#call(event);
    // The end of the turn gives the reason for a failure that is not tried again, and a question shows itself.
    if (event.type === "model_error" && event.retryInMs === undefined) return [];
    if (event.type === "model_reply" || event.type === "wait" || event.type === "answer") return [];
    return tell(event)?.split("\n") ?? [];
  }

  #call({ summary, isError, text, details: { diff, exitCode } = {} }: ToolOutcome): string[] {
    const width = columns();
    const hunks = diff?.replace(/^--- .*\n\+\+\+ .*\n/, "");
    const lines = hunks ? quoted(hunks, "").split("\n") : [];
    const count = (sign: string) => lines.filter((line) => line.startsWith(sign)).length;
    const outcome = exitCode ? ` (exit ${exitCode})` : hunks ? ` +${count("+")} -${count("-")}` : "";
    const mark = isError ? paint("red", "✗") : paint("dim", "·");
    const row = `  ${mark} ${paint("dim", cut(brief(summary), Math.max(width - 4 - outcome.length, 8)) + outcome)}`;
    const under = (line: string) => cut(paint("dim", gutter) + line.replaceAll("\t", "    "), width);
    if (isError) {
      const why = lastLines(text.replace(/^\[Exit code \d+\]$/m, ""), 3);
      return [row, ...why.map((line) => under(paint("dim", safe(line))))];
    }
    if (diff === this.#previewed) return [row];
    const more =
      lines.length > longestDiff ? [paint("dim", `… ${plural(lines.length - longestDiff, "more line")}`)] : [];
    return [
      row,
      ...[...lines.slice(0, longestDiff).map((line) => tinted(line.slice(0, 2 * width))), ...more].map(under),
    ];
  }
}

const tints = { "+": "green", "-": "red", "@": "dim", "\\": "dim" } as const;

function tinted(line: string): string {
  const tint = tints[line.charAt(0) as keyof typeof tints];
  return tint ? paint(tint, line) : line;
}
