import type { Limits } from "../agent/budget.ts";
import type { HookOutcome } from "../agent/hooks.ts";
import type { FailedTry, ModelIntent, ModelOutcome } from "../agent/model-call.ts";
import type { Posture } from "../agent/policy.ts";
import type { Charge, TotalUsage } from "../agent/spend.ts";
import type { ToolIntent, ToolOutcome } from "../agent/tool-call.ts";
import type { Opening } from "../agent/turn.ts";
import { paragraphs } from "../base/prompt-text.ts";
import type { CheckResult } from "../harness/checks.ts";
import type { RecordedRuling } from "../harness/critique.ts";
import type { Move } from "../harness/flow.ts";
import type { OutsideIntent } from "../harness/outside-agent.ts";
import type { ExecutionPlan } from "../harness/plan.ts";
import type { Shift } from "../harness/roles.ts";
import type { Examined } from "../harness/standards.ts";
import { type Answer, type JournalRecord, type Stop, type Wait, waitIdOf } from "../journal/records.ts";
import type { Delta } from "../models/types.ts";
import type { VisitRow } from "../workflow/trail.ts";
import type { SandboxStatus } from "../workspace/types.ts";
import type { Resumption } from "./pinned.ts";
import type { Delegation, StepOutcome } from "./recorded.ts";

/** The conditions under which an attempt runs. */
export interface Conditions {
  runId: string;
  resumed: boolean;
  /** By agent, for those that are known at the start. */
  models: Record<string, string>;
  posture: Posture;
  sandbox: SandboxStatus;
  limits: Limits;
  /** False where a model has no known price, so that the dollar limit does not bind it. */
  priced: boolean;
  warnings: string[];
}

/** Where a run stands, sent whenever the steps or the usage change. */
export interface Standing {
  steps: { id: string; action: string; status: "accepted" | "failed" | "current" | "open" }[];
  usage: TotalUsage;
  runningMs: number;
}

/**
 * `text` and `reasoning` are live only, and so are `attempt` and `warning` except in a cluster. All others are read from
 * the journal, and can be read again.
 */
export type RunEvent =
  | ({ type: "attempt" } & Conditions)
  | { type: "warning"; text: string }
  | (Delta & { agent: string })
  /** `own` marks the harness's own moves, as opposed to those into and out of waiting. */
  | ({ type: "state"; own: boolean } & Move)
  | ({ type: "standing" } & Standing)
  | { type: "plan"; plan: ExecutionPlan }
  | { type: "prompt"; agent: string; text: string }
  /** `row` is the hook's `display`, or else says what the hook did. */
  | { type: "hook"; hook: HookOutcome["hook"]; power: HookOutcome["power"]; row: string; context?: string | undefined }
  | { type: "subagent"; agent: string; prompt: string }
  /** A background run has to wait for a place, or has got one. */
  | { type: "queue"; waiting: boolean }
  /** A cluster's worker has taken the run on. `setup` is the command that it runs first. */
  | { type: "worker"; name: string; setup?: string | undefined }
  /** A try at a step of a YAML workflow has begun or ended. */
  | { type: "visit"; visit: VisitRow }
  /** A step of a TypeScript workflow has ended. */
  | ({ type: "step" } & StepOutcome)
  | { type: "model_call"; agent: string; model: string }
  | ({ type: "model_reply"; agent: string; model: string; text: string; compacted: boolean } & Charge)
  /** The text that this try streamed is void. */
  | ({ type: "model_error" } & FailedTry)
  | { type: "tool_call"; summary: string }
  | ({ type: "tool_result" } & ToolOutcome)
  /** The attempt ended during this call. */
  | { type: "tool_cut_off"; summary: string }
  /** A worktree's set-up command has begun. */
  | { type: "setup"; command: string }
  | { type: "check_start"; command: string }
  | ({ type: "check" } & CheckResult)
  /** A passing check was run again, with its protected files as they were. */
  | ({ type: "examination" } & Examined)
  | ({ type: "outside_start" } & OutsideIntent)
  | ({ type: "outside" } & Shift)
  | { type: "lessons"; count: number }
  | ({ type: "ruling" } & RecordedRuling)
  | { type: "wait"; wait: Wait }
  | ({ type: "answer"; waitId: string } & Answer)
  | { type: "resume"; note?: string | undefined; changed?: string | undefined }
  | ({ type: "stop" } & Pick<Stop, "status" | "reason" | "message">);

/** The key of the marks in which a worker records events, with the type as their kind. */
export const stationKey = "worker";

/** The event that a record stands for, if any. States, visits and standings are the exception: they come from the whole of a `RunView`. */
export function eventOf(record: JournalRecord): RunEvent | undefined {
  switch (record.type) {
    case "begin":
      return startEvent(record.kind, record.intent);
    case "mark":
      if (record.key === stationKey) return { ...(record.data as object), type: record.kind } as RunEvent;
      return record.kind === "model" ? { type: "model_error", ...(record.data as FailedTry) } : undefined;
    case "end":
      return endEvent(record.kind, record.value);
    case "queue":
      return { type: "queue", waiting: record.waiting };
    case "wait":
      return { type: "wait", wait: record.wait };
    case "answer":
      return { type: "answer", waitId: waitIdOf(record.hash), approved: record.approved, reason: record.reason };
    case "resume": {
      const { note, drift, restored } = (record.data ?? {}) as Partial<Resumption>;
      return restored?.first && !note ? undefined : { type: "resume", note, changed: drift?.paths };
    }
    case "stop":
      return { type: "stop", status: record.status, reason: record.reason, message: record.message };
    default:
      return undefined;
  }
}

function startEvent(kind: string, intent: unknown): RunEvent | undefined {
  if (kind === "tool") return { type: "tool_call", summary: (intent as ToolIntent).summary };
  if (kind === "setup") return { type: "setup", command: (intent as { command: string }).command };
  if (kind === "check") return { type: "check_start", command: (intent as { command: string }).command };
  if (kind === "outside") return { type: "outside_start", ...(intent as OutsideIntent) };
  if (kind !== "model") return undefined;
  const { agent, model } = intent as ModelIntent;
  return { type: "model_call", agent, model };
}

function endEvent(kind: string, value: unknown): RunEvent | undefined {
  if (kind === "tool") return { type: "tool_result", ...(value as ToolOutcome) };
  if (kind === "check") return { type: "check", ...(value as CheckResult) };
  if (kind === "prompt") {
    const { agent, lead, prompt } = value as Opening;
    return { type: "prompt", agent, text: paragraphs(lead?.text, prompt.text) };
  }
  if (kind === "examination") {
    const examined = value as Examined | null;
    return examined && examined.verdict !== "untouched" ? { type: "examination", ...examined } : undefined;
  }
  if (kind === "outside") return { type: "outside", ...(value as Shift) };
  if (kind === "lessons") return { type: "lessons", count: value as number };
  if (kind === "hook") return hookEvent(value as HookOutcome);
  if (kind === "outcome" || kind === "step") {
    const { step, error } = value as StepOutcome;
    return error === undefined ? { type: "step", step } : { type: "step", step, error };
  }
  if (kind === "subagent") {
    const task = value as Delegation;
    return "refusal" in task ? undefined : { type: "subagent", agent: task.definition.name, prompt: task.prompt };
  }
  if (kind === "plan") return { type: "plan", plan: value as ExecutionPlan };
  if (kind === "ruling") return { type: "ruling", ...(value as RecordedRuling) };
  const outcome = value as ModelOutcome;
  if (kind !== "model" || "error" in outcome) return undefined;
  const { agent, model, message, charge, reset } = outcome;
  return { type: "model_reply", agent, model, text: message.text, compacted: reset?.cut !== undefined, ...charge };
}

function hookEvent(outcome: HookOutcome): RunEvent | undefined {
  const { hook, power, display } = outcome;
  const context = "context" in outcome ? outcome.context : undefined;
  const row = display || usualRow(outcome);
  return row ? { type: "hook", hook, power, row, context } : undefined;
}

function usualRow(outcome: HookOutcome): string | undefined {
  if (outcome.power === "block") return `Blocked: ${outcome.reason}`;
  if (outcome.power === "failed") return outcome.reason;
  if (outcome.power === "continue") return `Sent back: ${outcome.context}`;
  if (outcome.power === "observe") return undefined;
  const { context, tools, model, effort } = outcome;
  const changes = [
    tools && `tools: ${tools.join(", ") || "none"}`,
    model && `model: ${model}`,
    effort && `effort: ${effort}`,
    context && `context: ${context}`,
  ];
  return changes.some(Boolean) ? `This turn's ${changes.filter(Boolean).join("; ")}` : undefined;
}

/** A listener that throws must not turn into a tool's result, or end a run. */
export function shielded<Event = RunEvent>(listener: ((event: Event) => void) | undefined): (event: Event) => void {
  let warned = false;
  const warn = (error: unknown) => {
    if (!warned) process.emitWarning(`onEvent threw, and the run goes on: ${error}`);
    warned = true;
  };
  return (event) => {
    try {
      const returned: unknown = listener?.(event);
      if (returned instanceof Promise) returned.catch(warn);
    } catch (error) {
      warn(error);
    }
  };
}
