import type { TotalUsage } from "../agent/spend.ts";
import type { GoalReport } from "../harness/goal-report.ts";
import type { RecordOf, Stop, Wait } from "../journal/records.ts";

/** `interrupted` means that the run's process died, or was stopped with Ctrl-C. */
export type RunStatus = "queued" | "running" | Stop["status"];

/** What `--json` prints, and what the SDK returns for a run. */
export interface RunSummary<Output = string> {
  runId: string;
  kind: string;
  status: RunStatus;
  /** A stable code: `no_change` or `undone`; `budget` or `quota`; `blocked`, `stalled`, `limit` or `rejected`. */
  reason: string | null;
  /** The reason in words. */
  message: string | null;
  /** A goal's closing answer, a workflow's return value, or a session's last reply. */
  output: Output | null;
  verifiedBy: GoalReport["verifiedBy"] | null;
  waits: Omit<Wait, "hash">[];
  usage: TotalUsage;
  /** For a workflow: whether it is a YAML file, or a TypeScript function. */
  language?: "yaml" | "typescript";
  /** The goal or workflow whose agent started this run. */
  parentRunId?: string | undefined;
  /** Where the work is committed: for a run in a worktree, and for a cluster's run that has completed with changes. */
  branch?: string | undefined;
  /** The goal, or whatever else names the run. */
  title: string;
  host: string;
  startedAt: string;
  runningMs: number;
  /** Whether resuming it would do anything. */
  resumable: boolean;
  /** For a completed goal: what changed, and what proved it. */
  report: Omit<GoalReport, "output" | "verifiedBy"> | null;
}

export function summarize<Output>(
  start: RecordOf<"start">,
  now: Omit<Stop, "status"> & { status: RunStatus; waits: readonly Wait[]; ran: number },
  usage: TotalUsage,
): RunSummary<Output> {
  const { output, verifiedBy, branch, ...report } = (now.result ?? {}) as GoalReport & { branch?: string };
  const { worktree } = (start.input ?? {}) as { worktree?: { branch: string } };
  return {
    runId: start.runId,
    kind: start.kind,
    status: now.status,
    reason: now.reason ?? null,
    message: now.message ?? null,
    output: (output as Output) ?? null,
    verifiedBy: verifiedBy ?? null,
    waits: now.waits.map(({ hash, ...wait }) => wait),
    usage: { ...usage },
    ...(start.kind === "workflow" && {
      language: languageOf(start),
      parentRunId: (start.input as Pick<RunSummary, "parentRunId">).parentRunId,
    }),
    ...((worktree || branch) && { branch: worktree?.branch ?? branch }),
    title: start.title,
    host: start.host,
    startedAt: new Date(start.at).toISOString(),
    runningMs: now.ran,
    resumable: !isOver(now.status) && !(now.result as { final?: boolean } | undefined)?.final,
    report: start.kind === "goal" && now.result ? report : null,
  };
}

/** Nothing more can happen to such a run. */
export const isOver = (status: RunStatus | undefined): boolean => status === "completed" || status === "cancelled";

/** A failed run has ended too, though it can be tried again. */
export const hasEnded = (status: RunStatus): boolean => isOver(status) || status === "failed";

export const questionsOf = ({ waits }: RunSummary<unknown>) => waits.filter(({ type }) => type === "approval");

/** Whether the run's last attempt was told to pause, however it then stopped. */
export const isPausing = ({ waits }: RunSummary<unknown>): boolean => waits.some(({ type }) => type === "pause");

export const languageOf = ({ input }: RecordOf<"start">) => ("definitions" in Object(input) ? "yaml" : "typescript");
