import { code, codeBlock, prose } from "../../base/markdown-text.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { plural, tellingLines } from "../../base/text.ts";
import type { RecordedRuling } from "../../harness/critique.ts";
import type { GoalReport } from "../../harness/goal-report.ts";
import { titleOf } from "../../harness/plan.ts";
import type { JudgedCriterion, Verdict } from "../../harness/verdict.ts";
import type { FileChange } from "../../workspace/types.ts";
import { checksTable, type Weighed } from "./checks.ts";
import type { GoalAccount, Rejection, StepAccount } from "./goal-account.ts";
import { type Block, fitting, folded, leftOut, list, marks, section } from "./layout.ts";

export interface GoalTelling {
  account: GoalAccount;
  checks: Weighed[];
  completed: boolean;
  report: Pick<GoalReport, "changes" | "issues"> | null;
}

/** The evidence for one goal, in about `room` characters. */
export function goalSections(telling: GoalTelling, room: number): Block[] {
  const { account, checks, completed, report } = telling;
  const accepted = [...account.steps.map(({ ruling }) => ruling), account.lastReview].filter(
    (ruling) => ruling?.decision === "accept",
  );
  const issues = report?.issues ?? accepted.flatMap((ruling) => ruling?.issues ?? []);
  const none = completed && checks.length === 0 && "No check was run.";
  return [
    section("Checks", checksTable(checks, completed, room * 0.12), none),
    section("Criteria", criteria(telling, room * 0.42)),
    section("The Challenger also noted", list(issues, room * 0.1, issue)),
    changedFiles(telling, room * 0.12),
    rejections(account.rejections, room * 0.24),
  ];
}

const judged = ({ text, met, evidence }: JudgedCriterion) =>
  `${met ? marks.yes : `${marks.no} **Not met:**`} ${prose(text, 300)}\n- ${prose(evidence, 500)}`;

const issue = ({ severity, summary, evidence }: Verdict["issues"][number]) =>
  `**${severity}:** ${prose(summary, 300)}${evidence.trim() && `\n- ${prose(evidence, 400)}`}`;

const standings = { accepted: "accepted", begun: "**not accepted**", open: "**not begun**" };

function stepCriteria({ step, status, ruling }: StepAccount, room: number): string {
  const title = `**Step** ${code(step.id, 80)}, ${standings[status]}: ${prose(titleOf(step), 200)}`;
  const items = ruling
    ? list(
        ruling.criteria.toSorted((a, b) => Number(a.met) - Number(b.met)),
        room,
        judged,
      )
    : list(step.criteria, room, ({ text }) => `${marks.open} ${prose(text, 300)}`);
  return paragraphs(title, items);
}

function criteria({ account: { steps, lastReview }, completed }: GoalTelling, room: number): Block {
  const last =
    lastReview && paragraphs("**Last review**, of the whole goal", list(lastReview.criteria, room / 4, judged));
  // What is unmet comes first, since that is what a reader of an unfinished run looks for.
  const ordered = steps.toSorted((a, b) => Number(a.status === "accepted") - Number(b.status === "accepted"));
  const each = Math.max(room / (steps.length + 1), room / 5);
  const shown = fitting(ordered, room - (last?.length ?? 0), (step) => stepCriteria(step, each));
  const body = paragraphs(...shown, leftOut(steps.length - shown.length), last);
  const count = steps.reduce((sum, { step }) => sum + step.criteria.length, 0);
  const note = (lastReview ?? steps.some(({ ruling }) => ruling)) && "The evidence is that of the Challenger, a model.";
  return paragraphs(note, completed && body.length > 4000 ? folded(`All ${count} were found met`, body) : body);
}

function change({ path, status, lines, unseen }: FileChange): string {
  const size = lines ? `+${lines.added} −${lines.removed}` : unseen ? "not in the snapshots" : "binary";
  return `${code(path, 200)} ${status === "modified" ? "" : `${status}, `}${size}`;
}

const unfoldedFiles = 10;

function changedFiles({ account: { touched, ...account }, completed, report }: GoalTelling, room: number): Block {
  const changes = report?.changes ?? account.changes;
  const count = changes?.length ?? touched.size;
  const body = changes ? list(changes, room, change) : list([...touched].sort(), room, (path) => code(path, 200));
  if (count === 0) return completed && section("Changed files", "None.");
  return section(
    changes ? "Changed files" : "Files touched so far",
    count > unfoldedFiles ? folded(plural(count, "file"), body) : body,
    !changes && "Commands may have changed others.",
  );
}

function refusal({ decision, confidence, criteria, issues }: RecordedRuling): string {
  const reasons = [
    ...criteria.filter(({ met }) => !met).map(({ evidence }) => prose(evidence, 300)),
    ...issues.filter(({ severity }) => severity === "critical").map(({ summary }) => prose(summary, 300)),
    ...(decision === "replan" ? [`It was not sure enough: confidence ${confidence}.`] : []),
  ];
  return list(reasons, 1500, (reason) => reason);
}

function rejection(rejected: Rejection): string {
  if (rejected.type === "replan") return `**The plan was given up.** ${prose(rejected.why, 300)}`;
  const work = rejected.step === undefined ? "the whole" : `step ${code(rejected.step, 80)}`;
  if (rejected.type === "ruling") {
    const { ruling } = rejected;
    return `**The Challenger refused** ${ruling.subject === "plan" ? "a plan" : work}:\n${refusal(ruling)}`;
  }
  const { command, status, output } = rejected.check;
  const tail = tellingLines(output, 6).join("\n");
  const title = `**A check ${status === "failed" ? "failed" : "was not allowed"}** on ${work}: ${code(command, 200)}`;
  return tail ? `${title}\n${codeBlock(tail)}` : title;
}

const kinds = { check: "failed check", ruling: "refusal", replan: "replan" };

function rejections(all: readonly Rejection[], room: number): Block {
  const counts = Object.entries(kinds).flatMap(([kind, noun]) => {
    const count = all.filter(({ type }) => type === kind).length;
    return count > 0 ? plural(count, noun) : [];
  });
  return section("Rejected on the way", folded(counts.join(", "), list(all, room, rejection)));
}
