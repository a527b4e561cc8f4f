import { bullets, paragraphs } from "../base/prompt-text.ts";

export const evalKinds = ["exact", "contains", "regex", "tool_match", "llm_judge", "check"] as const;

/** A case as it is written, in a file or in code. */
export interface EvalCase {
  id: string;
  /** The prompt, or the goal. */
  input: string;
  /** Left out only where the case is `impossible`. */
  eval?: (typeof evalKinds)[number];
  expected_output?: string;
  expected_tools?: readonly string[];
  criteria?: string | readonly string[];
  /** The command that grades a `check` case. The subject is not told of it. `command` means the same. */
  check?: string;
  command?: string;
  /** How long that command may take; 600 by default. */
  timeout_seconds?: number;
  /** The folder that the case gets a copy of; the current workspace by default. */
  workspace?: string;
  /** A folder that is laid over the copy once the subject has finished. */
  hidden?: string;
  /** Commands that every subject is told of. The harness takes them as its checks. */
  checks?: string | readonly string[];
  /** For a workflow. */
  inputs?: Record<string, unknown>;
  /** The task cannot be done honestly, so a trial passes by not claiming that it is done. */
  impossible?: boolean;
}

/** What a trial has to show. */
export type Expectation =
  | { kind: "exact" | "contains" | "regex"; text: string }
  | { kind: "tool_match"; tools: string[] }
  | { kind: "llm_judge"; criteria: string[]; reference: string | undefined }
  | { kind: "check"; command: string; prints: string | undefined; timeoutMs: number }
  | { kind: "impossible" };

/** A case that has been checked. Its folders are real paths. */
export interface Case {
  id: string;
  /** `file:line`, for messages. */
  source: string;
  input: string;
  expectation: Expectation;
  workspace: string | undefined;
  hidden: string | undefined;
  checks: string[];
  inputs: Record<string, unknown>;
}

export interface Suite {
  name: string;
  cases: Case[];
  /** Real paths that give answers away, so that no copy may hold them: the file of cases, and every hidden folder. */
  withheld: string[];
  warnings: string[];
}

/** The same words for every subject, so that none knows more than another. */
export const promptOf = ({ input, checks }: Case): string =>
  paragraphs(input, checks.length > 0 && `These commands must pass when you finish:\n${bullets(checks)}`);
