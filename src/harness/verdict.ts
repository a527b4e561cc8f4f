import * as z from "zod";
import type { Finding } from "./lessons/lessons.ts";
import type { Criterion } from "./plan.ts";

export const Verdict = z.object({
  criteria: z.array(z.object({ id: z.string(), evidence: z.string(), met: z.boolean() })),
  issues: z.array(
    z.object({
      severity: z.enum(["critical", "major", "minor"]),
      summary: z.string(),
      evidence: z.string().default(""),
    }),
  ),
  confidence: z.number().min(0).max(1),
});
export type Verdict = z.output<typeof Verdict>;

export const leastConfidence = 0.7;
const noEvidence = "The review gave no evidence for this.";

export interface JudgedCriterion extends Criterion {
  met: boolean;
  evidence: string;
}

/** What code made of a verdict. */
export interface Ruling {
  decision: "accept" | "rework" | "replan";
  confidence: number;
  criteria: JudgedCriterion[];
  issues: Verdict["issues"];
}

/** The Challenger gives evidence, and this decides. A criterion that is left out, or has no evidence, is not met. */
export function rule(
  { criteria: findings, issues, confidence }: Verdict,
  wanted: readonly Criterion[],
  minimumScore = 0,
): Ruling {
  const criteria = wanted.map(({ id, text }) => {
    const found = findings.filter((finding) => finding.id === id);
    const evidence = found
      .map((finding) => finding.evidence.trim())
      .join(" ")
      .trim();
    const met = evidence !== "" && found.every((finding) => finding.met);
    return { id, text, met, evidence: evidence || noEvidence };
  });
  const sound = criteria.every(({ met }) => met) && !issues.some(({ severity }) => severity === "critical");
  const decision = confidence < Math.max(leastConfidence, minimumScore) ? "replan" : sound ? "accept" : "rework";
  return { decision, confidence, criteria, issues };
}

/** Why a ruling is not an acceptance, one finding to a line. */
export function findingsOf({ decision, criteria, issues, confidence }: Ruling): string[] {
  return [
    ...criteria
      .filter(({ met }) => !met)
      .map(({ id, text, evidence }) => `Not met, must be fixed: ${id} (${text}) ${evidence}`),
    ...issues.map(({ severity, summary, evidence }) => {
      const label = severity === "critical" ? "Critical, must be fixed" : `Optional (${severity}), blocks nothing`;
      return `${label}: ${summary}${evidence && ` (${evidence})`}`;
    }),
    ...(decision === "replan"
      ? [`The reviewer could not be sure enough of its verdict (confidence ${confidence}).`]
      : []),
  ];
}

/** What later reviews should look for too. */
export const lessonsIn = ({ criteria, issues }: Ruling): Finding[] => [
  ...criteria
    .filter(({ met, evidence }) => !met && evidence !== noEvidence)
    .map(({ text, evidence }) => ({ text: evidence, evidence: `It failed the criterion: ${text}` })),
  ...issues
    .filter(({ severity }) => severity !== "minor")
    .map(({ summary, evidence }) => ({ text: summary, evidence })),
];
