import { cost, duration } from "../../base/figures.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { clip, oneLine, plural } from "../../base/text.ts";
import { describeMistake, type Entry } from "../../workflow/library.ts";
import { labelOf, type VisitRow } from "../../workflow/trail.ts";
import { hasEnded, questionsOf, type RunStatus } from "../run-summary.ts";
import type { ChimeraRun } from "./types.ts";

/** Workflow runs in plain text, for a model and for a person. */

const longestOutput = 20_000;
const recentRuns = 10;
const marks = { running: "▸", ok: "✓", failed: "✗", stopped: "–" };

const indented = (text: string) => text.replace(/^/gm, "  ");
const titled = (title: string, lines: readonly string[]) =>
  lines.length > 0 && `${title}\n${indented(lines.join("\n"))}`;

function stepLine({ path, item, type, status, detail, ms }: VisitRow): string {
  const more =
    detail === undefined ? "" : type === "decision" && status === "ok" ? ` → ${detail}` : `: ${oneLine(detail, 200)}`;
  return `${marks[status]} ${labelOf(path, item)}${ms >= 1000 ? ` (${duration(ms)})` : ""}${more}`;
}

const currentStep = ({ steps }: ChimeraRun) => {
  const row = steps.findLast(({ status }) => status === "running");
  return row && labelOf(row.path, row.item);
};

function headline(run: ChimeraRun): string {
  const { runId, title, status, reason, background, runningMs, usage } = run;
  const at = !hasEnded(status) && currentStep(run);
  const state = `${status}${reason ? ` (${reason})` : ""}${at ? ` at ${at}` : ""}`;
  const figures = [background && "in the background", duration(runningMs), cost(usage)].filter(Boolean);
  return `${[runId, title, state].join(" · ")}\n  ${figures.join(" · ")}`;
}

/** What can be done about a run that has not completed. */
function advice(run: ChimeraRun): string | undefined {
  const { runId, status, resumable, reason } = run;
  const resume = `call chimera with resumeRunId "${runId}"`;
  const questions = questionsOf(run);
  if (questions.length > 0) {
    const asked = questions.map(({ id, summary }) => `  ${summary}\n    vera approve ${runId} ${id}`).join("\n");
    return `Only a person can answer this, or turn it down with "vera reject":\n${asked}\nIf it does not go on by itself after that, ${resume}.`;
  }
  if (status === "queued" || status === "running")
    return "It goes on by itself. Use chimera_status to see how it stands.";
  if (reason === "budget") return "Tell the person: you cannot raise a budget.";
  if (status === "paused" && !reason) return `A person paused it. Only if they ask you to, ${resume}.`;
  if (!resumable) return undefined;
  return status === "failed" ? `To try the failed step again, ${resume}.` : `To go on with it, ${resume}.`;
}

export function describeRun(run: ChimeraRun): string {
  const { steps, earlierSteps, message, output, folder } = run;
  const shown = typeof output === "string" ? output : JSON.stringify(output, null, 2);
  return paragraphs(
    `Run ${headline(run)}`,
    titled("Steps:", [...(earlierSteps > 0 ? [`… ${earlierSteps} more`] : []), ...steps.map(stepLine)]),
    message ?? undefined,
    output !== null && `Output:\n${clip(shown, longestOutput)}`,
    advice(run),
    `Its files are in ${folder}`,
  );
}

/** `runs` are newest first. */
export function describeRuns(runs: readonly ChimeraRun[]): string {
  const [ended, open] = [runs.filter(({ status }) => hasEnded(status)), runs.filter(({ status }) => !hasEnded(status))];
  const waitsOf = ({ waits }: ChimeraRun) => waits.map(({ summary }) => `  ? ${oneLine(summary, 200)}`);
  const whyOf = ({ message }: ChimeraRun) => (message ? [`  ${oneLine(message, 200)}`] : []);
  const more = ended.length > recentRuns ? [`… and ${ended.length - recentRuns} older`] : [];
  const report = paragraphs(
    titled(
      "Unfinished runs",
      open.flatMap((run) => [headline(run), ...waitsOf(run)]),
    ),
    titled("Recent runs", [...ended.slice(0, recentRuns).flatMap((run) => [headline(run), ...whyOf(run)]), ...more]),
  );
  return report || "No workflow has run in this conversation.";
}

/** For a person, so hidden and broken workflows are in it. */
export function describeWorkflows(entries: readonly Entry[]): string {
  const linesOf = ({ name, scope, visible, description, mistakes: [mistake, ...others] }: Entry) => [
    `${name} (${[scope, !visible && "hidden from the model", mistake && plural(others.length + 1, "mistake")].filter(Boolean).join(", ")})`,
    ...(mistake ? [`  ${describeMistake(mistake)}`] : description ? [`  ${oneLine(description, 200)}`] : []),
  ];
  return titled("Workflows", entries.flatMap(linesOf)) || "No workflows here. Add one as .pi/chimeras/<name>.yaml.";
}

/** One short line on the runs that are not over, such as `chimeras: fix › test, 2 queued`. */
export function statusLine(runs: readonly ChimeraRun[]): string | undefined {
  const statuses: RunStatus[] = ["running", "queued", "waiting", "paused"];
  const parts = statuses.flatMap((status) => {
    const [run, ...others] = runs.filter((run) => run.status === status);
    if (!run) return [];
    if (status !== "running" || others.length > 0) return `${others.length + 1} ${status}`;
    return oneLine([run.title, currentStep(run)].filter(Boolean).join(" › "), 50);
  });
  return parts.length > 0 ? `chimeras: ${parts.join(", ")}` : undefined;
}
