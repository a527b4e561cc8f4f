import { duration } from "../../base/figures.ts";
import { code, codeCell } from "../../base/markdown-text.ts";
import { paragraphs } from "../../base/prompt-text.ts";
import { plural } from "../../base/text.ts";
import { labelOf, type VisitRow } from "../../workflow/trail.ts";
import type { Account } from "./account.ts";
import { weigh } from "./checks.ts";
import { type GoalTelling, goalSections } from "./goal-sections.ts";
import { type Block, fitting, folded, leftOut, marks, passage, section, table } from "./layout.ts";

const unfoldedVisits = 20;
const latestVisits = 80;
const leastGoalRoom = 10_000;
const goalHeadingRoom = 4000;

export const grounds = { checks: "verified by checks", review: "judged by a model, not proven by checks" };

/** A workflow's goal steps, by visit. */
export function goalStepsOf({ goals, answers }: Account): Map<string, GoalTelling> {
  return new Map(
    [...goals].map(([path, account]) => {
      const { report = null } = account;
      return [path, { account, checks: weigh(account, answers, report), completed: report !== null, report }];
    }),
  );
}

const outcomeOf = ({ account: { report } }: GoalTelling) =>
  report ? `completed, ${grounds[report.verifiedBy]}` : "not completed";

function resultOf({ type, status, detail }: VisitRow): string {
  if (status === "running" || status === "stopped")
    return `${marks.open} ${status === "running" ? "unfinished" : status}`;
  if (status === "failed") return `${marks.no} ${codeCell(detail || "failed", 160)}`;
  return type === "decision" ? `→ ${codeCell(detail ?? "", 80)}` : marks.yes;
}

function stepsTable(all: readonly VisitRow[], room: number): Block {
  const rows = all.slice(-latestVisits);
  const body = table(["Step", "Type", "Result", "Time"], rows, room, (visit) => [
    codeCell(labelOf(visit.path, visit.item), 100),
    visit.type,
    resultOf(visit),
    visit.status === "running" ? "" : duration(visit.ms),
  ]);
  const failed = all.filter(({ status }) => status === "failed").length;
  const summary = `${plural(all.length, "step")}, ${failed} failed${rows.length < all.length ? `; the last ${rows.length}` : ""}`;
  return section("Steps", all.length > unfoldedVisits ? folded(summary, body) : body);
}

export function workflowSections(account: Account, goals: Map<string, GoalTelling>, room: number): Block[] {
  const steps = stepsTable([...account.visits.values()], room * 0.3);
  const left = room - (steps || "").length;
  const each = Math.max(leastGoalRoom, left / goals.size - goalHeadingRoom);
  const shown = fitting([...goals], left, ([path, goal]) =>
    paragraphs(
      `### Goal step ${code(labelOf(path), 100)}: ${outcomeOf(goal)}`,
      passage(goal.account.goal.text, 1000),
      folded("Checks, criteria and changes", paragraphs(...goalSections(goal, each))),
    ),
  );
  return [steps, ...shown, leftOut(goals.size - shown.length)];
}
