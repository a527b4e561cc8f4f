import type { CheckResult } from "../../harness/checks.ts";
import type { Shift } from "../../harness/roles.ts";
import type { Examined } from "../../harness/standards.ts";
import type { Content } from "./content.ts";
import { agentLabel } from "./conventions.ts";
import { completed, type Fold, failed } from "./fold.ts";
import type { Label, Outcome, SpanTree } from "./span-tree.ts";

interface Exit {
  exitCode?: number;
  timedOut?: boolean;
}

/** The result of a `command` effect, in a YAML workflow or in a TypeScript one. */
type Ran = Exit & { value?: Exit; failure?: { output?: Exit } };

const labels: Record<string, Label> = {
  check: { name: "check" },
  command: { name: "check" },
  setup: { name: "setup" },
  outside: agentLabel("outside"),
};

function checkOutcome({ status, exitCode, before }: Pick<CheckResult, "status" | "exitCode"> & { before?: boolean }) {
  // A check that runs ahead of the work is there to fail.
  const error = status === "passed" || (status === "failed" && before) ? undefined : `check_${status}`;
  return { status, error, attributes: { "process.exit.code": exitCode, "vera.check.before": before } };
}

/** Spans for the programs that Vera itself runs: checks, a worktree's set-up and outside agents. */
export function commandSpans(tree: SpanTree, content: Content | undefined): Fold {
  function outcomeOf(kind: string, value: unknown): Outcome {
    if (kind === "check") return checkOutcome(value as CheckResult);
    if (kind === "command") {
      const ran = value as Ran;
      const { exitCode, timedOut } = ran.value ?? ran.failure?.output ?? ran;
      const passed = exitCode === 0 && !timedOut && !ran.failure;
      return checkOutcome({ status: passed ? "passed" : exitCode === undefined ? "refused" : "failed", exitCode });
    }
    const shift = value as Shift;
    return kind === "outside" && shift.outcome !== "completed"
      ? failed(shift.outcome, content?.text(shift.why))
      : completed;
  }

  function onExamined(key: string, examined: Examined | null): void {
    if (!examined || examined.verdict === "untouched") return;
    const label = { name: "examination", attributes: { "vera.examination.verdict": examined.verdict } };
    tree.end(tree.begin(key, label, tree.around(key).last), completed);
  }

  return (record) => {
    const { key, kind } = record;
    if (record.type === "end" && kind === "examination") return onExamined(key, record.value as Examined | null);
    const label = labels[kind];
    if (!label || record.type === "mark") return;
    const part = tree.begin(key, label);
    if (record.type === "end") return tree.end(part, outcomeOf(kind, record.value));
    const { command, what = command } = record.intent as { command?: string; what?: string };
    part.open?.span.setAttributes({ "vera.command": content?.text(what) });
  };
}
