import { oneLine, printable } from "../base/text.ts";
import type { Examination } from "../harness/protection/types.ts";

/** What a commit of a run's work says, in a worktree and on a cluster alike. */

interface Work {
  /** What was done. Its first sentence is the subject. */
  action: string;
  criteria?: readonly { text: string }[];
  /** Those that passed. A `proof` failed before the work. */
  checks: readonly { command: string; proof: boolean }[];
  examinations: readonly Pick<Examination, "verdict" | "files">[];
}

export const commitMessage = (runId: string, ...parts: string[]): string =>
  printable([...parts.filter(Boolean), `Vera-Run: ${runId}`].join("\n\n"));

const listed = (title: string, lines: readonly string[]) =>
  lines.length > 0 ? [title, ...lines.map((line) => `- ${oneLine(line, 500)}`)].join("\n") : "";

export function workMessage(runId: string, { action, criteria = [], checks, examinations }: Work): string {
  const whole = oneLine(action, 2000);
  const bare = whole.replace(/\.$/, "");
  const subject = oneLine(bare.split(/\.\s+(?=\p{Lu})/u)[0] ?? bare, 72);
  const met = criteria.map(({ text }) => text);
  const passed = checks.map(({ command, proof }) => command + (proof ? " (failed before)" : ""));
  const bent = examinations.filter(({ verdict }) => verdict === "bent" || verdict === "unprotected");
  return commitMessage(
    runId,
    subject,
    subject === bare ? "" : whole,
    listed("Criteria met:", met),
    listed("Checks passed:", passed),
    listed("They pass only with these tests altered:", [...new Set(bent.flatMap(({ files }) => files))]),
  );
}
