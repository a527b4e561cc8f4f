import { cost, duration } from "../base/figures.ts";
import { plural } from "../base/text.ts";
import type { ReportedCheck } from "../harness/goal-report.ts";
import { isShortened } from "../sdk/approvals.ts";
import { clusterHost } from "../sdk/run-origin.ts";
import { questionsOf, type RunSummary } from "../sdk/run-summary.ts";
import type { FileChange } from "../workspace/types.ts";
import { commandLine, host, remoteFlags } from "./invocation.ts";
import { brief, tick, warning } from "./story.ts";
import { paint, quoted, safe } from "./terminal.ts";

const listedChanges = 30;

const part = (title: string, lines: readonly string[]) =>
  lines.length > 0 ? `${paint("bold", title)}\n${lines.join("\n")}` : "";

/** How a run stands, and what the person can do next. */
export function closing(run: RunSummary<unknown>): string {
  const { message, output, report } = run;
  return [
    `${headline(run)} ${paint("dim", `· ${duration(run.runningMs)} · ${cost(run.usage)}`)}`,
    message && quoted(message),
    run.kind !== "session" &&
      output !== null &&
      quoted(typeof output === "string" ? output : JSON.stringify(output, null, 2)),
    ...(report ? proof(report) : []),
    ...questionsOf(run).map(question),
    run.branch && `Branch:   ${safe(run.branch)}${run.host === clusterHost ? ", on the cluster's git remote" : ""}`,
    nextSteps(run).join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function headline({ status, reason, verifiedBy, report }: RunSummary<unknown>): string {
  if (status === "completed" && reason === "undone") return paint(["bold", "yellow"], "Completed, and then undone");
  if (status === "completed" && !verifiedBy) return paint(["bold", "green"], "Completed");
  if (status === "completed") {
    const altered = report?.checks.some(({ tests }) => tests?.verdict === "bent" || tests?.verdict === "unprotected");
    const how = verifiedBy === "checks" ? "verified by checks" : "judged by a model, not proven by checks";
    return paint(
      ["bold", "green"],
      `Completed${reason === "no_change" ? " with no change" : ""}, ${how}${altered ? ", with altered tests" : ""}`,
    );
  }
  const word = status === "waiting" ? "Waiting for approval" : status.replace(/^./, (first) => first.toUpperCase());
  return paint(["bold", status === "failed" ? "red" : "yellow"], safe(reason ? `${word} (${reason})` : word));
}

function proof({ changes, checks, criteria, issues }: NonNullable<RunSummary["report"]>): string[] {
  const inRole = (role: ReportedCheck["role"]) => checks.filter((check) => check.role === role).flatMap(checkLines);
  const more = changes.length > listedChanges ? [`  … and ${changes.length - listedChanges} more`] : [];
  const judged = criteria.filter(({ proven }) => !proven).map(({ text }) => `  · ${brief(text, 300)}`);
  const alongside = criteria.filter(({ proven }) => proven).map(({ text }) => `  · ${brief(text, 300)}`);
  return [
    part(`Changed ${plural(changes.length, "file")}`, [...changes.slice(0, listedChanges).map(change), ...more]),
    part("Proof: these failed before, and pass now", inRole("proof")),
    part("Guards: these passed before, and still do", inRole("guard")),
    part("No proof: these pass only with altered tests", inRole("altered")),
    part("No proof: these pass now, though no known file changed", inRole("unexplained")),
    part("Judged by a model, in steps that a check also proved", alongside),
    part("Judged only by a model", judged),
    part(
      "The Challenger also noted",
      issues.map(({ severity, summary }) => `  ${severity}: ${brief(summary, 300)}`),
    ),
  ];
}

function checkLines({ command, role, from, tests, approved }: ReportedCheck): string[] {
  const remarks = {
    bent: approved ? "with altered tests, which a person approved" : "altered",
    unprotected: "with altered tests, which --unprotect allowed",
    new_tests: "with tests that the agent wrote",
    holds: undefined,
    untouched: undefined,
  };
  const remark = tests && remarks[tests.verdict];
  return [
    `  ${role === "proof" || role === "guard" ? tick : paint("yellow", "!")} ${brief(command)}${from === "plan" ? paint("dim", " (chosen by the Planner)") : ""}`,
    ...(remark ? [`    ${remark}: ${brief(tests.files.join(", "), 400)}`] : []),
  ];
}

function change({ path, status, lines, unseen }: FileChange): string {
  const size = lines
    ? `${paint("green", `+${lines.added}`)} ${paint("red", `-${lines.removed}`)}`
    : unseen
      ? "not in the snapshots"
      : "binary";
  return `  ${status.charAt(0).toUpperCase()} ${brief(path, 400)}  ${size}`;
}

/** Shows exactly what an approval would allow. */
export function question({ id, summary, reason, detail }: Omit<RunSummary["waits"][number], "type">): string {
  const isDiff = detail !== undefined && /^@@ /m.test(detail);
  const tint = (line: string) =>
    isDiff && /^[+-]/.test(line) ? paint(line.startsWith("+") ? "green" : "red", line) : line;
  return [
    `${paint("bold", brief(summary, 300))} ${paint("dim", `[${safe(id)}]`)}`,
    ...(reason ? [`  Asked because ${brief(reason, 500)}.`] : []),
    ...(detail
      ? quoted(detail, "")
          .split("\n")
          .map((line) => `  ${paint("dim", "│")} ${tint(line)}`)
      : []),
    ...(isShortened(detail)
      ? [`  ${warning("This is too long to show whole. A yes also covers what is left out.")}`]
      : []),
  ].join("\n");
}

export function nextSteps(run: RunSummary<unknown>): string[] {
  if (run.kind === "session" && run.status !== "running" && run.status !== "waiting") return [];
  const runId = safe(run.runId);
  const isRemote = run.host === clusterHost;
  const command = (args: string) => commandLine(isRemote ? args + remoteFlags() : args);
  const approvals = questionsOf(run);
  const waitId = approvals.length > 1 ? " <waitId>" : "";
  const answers = [
    `Approve:  ${command(`approve ${runId}${waitId}`)}`,
    `Reject:   ${command(`reject ${runId}${waitId} --reason "…"`)}`,
  ];
  const resume = (verb: string, more = "") =>
    run.host === host || isRemote
      ? `${`${verb}:`.padEnd(10)}${command(`resume ${runId}${more}`)}`
      : `Only ${safe(run.host)} can resume this run.`;
  switch (run.status) {
    case "waiting":
      return approvals.length > 0 ? answers : [resume("Resume")];
    case "paused":
      return [
        resume(
          "Resume",
          [...new Set(run.waits.map(({ limit }) => (limit ? ` --budget-${safe(limit)} <more>` : "")))].join(""),
        ),
      ];
    case "interrupted":
      return [resume("Resume")];
    case "failed":
      return [
        isRemote ? `Its work: ${command(`diff ${runId}`)}` : "The files are as the run left them.",
        ...(run.resumable ? [resume("Retry", ' [--note "…"]')] : []),
      ];
    case "queued":
    case "running":
      return [`Watch:    ${command(`show ${runId} --follow`)}`];
    default:
      return isRemote && run.branch ? [`Apply:    ${command(`diff ${runId}`)} | git apply`] : [];
  }
}
