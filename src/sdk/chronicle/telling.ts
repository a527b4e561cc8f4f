import { stripVTControlCharacters } from "node:util";
import type { ModelOutcome } from "../../agent/model-call.ts";
import { duration } from "../../base/figures.ts";
import { oneLine, plural } from "../../base/text.ts";
import { describeSteps } from "../../harness/prompts/sections.ts";
import type { Examined } from "../../harness/standards.ts";
import type { JournalRecord, RecordOf } from "../../journal/records.ts";
import type { ToolCall } from "../../models/types.ts";
import type { CommandResult } from "../../workspace/types.ts";
import type { CheckOutput } from "../define-workflow.ts";
import type { RunEvent } from "../events.ts";
import type { StepResult } from "../workflow-steps.ts";
import type { Block, Telling } from "./entry.ts";

/** Events and records in words. */

const longestTitle = 200;
/** Folding a text into a line costs as much as the text is long. */
const line = (text: string) => oneLine(text.trimStart().slice(0, 5 * longestTitle), longestTitle);

export const isDiff = (text: string): boolean => /^@@ -\d/m.test(text);

const block = (type: "text" | "data" | "diff", text: string | undefined, label?: string): Block | false =>
  !!text?.trim() && { type, text: type === "text" ? text.replaceAll("\r\n", "\n") : text, label };
const output = (text: string | undefined, label?: string): Block | false =>
  !!text?.trim() && { type: "output", text: stripVTControlCharacters(text).replaceAll("\r\n", "\n"), label };
const data = (value: unknown, label?: string) => block("data", JSON.stringify(value, null, 2), label);

function told(type: Telling["type"], status: Telling["status"], title: string, more: Partial<Telling> = {}): Telling {
  const short = line(title);
  return { type, status, title: short, blocks: () => [short !== title.trim() && block("text", title)], ...more };
}

const note = (title: string, status: Telling["status"] = "plain") => told("note", status, title);
const outcome = (ok: boolean) => (ok ? "done" : "failed");

/** The tags that divide a prompt into sections would crowd its first words out of a title. */
const withoutTags = (prompt: string) => prompt.slice(0, 10 * longestTitle).replace(/^<\/?[a-z_]+>$/gm, "");

const stops = {
  completed: "The run completed",
  failed: "The run failed",
  cancelled: "The run was cancelled",
  waiting: "The run stopped to wait for an answer",
  paused: "The run paused",
  interrupted: "The run was interrupted",
};

function replyBlock(text: string): Block | false {
  try {
    const value = JSON.parse(text);
    return typeof value === "object" ? data(value) : block("text", text);
  } catch {
    return block("text", text);
  }
}

const examinations: Record<Examined["verdict"], string> = {
  untouched: "passes, and no protected file changed",
  holds: "also passes with the tests as they were",
  new_tests: "runs tests that the agent wrote",
  unprotected: "passes only with altered tests, which were unprotected",
  bent: "passes only with altered tests",
};

const subjects = { plan: "the plan", step: "the step", goal: "the goal" };
const decisions = { accept: "Accepted", rework: "Refused", replan: "Not sure of" };

/** `call` is what the model asked for, where the event is a tool's. */
export function tellEvent(event: RunEvent, call: ToolCall | undefined): Telling | undefined {
  const input = () => call !== undefined && (block("data", call.rawInput, "Input") || data(call.input, "Input"));
  switch (event.type) {
    case "prompt":
      return told("prompt", "plain", withoutTags(event.text), {
        who: event.agent,
        blocks: () => [block("text", event.text)],
      });
    case "model_call":
      return told("reply", "running", `Waiting for ${event.model}`, { who: event.agent });
    case "model_reply":
      return told("reply", "plain", event.text, { who: event.agent, blocks: () => [replyBlock(event.text)] });
    case "model_error": {
      const again = event.retryInMs === undefined ? "" : ` Trying again in ${duration(event.retryInMs)}.`;
      return note(`${event.model}: ${event.error.message}${again}`, "failed");
    }
    case "tool_call":
      return told("tool", "running", event.summary, { blocks: () => [input()] });
    case "tool_result":
      return told("tool", outcome(!event.isError), event.summary, {
        blocks: () =>
          event.details?.diff && !event.isError
            ? [block("diff", event.details.diff)]
            : [input(), output(event.text, "Result")],
      });
    case "hook":
      return told("hook", event.power === "block" || event.power === "failed" ? "failed" : "plain", event.row, {
        who: event.hook,
        blocks: () => [block("text", event.context, "Told to the agent")],
      });
    case "subagent":
      return note(`Handed to ${event.agent}: ${event.prompt}`);
    case "setup":
      return told("tool", "running", `set up: ${event.command}`);
    case "check_start":
      return told("check", "running", event.command);
    case "check":
      return told("check", outcome(event.status === "passed"), event.command, {
        who: event.before ? "Baseline" : undefined,
        blocks: () => [
          line(event.command) !== event.command && output(event.command, "Command"),
          output(event.output || "(no output)", event.status === "refused" ? "Not allowed" : `Exit ${event.exitCode}`),
        ],
      });
    case "examination": {
      const altered = event.verdict === "bent" || event.verdict === "unprotected";
      return told("tests", outcome(!altered), `${oneLine(event.command, 100)} ${examinations[event.verdict]}`, {
        blocks: () => [
          block("diff", event.diff, "How they were altered") || output(event.files.join("\n"), "Files"),
          output(event.output, "With the tests as they were"),
        ],
      });
    }
    case "outside_start":
      return told("reply", "running", `Waiting for ${event.command}`, { who: "outside agent" });
    case "outside": {
      const text = event.outcome === "completed" ? event.reply : event.why;
      const status = event.outcome === "completed" ? "plain" : "failed";
      return told("reply", status, text, { who: "outside agent", blocks: () => [block("text", text)] });
    }
    case "plan":
      return told("plan", "done", `A plan of ${plural(event.plan.steps.length, "step")}`, {
        blocks: () => [
          block("text", describeSteps(event.plan.steps)),
          block("text", event.plan.assumptions.join("\n"), "It assumes"),
        ],
      });
    case "ruling": {
      const { type, ...ruling } = event;
      const title = `${decisions[ruling.decision]} ${subjects[ruling.subject]}`;
      return told("verdict", outcome(ruling.decision === "accept"), title, {
        blocks: () => [{ type: "ruling", ruling }],
      });
    }
    case "state":
      return event.why ? note(`${event.state === "replanning" ? "Replanning" : "Sent back"}: ${event.why}`) : undefined;
    case "visit": {
      const { type, status, detail } = event.visit;
      if (status === "failed") return note(`Failed: ${detail}`, "failed");
      return type === "decision" ? note(`Chose ${detail}`) : undefined;
    }
    case "step":
      return event.error === undefined ? undefined : note(`Failed: ${event.error}`, "failed");
    case "wait": {
      const { type, summary, detail = "", reason } = event.wait;
      if (type === "pause") return undefined;
      return told("question", "waiting", summary, {
        blocks: () => [block("text", reason, "Asked because"), block(isDiff(detail) ? "diff" : "data", detail)],
      });
    }
    case "answer": {
      const title = `${event.approved ? "Approved" : "Rejected"}${event.reason ? `: ${event.reason}` : ""}`;
      return told("answer", outcome(event.approved), title);
    }
    case "resume":
      return note(
        `Resumed${event.note ? ` with a note: ${event.note}` : ""}${event.changed ? `. Changed meanwhile: ${event.changed}` : ""}`,
      );
    case "worker":
      return note(`Taken on by worker ${event.name}`);
    case "warning":
      return note(event.text);
    case "attempt":
      return event.warnings.length > 0 ? note(event.warnings.join(" ")) : undefined;
    case "queue":
      return event.waiting ? note("Queued behind other runs") : undefined;
    case "stop": {
      const status = event.status === "completed" ? "done" : event.status === "failed" ? "failed" : "plain";
      return note(`${stops[event.status]}${event.message ? `: ${event.message}` : ""}`, status);
    }
    default:
      return undefined;
  }
}

/** The records that matter to a reader, and that no event stands for. `begun` is the title of their beginning. */
export function tellRecord(record: JournalRecord, begun: string | undefined): Telling | undefined {
  if (record.type === "begin" && (record.kind === "command" || record.kind === "step")) {
    const { what } = record.intent as { what: string };
    return record.kind === "step"
      ? told("tool", "running", `run ${what}`)
      : told("check", "running", what.slice(1, -1));
  }
  if (record.type !== "end") return undefined;
  if (record.kind === "command") return tellCommand(record, begun ?? "A check");
  if (record.kind === "step") {
    const result = record.value as StepResult<unknown>;
    const blocks = () => ["value" in result && data(result.value, "Result")];
    return told("tool", outcome(!("failure" in result)), begun ?? "A step", { blocks });
  }
  if (record.kind === "setup" && begun) return told("tool", "done", begun);
  const failed = record.kind === "model" && (record.value as ModelOutcome);
  return failed && "error" in failed ? told("reply", "failed", failed.error.message, { who: failed.agent }) : undefined;
}

/** A check of a YAML workflow, or of a TypeScript one. */
function tellCommand({ value }: RecordOf<"end">, title: string): Telling {
  const result = value as StepResult<CheckOutput> | Partial<CommandResult>;
  const ran: Partial<CommandResult> =
    "value" in result ? result.value : "failure" in result ? (result.failure.output ?? {}) : result;
  const { exitCode, timedOut, stdout = "", stderr = "", denial } = ran;
  return told("check", outcome(exitCode === 0 && !timedOut), title, {
    blocks: () => [
      exitCode !== undefined &&
        output((ran.output ?? stdout + stderr) || "(no output)", timedOut ? "Timed out" : `Exit ${exitCode}`),
      block("text", denial),
    ],
  });
}
