import { createInterface } from "node:readline";
import type { RunEvent } from "../../sdk/events.ts";
import { tell } from "../story.ts";
import { progress, quoted, result } from "../terminal.ts";
import type { Surface } from "./surface.ts";

/** Replies are printed whole and as they were written, so a try that failed leaves nothing on standard output. */
function show(event: RunEvent, agent: string | undefined): void {
  if (event.type === "model_reply") {
    if (event.agent === agent && event.text.trim()) result(quoted(event.text, ""));
    return;
  }
  const line = tell(event);
  if (line) progress(line);
}

/** A message or command on each line of standard input. `ending` also stops the turn. */
export function pipedSurface(ending: AbortSignal): Surface {
  const input = createInterface({ input: process.stdin, crlfDelay: Number.POSITIVE_INFINITY, signal: ending });
  const lines = input[Symbol.asyncIterator]();
  return {
    ending,
    read: async () => (ending.aborted ? undefined : (await lines.next()).value),
    say: result,
    note: progress,
    working(work) {
      let agent: string | undefined;
      return work(ending, (event) => {
        if (event.type === "prompt") agent ??= event.agent;
        show(event, agent);
      });
    },
    lend: (work) => work(ending),
    close() {
      input.close();
      process.stdin.destroy();
    },
  };
}
