import { renameSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { cost, duration } from "../../base/figures.ts";
import { code, prose } from "../../base/markdown-text.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { storageFailure } from "../../journal/durable-files.ts";
import type { JournalRecord, RecordOf } from "../../journal/records.ts";
import { tryTrace } from "../../workspace/paths.ts";
import type { Pinned } from "../pinned.ts";
import { questionsOf, type RunSummary } from "../run-summary.ts";
import { type Account, accountOf } from "./account.ts";
import { caveatOn, type Tested, testRemarks, testsOf, weigh } from "./checks.ts";
import type { GoalAccount } from "./goal-account.ts";
import { goalSections } from "./goal-sections.ts";
import { type Block, folded, list, marks, names, passage, section, verbatim } from "./layout.ts";
import { type Places, withoutPlaces } from "./local-paths.ts";
import { goalStepsOf, grounds, workflowSections } from "./workflow-sections.ts";

/** GitHub refuses a pull request's text beyond 65,536 characters. This leaves a person room to add to it. */
const longestReport = 60_000;
/** For the headings and notes that the evidence's own allowances leave out. */
const margin = 2000;

/** Writes `report.md` in a run's folder, `<project>/.chimera/runs/<runId>`, whole or not at all. */
export function writeReport(folder: string, records: readonly JournalRecord[]): void {
  const { root = "." } = (records[0] as RecordOf<"start">).input as Pinned;
  const project = resolve(folder, "../../..");
  const roots = [project, resolve(project, root)].flatMap((path) => [path, tryTrace(path).real]);
  const report = renderReport(records, { roots, home: homedir() });
  const [file, draft] = [join(folder, "report.md"), join(folder, "report.md.tmp")];
  try {
    rmSync(draft, { force: true });
    writeFileSync(draft, report, { flag: "wx" });
    renameSync(draft, file);
  } catch (error) {
    throw storageFailure(file, error);
  }
}

/** A goal or a YAML workflow as it stands after these records, in GitHub's Markdown. */
export function renderReport(records: readonly JournalRecord[], places: Places = { roots: [] }): string {
  const account = withoutPlaces(accountOf(records), places);
  const { run } = account;
  const { subject, checks, evidence } = run.kind === "goal" ? ofGoal(account) : ofWorkflow(account);
  const opening = paragraphs(
    `## ${outcome(run, checks)}`,
    subject,
    testRemarks(checks, 4000),
    run.message !== null && section("Why it stopped", passage(run.message, 2000)),
    section("Waiting for", questions(run)),
  );
  const closing = paragraphs(section("Approvals", approvals(account)), answer(run), "---", footer(account));
  const room = longestReport - margin - opening.length - closing.length;
  return `${paragraphs(opening, ...evidence(Math.max(0, room)), closing)}\n`;
}

interface Telling {
  subject: Block;
  checks: Tested[];
  evidence(room: number): Block[];
}

function ofGoal({ run, goals, answers }: Account): Telling {
  const account = goals.get("") as GoalAccount;
  const completed = run.status === "completed";
  const report = completed ? run.report : null;
  const checks = weigh(account, answers, report);
  const { flow, text } = account.goal;
  return {
    subject: paragraphs(flow && `Flow ${code(flow.name, 100)}`, passage(text, 2000)),
    checks,
    evidence: (room) => goalSections({ account, checks, completed, report }, room),
  };
}

function ofWorkflow(account: Account): Telling {
  const { run, examinations, answers } = account;
  const goals = goalStepsOf(account);
  const own = [...examinations.byCommand.keys()].map((command) => testsOf(examinations, command, answers));
  return {
    subject: `Workflow ${code(run.title, 100)}`,
    checks: [...own, ...[...goals.values()].flatMap(({ checks }) => checks)],
    evidence: (room) => workflowSections(account, goals, room),
  };
}

const reasons: Record<string, string> = {
  blocked: "the agent found that it cannot be done",
  stalled: "more tries changed nothing",
  limit: "a limit was reached",
  rejected: "something that it needed was rejected",
  undone: "its changes were taken back",
  budget: "the budget is used up",
  quota: "the provider's quota is used up",
};

function outcome({ status, reason, verifiedBy }: RunSummary<unknown>, checks: readonly Tested[]): string {
  if (status === "completed" && reason === "undone") return `${marks.careful} Completed, and then undone`;
  if (status === "completed") {
    const caveat = caveatOn(checks);
    const mark = verifiedBy === "review" || caveat.includes("altered") ? marks.careful : marks.yes;
    const how = verifiedBy ? `, ${grounds[verifiedBy]}` : "";
    return `${mark} Completed${reason === "no_change" ? " with no change" : ""}${how}${caveat}`;
  }
  const why = reason ? `: ${reasons[reason] ?? prose(reason, 60)}` : "";
  if (status === "failed" || status === "cancelled")
    return `${marks.no} ${status === "failed" ? "Failed" : "Cancelled"}${why}`;
  return `${marks.waiting} Not finished, ${status === "waiting" ? "waiting for approval" : status}${why}`;
}

function questions(run: RunSummary<unknown>): string {
  const asked = questionsOf(run);
  return list(asked, 9000, ({ summary, reason, detail }) => {
    const question = `Approval: ${prose(summary, 300)}${reason ? `\n- Asked because ${prose(reason, 300)}.` : ""}`;
    return paragraphs(question, folded("What it would allow", detail && verbatim(detail, 4000 / asked.length + 200)));
  });
}

function approvals({ answers }: Account): Block {
  // A long run of approved commands must not push out a rejection, or an approved change to the tests.
  const weight = ({ approved, wait }: Account["answers"][number]) =>
    Number(!approved || /^@@ /m.test(wait.detail ?? ""));
  const many = answers.length > 8;
  const ordered = many ? answers.toSorted((a, b) => weight(b) - weight(a)) : answers;
  const body = list(ordered, 9000, (answer) => {
    const { approved, reason, wait } = answer;
    const title = `${approved ? `${marks.yes} **Approved:**` : `${marks.no} **Rejected:**`} ${prose(wait.summary, 300)}`;
    const shown = weight(answer) > 0 && wait.detail && folded("What was shown", verbatim(wait.detail, 2500));
    return paragraphs(reason?.trim() ? `${title}\n- Reason: ${prose(reason, 400)}` : title, shown);
  });
  const rejected = answers.filter(({ approved }) => !approved).length;
  return many ? folded(`${answers.length - rejected} approved, ${rejected} rejected`, body) : body;
}

function answer({ kind, output }: RunSummary<unknown>): Block {
  const text = typeof output === "string" || output === null ? output : JSON.stringify(output, null, 2);
  return text !== null && section(kind === "goal" ? "The agent's closing message" : "Output", passage(text, 2000));
}

function footer({ run, goals, models, outside }: Account): string {
  const [command] = [...goals.values()].flatMap(({ goal }) => (goal.outside ? [goal.outside] : []));
  const agent = command ? ` ${code(command[0]?.split("/").at(-1) ?? "", 60)}` : "";
  return [
    `Vera run ${code(run.runId, 80)}`,
    run.branch && `branch ${code(run.branch, 120)}`,
    duration(run.runningMs),
    `${cost(run.usage)}${command || outside ? `, plus what the outside agent${agent} cost, which Vera does not know` : ""}`,
    names([...models]),
  ]
    .filter(Boolean)
    .join(" · ");
}
