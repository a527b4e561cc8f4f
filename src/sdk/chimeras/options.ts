import type { Tool } from "../../tools/tool.ts";
import type { GoalOptions, HarnessOptions, ResumeOptions } from "../goal-options.ts";

export interface ChimeraOptions extends Omit<HarnessOptions, "checks"> {
  /** The application's own, from `defineTool`, for agent steps. */
  tools?: readonly Tool[] | undefined;
}

export interface ChimeraRunOptions extends Pick<GoalOptions, "budget" | "unprotect" | "signal" | "background"> {
  inputs?: Record<string, unknown> | undefined;
}

export type ChimeraResumeOptions = ResumeOptions;
