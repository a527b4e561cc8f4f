import type { Cited } from "../citation.ts";
import { rank, type Severity } from "../schemas.ts";
import type { Target } from "../target/capture.ts";

export interface Problem {
  kind: string;
  message: string;
}

export interface JudgedFinding extends Cited {
  /** Every lens that reported it. */
  lenses: string[];
  /** The other lenses' wordings. */
  duplicates: Cited[];
  /** `unverified` means that the refutation failed. */
  verdict: "upheld" | "refuted" | "unverified";
  /** The refuter's, or why there is none. */
  reasoning: string;
}

/** A pass that did not finish. */
export interface Failure extends Problem {
  /** A lens's name, or `refutation`. */
  pass: string;
  /** The files that a lens did not review, or the one that an unverified finding cites. */
  files: string[];
}

/** What `--json` prints. */
export interface Report {
  status: "clean" | "findings" | "incomplete";
  target: Target["id"] & { files: string[] };
  findings: JudgedFinding[];
  refuted: JudgedFinding[];
  failures: Failure[];
  omitted: Target["omitted"];
  /** Those that answered, as `provider/id`. */
  models: string[];
  /** `usd` is null where a price is not known. */
  usage: {
    inputTokens: number;
    outputTokens: number;
    cacheReadTokens: number;
    cacheWriteTokens: number;
    usd: number | null;
  };
}

export const exitCodes = { clean: 0, findings: 1, usage: 2, incomplete: 4, interrupted: 130 };

/** Incomplete outranks findings: fixing those that are listed would not make the change reviewed. */
export function exitCode({ status, findings }: Report, failOn: Severity): number {
  if (status === "incomplete") return exitCodes.incomplete;
  return findings.some(({ severity }) => rank(severity) <= rank(failOn)) ? exitCodes.findings : exitCodes.clean;
}
