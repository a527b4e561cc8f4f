import { count, duration } from "../base/figures.ts";
import { clip, oneLine, plural, tellingLines } from "../base/text.ts";
import type { Conditions, RunEvent } from "../sdk/events.ts";
import { labelOf, type VisitRow } from "../workflow/trail.ts";
import { paint, quoted, safe } from "./terminal.ts";

/** A run told as lines of text: the log of a live run, and the body of `vera show`. */

export const brief = (text: string, limit = 160): string => safe(oneLine(text, limit));
export const tick = paint("green", "✓");
export const cross = paint("red", "✗");
export const warning = (text: string): string => `${paint("yellow", "!")} ${safe(text)}`;
const dim = (text: string) => paint("dim", text);
const heading = (text: string) => `\n${paint("bold", text)}`;

type Event<Type> = Extract<RunEvent, { type: Type }>;

export function tell(event: RunEvent): string | undefined {
  switch (event.type) {
    case "attempt":
      return conditions(event);
    case "warning":
      return `  ${warning(event.text)}`;
    case "state":
      return move(event);
    case "plan":
      return [
        `  ${paint("bold", "Plan")}`,
        ...event.plan.steps.map(
          (step, at) => `  ${at + 1}. ${brief(step.id)}: ${brief(step.action.split("\n", 1).join(""), 300)}`,
        ),
      ].join("\n");
    case "model_reply":
      return event.agent !== "planner" && event.agent !== "challenger" && /^\s*[^\s{]/.test(event.text)
        ? dim(`  ${event.agent === "worker" ? "agent" : brief(event.agent)}: “${brief(event.text)}”`)
        : undefined;
    case "hook":
      return `  ${paint("cyan", "»")} ${brief(event.row, 200)}`;
    case "subagent":
      return dim(`  → ${brief(event.agent)}: ${brief(event.prompt)}`);
    case "queue":
      return event.waiting ? dim("Queued behind other background runs.") : undefined;
    case "worker":
      return dim(`On worker ${brief(event.name)}${event.setup ? `, setting up: ${brief(event.setup)}` : ""}`);
    case "visit":
      return visit(event.visit);
    case "step":
      return event.error === undefined
        ? `${tick} ${brief(event.step)}`
        : `${cross} ${brief(event.step)}: ${brief(event.error, 300)}`;
    case "model_error": {
      const next =
        event.retryInMs === undefined ? "" : ` Trying again in ${duration(Math.max(event.retryInMs, 1000))}.`;
      return `  ${warning(`${oneLine(event.error.message, 200)}${next}`)}`;
    }
    case "tool_result": {
      const { summary, isError, details, text } = event;
      const outcome = details?.exitCode ? ` (exit ${details.exitCode})` : isError ? ` (${brief(text, 100)})` : "";
      return dim(`  · ${brief(summary)}${outcome}`);
    }
    case "tool_cut_off":
      return `  ${warning(`Cut off: ${oneLine(event.summary, 160)}`)}`;
    case "setup":
      return dim(`Setting up the worktree: ${brief(event.command)}`);
    case "check":
      return check(event);
    case "examination":
      return examination(event);
    case "outside_start":
      return dim(`  → ${brief(event.command)}${event.again ? " (again, as it was cut off)" : ""}`);
    case "outside":
      return event.outcome === "completed" && event.reply ? dim(`  agent: “${brief(event.reply)}”`) : undefined;
    case "lessons":
      return dim(`  · ${plural(event.count, "lesson")} noted in .flow/challenger/lessons`);
    case "ruling":
      return ruling(event);
    case "wait":
      return event.wait.type === "approval"
        ? `  ${paint("yellow", "?")} Approval needed: ${brief(event.wait.summary)}`
        : event.wait.reason
          ? undefined
          : "  Pausing once the current action has ended.";
    case "answer":
      return event.approved
        ? `  ${tick} Approved`
        : `  ${cross} Rejected${event.reason ? `: ${brief(event.reason)}` : ""}`;
    case "resume":
      return [
        heading("Resumed"),
        event.note && `  Note: ${brief(event.note)}`,
        event.changed && `  Changed since the run last looked: ${brief(event.changed)}`,
      ]
        .filter(Boolean)
        .join("\n");
    default:
      return undefined;
  }
}

/** A session is a conversation, so its prompts and replies are told in full. */
export function tellSession(event: RunEvent): string | undefined {
  if (event.type === "prompt") return `\n${paint("bold", quoted(clip(event.text, 4000), "> "))}`;
  if (event.type === "model_reply") return event.text.trim() ? quoted(event.text) : undefined;
  if (event.type === "stop" && event.status !== "completed")
    return `  ${cross} The turn ended: ${brief(event.message ?? event.status, 300)}`;
  return event.type === "resume" ? undefined : tell(event);
}

function conditions({ runId, models, posture, sandbox, limits, priced, warnings }: Conditions): string {
  const distinct = new Set(Object.values(models));
  const who =
    distinct.size === 1
      ? [...distinct].join("")
      : Object.entries(models)
          .map(([role, model]) => `${role} ${model}`)
          .join(", ");
  const confinement = posture === "full_access" ? "none" : sandbox.kind === "unavailable" ? "none" : sandbox.kind;
  const dollarLimit = priced ? `, $${limits.usd}` : " (no dollar limit: price unknown)";
  const missing = sandbox.kind === "unavailable" && posture !== "full_access";
  return [
    `${paint("bold", `Run ${runId}`)} ${who && dim(`· ${brief(who, 300)}`)}`.trim(),
    dim(
      `Posture ${posture} · sandbox ${confinement}\nLimits ${count(limits.tokens)} tokens, ${limits.minutes} min${dollarLimit}`,
    ),
    ...(missing ? [warning(`With no sandbox, commands need approval. ${sandbox.detail}`)] : []),
    ...warnings.map(warning),
  ].join("\n");
}

function move({ state, step, why, own }: Event<"state">): string | undefined {
  if (!own) return undefined;
  if (state === "planning") return heading("Planning");
  if (state === "replanning") return `${heading("Replanning")}\n  ${brief(why ?? "")}`;
  if (state === "executing")
    return why ? `  ${paint("yellow", "↻")} Sent back: ${brief(why)}` : heading(`Step ${brief(step ?? "")}`);
  return state === "critiquing" && !step ? heading("Last review") : undefined;
}

function visit({ path, item, type, status, detail = "", log, ms }: VisitRow): string | undefined {
  const label = brief(labelOf(path, item));
  if (status === "running")
    return type === "check" && item ? undefined : `${paint("cyan", "▸")} ${paint("bold", label)}`;
  if (status === "stopped") return dim(`– ${label} was stopped`);
  if (status === "ok")
    return type === "decision"
      ? `${tick} ${label} → ${brief(detail)}`
      : `${tick} ${label}${ms < 1000 ? "" : dim(` (${duration(ms)})`)}`;
  return [`${cross} ${label}: ${brief(detail, 300)}`, ...(log ? [dim(quoted(log, "    │ "))] : [])].join("\n");
}

function check({ command, status, before, output, exitCode, obstacle }: Event<"check">): string {
  const name = brief(command);
  if (status === "refused") return `  ${cross} ${name} may not run. ${brief(output)}`;
  const hint = obstacle ? [`  ${warning(oneLine(obstacle, 400))}`] : [];
  if (before)
    return [dim(`  · ${name} ${status === "passed" ? "passes" : "fails"} before the work`), ...hint].join("\n");
  if (status === "passed") return `  ${tick} ${name} passes`;
  return [
    `  ${cross} ${name} fails (exit ${exitCode})`,
    ...tellingLines(output, 4).map((line) => dim(quoted(line, "    │ "))),
  ].join("\n");
}

function examination({ command, verdict, files }: Event<"examination">): string {
  const [name, names] = [brief(command), brief(files.join(", "), 200)];
  if (verdict === "holds") return `  ${tick} ${name} also passes with the tests as they were`;
  if (verdict === "new_tests") return dim(`  · ${name} runs tests that the agent wrote: ${names}`);
  return `  ${paint("yellow", "!")} ${name} passes only with ${names || "its tests"} altered${verdict === "unprotected" ? ", as --unprotect allows" : ""}`;
}

function ruling({ subject, decision, criteria, issues, confidence }: Event<"ruling">): string {
  const met = `${criteria.filter(({ met }) => met).length} of ${criteria.length} met`;
  const figures = dim(`(${subject === "step" ? `${met}, ` : ""}confidence ${confidence})`);
  if (decision === "accept") {
    const noted = issues.length > 0 ? `, noting ${plural(issues.length, "issue")}` : "";
    return `  ${tick} The Challenger accepts the ${subject === "goal" ? "whole" : subject}${noted} ${figures}`;
  }
  return [
    `  ${cross} The Challenger turns the ${subject === "goal" ? "whole" : subject} down ${figures}`,
    ...criteria.filter(({ met }) => !met).map(({ id, evidence }) => `    ${brief(id)}: ${brief(evidence, 300)}`),
    ...issues.map(({ severity, summary }) => `    ${severity}: ${brief(summary, 300)}`),
  ].join("\n");
}
