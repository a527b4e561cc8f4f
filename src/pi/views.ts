import type { ThemeColor } from "@earendil-works/pi-coding-agent";
import { cost, duration } from "../base/figures.ts";
import { clip, oneLine, plural } from "../base/text.ts";
import { questionsOf, type RunStatus } from "../sdk/run-summary.ts";
import { labelOf, type VisitRow } from "../workflow/trail.ts";
import { type Line, linesOf, type Span } from "./page.ts";
import type { Said, ShownRun } from "./shown.ts";

/** What pi's transcript shows of tool calls, runs and reports. */

export interface Viewing {
  expanded: boolean;
  /** The key that expands, as the person has bound it. */
  expandKey: string;
}

/** What a compact view has room for. */
const compact = { steps: 5, runs: 5, lines: 5, line: 240 };

const looks: Record<RunStatus | VisitRow["status"], Span> = {
  queued: ["○", "muted"],
  running: ["▸", "accent"],
  waiting: ["?", "warning"],
  paused: ["‖", "warning"],
  interrupted: ["–", "warning"],
  stopped: ["–", "muted"],
  cancelled: ["–", "muted"],
  completed: ["✓", "success"],
  ok: ["✓", "success"],
  failed: ["✗", "error"],
};

const line = (...spans: Span[]): Line => ({ spans });
const cut = (line: Line): Line => ({ ...line, cut: true });

function excerpt(text: string, color: ThemeColor, { expanded }: Viewing, indent = ""): Line[] {
  if (expanded) return linesOf(text.trimEnd(), color, indent);
  const all = text.trimEnd().split(/\r?\n/);
  const kept = all
    .slice(0, compact.lines)
    .map((part) => (part.length > compact.line ? oneLine(part, compact.line) : part));
  const more = all.length - kept.length;
  return [
    ...linesOf(kept.join("\n"), color, indent),
    ...(more > 0 ? linesOf(`… ${plural(more, "more line")}`, "muted", indent) : []),
  ];
}

function headline({ title, status, reason, runId }: ShownRun): Line {
  const [mark, color] = looks[status];
  const state = ` ${status}${reason ? ` (${reason})` : ""}`;
  return line([`${mark} `, color], [title, "toolTitle", "bold"], [state, color], [` · ${runId}`, "muted"]);
}

function stepLines({ path, item, type, status, detail, log, ms }: VisitRow, { expanded }: Viewing): Line[] {
  const [mark, color] = looks[status];
  const facts = [expanded && type, status !== "running" && ms >= 1000 && duration(ms)].filter(Boolean).join(" ");
  const outcome = detail === undefined ? "" : type === "decision" && status === "ok" ? ` → ${detail}` : ` ${detail}`;
  const row = line(
    [`  ${mark} `, color],
    [labelOf(path, item), "toolOutput"],
    [facts && ` (${facts})`, "dim"],
    [outcome, status === "failed" ? "error" : "muted"],
  );
  return expanded ? [row, ...(log ? linesOf(log, "muted", "    │ ") : [])] : [cut(row)];
}

/** Those that are running come before any that have ended. */
function latest(steps: readonly VisitRow[]): VisitRow[] {
  const byNeed = steps.toSorted((a, b) => Number(a.status === "running") - Number(b.status === "running"));
  const kept = byNeed.slice(-compact.steps);
  return steps.filter((step) => kept.includes(step));
}

function runLines(run: ShownRun, viewing: Viewing): Line[] {
  const { runId, steps, earlierSteps, message, output, usage, runningMs, background, folder } = run;
  const { expanded, expandKey } = viewing;
  const listed = expanded ? steps : latest(steps);
  const unlisted = earlierSteps + steps.length - listed.length;
  const questions = questionsOf(run);
  const told = (step: VisitRow) => step === steps.at(-1) && step.detail && message?.includes(step.detail);
  const hint = !expanded && expandKey && `${expandKey} for details`;
  return [
    headline(run),
    ...(unlisted > 0 ? [line([`  … ${plural(unlisted, "other step")}`, "muted"])] : []),
    ...listed.flatMap((step) => stepLines(told(step) ? { ...step, detail: undefined, log: undefined } : step, viewing)),
    ...(message ? excerpt(message, looks[run.status][1], viewing, "  ") : []),
    ...questions.flatMap(({ id, summary }) => [
      ...excerpt(`? ${summary}`, "warning", viewing, "  "),
      line([`    vera approve ${runId} ${id}`, "muted"]),
    ]),
    ...(output ? excerpt(output, "toolOutput", viewing, "  │ ") : []),
    line([
      `  ${[background && "background", duration(runningMs), cost(usage), hint].filter(Boolean).join(" · ")}`,
      "dim",
    ]),
    ...(expanded ? [line([`  ${folder}`, "dim"])] : []),
  ];
}

/** `input` is whatever has arrived of the model's arguments. */
export function callView(tool: string, input: unknown, { expanded }: Pick<Viewing, "expanded">): Line[] {
  const { name, resumeRunId, runId, background, inputs } = (input ?? {}) as Record<string, unknown>;
  const subject = resumeRunId ? `resume ${resumeRunId}` : (name ?? runId ?? "");
  const given = Object.entries(typeof inputs === "object" ? (inputs ?? {}) : {}).map(
    ([key, value]) => `${key}=${clip(JSON.stringify(value), 2000)}`,
  );
  const title: Span[] = [
    [tool, "toolTitle", "bold"],
    [` ${subject}`, "accent"],
    [background === true ? " in the background" : "", "muted"],
  ];
  if (!expanded) return [cut(line(...title, [` ${given.join(" ")}`, "dim"]))];
  return [line(...title), ...given.map((pair) => line([`  ${pair}`, "dim"]))];
}

/** The runs that a reply is about, or else its text. */
export function replyView({ text, isError, runs = [] }: Said, viewing: Viewing): Line[] {
  if (runs.length === 0) return excerpt(text, isError ? "error" : "toolOutput", viewing);
  if (runs.length === 1 || viewing.expanded) return runs.flatMap((run) => runLines(run, viewing));
  const more = runs.length - compact.runs;
  return [
    ...runs.slice(0, compact.runs).map((run) => cut(headline(run))),
    ...(more > 0 ? [line([`… ${plural(more, "more run")}`, "muted"])] : []),
  ];
}

/** Never shortened. A line that has indented ones under it is a heading. */
export function reportView({ text, isError }: Said): Line[] {
  return text.split(/\r?\n/).map((part, index, all) => {
    const heading = /^\S/.test(part) && all[index + 1]?.startsWith("  ");
    return line(isError ? [part, "error"] : heading ? [part, "accent", "bold"] : [part, "text"]);
  });
}

/** Never shortened, since an approval covers exactly this. */
export function questionView({ text }: Said): Line[] {
  const colorOf = (part: string) =>
    part.startsWith("│ +") ? "toolDiffAdded" : part.startsWith("│ -") ? "toolDiffRemoved" : "text";
  return text.split("\n").map((part, index) => line(index === 0 ? [part, "warning", "bold"] : [part, colorOf(part)]));
}
