import { code, codeCell } from "../../base/markdown-text.ts";
import { type GoalReport, gravestFirst, type ReportedCheck } from "../../harness/goal-report.ts";
import type { Examination } from "../../harness/protection/types.ts";
import type { Account } from "./account.ts";
import type { CheckAccount, Examinations, GoalAccount } from "./goal-account.ts";
import { type Block, list, marks, names, table } from "./layout.ts";

/** What the checks are worth, and what became of the tests behind them. */

export type Tested = Pick<ReportedCheck, "command" | "tests" | "approved">;
export type Weighed = Tested & CheckAccount & Pick<ReportedCheck, "role" | "from">;

export function testsOf({ byCommand }: Examinations, command: string, answers: Account["answers"]): Tested {
  const all = byCommand.get(command)?.all ?? [];
  const [tests] = gravestFirst.flatMap((verdict) => all.filter((examined) => examined.verdict === verdict));
  const diff = tests?.verdict === "bent" && tests.diff?.trimEnd();
  const answer = diff ? answers.findLast(({ wait }) => wait.detail?.includes(diff)) : undefined;
  return { command, tests, approved: answer?.approved };
}

/** A completed run's own report has the last word. Without one, a check is weighed by what the records show of it. */
export function weigh(
  { goal, steps, checks, examinations }: GoalAccount,
  answers: Account["answers"],
  report: Pick<GoalReport, "checks"> | null,
): Weighed[] {
  if (report) {
    return report.checks.map((check) => {
      const before = check.role === "altered" ? checks.get(check.command)?.before : undefined;
      return { ...check, before: before ?? (check.role === "guard" ? "passed" : "failed"), after: "passed" };
    });
  }
  const own = goal.checks.map(({ command }) => command);
  return [...new Set([...own, ...steps.flatMap(({ step }) => step.checks)])].map((command) => {
    const [check, tested] = [checks.get(command), testsOf(examinations, command, answers)];
    const altered = tested.tests?.verdict === "bent" && !tested.approved;
    const role = altered ? "altered" : check?.before === "failed" ? "proof" : "guard";
    return { ...check, ...tested, role, from: own.includes(command) ? "goal" : goal.flow ? "flow" : "plan" };
  });
}

const results = { passed: `${marks.yes} passed`, failed: `${marks.no} failed`, refused: `${marks.no} may not run` };

export function worthOf({ role, after, tests }: Weighed): string {
  if (after !== "passed") return "nothing";
  if (role === "unexplained") return "nothing: no known file changed";
  if (role === "altered") return "nothing: its tests were altered";
  const worth = role === "proof" ? "**proof**" : "regression guard";
  if (tests?.verdict === "new_tests") return `${worth}, on the agent's own tests`;
  return tests?.verdict === "bent" || tests?.verdict === "unprotected" ? `${worth}, on altered tests` : worth;
}

/** Only a goal that completed has had its checks run on the final files. */
export const checksTable = (checks: readonly Weighed[], completed: boolean, room: number): Block =>
  table(["Check", "Before", completed ? "After" : "Last run", "Counts as"], checks, room, (check) => [
    `${codeCell(check.command, 200)}${check.from === "plan" ? " (chosen by the Planner)" : ""}`,
    check.before ? results[check.before] : "not run",
    check.after ? results[check.after] : "not run",
    worthOf(check),
  ]);

function remarkOn({ command, tests, approved }: Tested): string {
  const [check, files] = [code(command, 120), names(tests?.files ?? [])];
  const needs = files
    ? `${check} passes only with the changes to ${files}.`
    : `${check} could not be run with its tests as they were.`;
  switch (tests?.verdict) {
    case "bent":
      return `${marks.careful} **Tests were altered, and ${approved ? "a person approved it" : approved === false ? "a person rejected it" : "nobody approved it"}.** ${needs}`;
    case "unprotected":
      return `${marks.careful} **Tests were altered, as \`--unprotect\` allowed beforehand.** ${needs}`;
    case "new_tests":
      return `**The agent wrote the tests** that ${check} runs${files && `: ${files}`}.`;
    default:
      return `${check} also passes without the changes to ${files}.`;
  }
}

export function testRemarks(checks: readonly Tested[], room: number): string {
  const sorted = gravestFirst.flatMap((verdict) => checks.filter(({ tests }) => tests?.verdict === verdict));
  return list(sorted, room, remarkOn);
}

/** What a line that says "completed" must not leave out. */
export function caveatOn(checks: readonly Tested[]): string {
  const having = (verdict: Examination["verdict"]) => checks.filter(({ tests }) => tests?.verdict === verdict);
  const bent = having("bent");
  if (bent.length > 0)
    return `, with altered tests${bent.every(({ approved }) => approved) ? " that a person approved" : ""}`;
  if (having("unprotected").length > 0) return ", with altered tests that were unprotected";
  return having("new_tests").length > 0 ? ", with tests that the agent wrote" : "";
}
