import type { AttemptOptions } from "../journal/attempt.ts";
import type { Ending } from "../journal/records.ts";
import type { Tool } from "../tools/tool.ts";
import type { RunEvent } from "./events.ts";

/** What a cluster's worker puts around one attempt. The programs themselves know nothing of it. */
export interface Station {
  /** Those of the worker's modules. */
  tools: readonly Tool[];
  hooks: Pick<AttemptOptions, "drain" | "beforeEnd" | "firstAttempt">;
  /** Resolves once any later worker can get this snapshot. */
  keepTree(tree: string): Promise<void>;
  /** Takes the events that are otherwise live only, since whoever watches is on another machine. */
  record(event: RunEvent): void;
  /** Publishes the work of a completed run. */
  deliver(ending: Ending): Promise<Ending>;
}
