import type { Limits } from "../agent/budget.ts";
import type { FailedTry, ModelIntent, ModelOutcome } from "../agent/model-call.ts";
import type { Posture } from "../agent/policy.ts";
import type { Charge, TotalUsage } from "../agent/spend.ts";
import type { ToolIntent, ToolOutcome } from "../agent/tool-call.ts";
import type { CheckResult } from "../harness/checks.ts";
import type { RecordedRuling } from "../harness/critique.ts";
import type { Move } from "../harness/flow.ts";
import type { Role } from "../harness/harness.ts";
import type { ExecutionPlan } from "../harness/plan.ts";
import type { Answer, JournalRecord, Stop, Wait } from "../journal/records.ts";
import type { Delta } from "../models/types.ts";
import type { SandboxStatus } from "../workspace/types.ts";

/** The conditions under which an attempt runs. */
export interface Conditions {
  runId: string;
  resumed: boolean;
  models: Record<Role, string>;
  posture: Posture;
  sandbox: SandboxStatus;
  limits: Limits;
  /** False where a model has no known price, so that the dollar limit does not bind it. */
  priced: boolean;
  warnings: string[];
}

/** Where a run stands, sent whenever the steps or the usage change. */
export interface Standing {
  steps: { id: string; action: string; status: "accepted" | "current" | "open" }[];
  usage: TotalUsage;
  runningMs: number;
}

/** `attempt`, `text` and `reasoning` are live only. All others are read from the journal, and can be read again. */
export type RunEvent =
  | ({ type: "attempt" } & Conditions)
  | (Delta & { agent: string })
  /** `own` marks the harness's own moves, as opposed to those into and out of waiting. */
  | ({ type: "state"; own: boolean } & Move)
  | ({ type: "standing" } & Standing)
  | { type: "plan"; plan: ExecutionPlan }
  | { type: "model_call"; agent: string; model: string }
  | ({ type: "model_reply"; agent: string; model: string; text: string; compacted: boolean } & Charge)
  /** The text that this try streamed is void. */
  | ({ type: "model_error" } & FailedTry)
  | { type: "tool_call"; summary: string }
  | ({ type: "tool_result" } & ToolOutcome)
  /** The attempt ended during this call. */
  | { type: "tool_cut_off"; summary: string }
  | { type: "check_start"; command: string }
  | ({ type: "check" } & CheckResult)
  | ({ type: "ruling" } & RecordedRuling)
  | { type: "wait"; wait: Wait }
  | ({ type: "answer"; waitId: string } & Answer)
  | { type: "resume"; note?: string | undefined; changed?: string | undefined }
  | ({ type: "stop" } & Pick<Stop, "status" | "reason" | "message">);

/** The event that a record stands for, if any. States and standings are the exception: they come from the whole of a `RunView`. */
export function eventOf(record: JournalRecord): RunEvent | undefined {
  switch (record.type) {
    case "begin":
      return startEvent(record.kind, record.intent);
    case "mark":
      return record.kind === "model" ? { type: "model_error", ...(record.data as FailedTry) } : undefined;
    case "end":
      return endEvent(record.kind, record.value);
    case "wait":
      return { type: "wait", wait: record.wait };
    case "answer":
      return { type: "answer", waitId: record.hash.slice(0, 8), approved: record.approved, reason: record.reason };
    case "resume": {
      const { note, drift } = (record.data ?? {}) as { note?: string; drift?: { paths: string } };
      return { type: "resume", note, changed: drift?.paths };
    }
    case "stop":
      return { type: "stop", status: record.status, reason: record.reason, message: record.message };
    default:
      return undefined;
  }
}

function startEvent(kind: string, intent: unknown): RunEvent | undefined {
  if (kind === "tool") return { type: "tool_call", summary: (intent as ToolIntent).summary };
  if (kind === "check") return { type: "check_start", command: (intent as { command: string }).command };
  if (kind !== "model") return undefined;
  const { agent, model } = intent as ModelIntent;
  return { type: "model_call", agent, model };
}

function endEvent(kind: string, value: unknown): RunEvent | undefined {
  if (kind === "tool") return { type: "tool_result", ...(value as ToolOutcome) };
  if (kind === "check") return { type: "check", ...(value as CheckResult) };
  if (kind === "plan") return { type: "plan", plan: value as ExecutionPlan };
  if (kind === "ruling") return { type: "ruling", ...(value as RecordedRuling) };
  const outcome = value as ModelOutcome;
  if (kind !== "model" || "error" in outcome) return undefined;
  const { agent, model, message, charge, reset } = outcome;
  return { type: "model_reply", agent, model, text: message.text, compacted: reset?.cut !== undefined, ...charge };
}

/** A listener that throws must not turn into a tool's result, or end a run. */
export function shielded(listener: ((event: RunEvent) => void) | undefined): (event: RunEvent) => void {
  let warned = false;
  return (event) => {
    try {
      listener?.(event);
    } catch (error) {
      if (!warned) process.emitWarning(`onEvent threw, and the run goes on: ${error}`);
      warned = true;
    }
  };
}
