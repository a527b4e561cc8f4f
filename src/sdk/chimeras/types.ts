import type { VisitRow } from "../../workflow/trail.ts";
import type { RunSummary } from "../run-summary.ts";
import type { ChimeraOptions } from "./options.ts";

export type { VisitRow };

/** A workflow run, as a conversation sees it. `title` is the workflow's name. */
export interface ChimeraRun extends RunSummary<unknown> {
  background: boolean;
  folder: string;
  /** The latest visits, oldest first, and all that are running. */
  steps: VisitRow[];
  /** How many came before those. */
  earlierSteps: number;
}

/** Who calls a tool: the settings for the runs that it starts. */
export interface Caller extends Omit<ChimeraOptions, "cwd" | "env" | "onEvent" | "store"> {
  /** Aborting interrupts a foreground run, which can then be resumed. */
  signal?: AbortSignal | undefined;
  /** Follows a foreground run. */
  onUpdate?: ((run: ChimeraRun) => void) | undefined;
}

export interface DeskReply {
  /** For the model, or for the person who gave the command. */
  text: string;
  isError: boolean;
  /** The runs that it is about, for a screen. */
  runs: ChimeraRun[];
}

export interface DeskOptions {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** The same for every turn of one conversation, also after the host was restarted. */
  conversation: string;
  /** False leaves out the project's own workflows, agents and config. */
  project?: boolean | undefined;
  /** Called as any run that this desk started moves on. */
  onChange?: ((run: ChimeraRun) => void) | undefined;
  /** Called when a background run has ended or parked. `text` says so to a model. */
  onSettled?: ((run: ChimeraRun, text: string) => void) | undefined;
}
