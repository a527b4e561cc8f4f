import { bullets, paragraphs } from "../../base/prompt-text.ts";
import { clip } from "../../base/text.ts";
import type { CheckResult } from "../checks.ts";
import { type Criterion, type Step, titleOf } from "../plan.ts";
import type { AcceptedStep } from "../progress.ts";
import { namePaths } from "../tree.ts";

/** The pieces that all three roles' prompts are made of. */

export const describeCriteria = (criteria: readonly Criterion[]): string =>
  bullets(criteria.map(({ id, text }) => `${id}: ${text}`));

export const outline = (steps: readonly Step[]): string => bullets(steps.map((step) => `${step.id}: ${titleOf(step)}`));

export function describeSteps(steps: readonly Step[]): string {
  const describe = (step: Step, at: number) => {
    const { id, team, agent = team?.join(", "), checks, criteria } = step;
    return [
      `${at + 1}. ${id}${agent ? ` (by ${agent})` : ""}: ${titleOf(step)}`,
      ...criteria.map((criterion) => `   criterion ${criterion.id}: ${criterion.text}`),
      ...checks.map((command) => `   check: ${command}`),
    ].join("\n");
  };
  return steps.map(describe).join("\n");
}

export function describeCheck({ command, status, exitCode, output }: CheckResult, remark = ""): string {
  const outcome = { passed: "passes", failed: `fails with exit code ${exitCode}`, refused: "was not allowed to run" }[
    status
  ];
  return `$ ${command}\n[${outcome}${remark}]\n${status === "passed" ? clip(output, 1200) : output}`.trimEnd();
}

export const describeChecks = (results: readonly CheckResult[]): string =>
  paragraphs(...results.map((result) => describeCheck(result)));

/** What each finished step tells those that follow. An answer is kept at more length, as it may be all they go on. */
export function handOvers(accepted: readonly AcceptedStep[]): string {
  const describe = ({ step, reply, isAnswer, changes }: AcceptedStep) =>
    `${step.id} (changed ${namePaths(changes) || "no files"}):\n${clip(reply, isAnswer ? 8000 : 1500)}`;
  return paragraphs(...accepted.map(describe));
}
