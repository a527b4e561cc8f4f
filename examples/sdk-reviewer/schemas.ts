import * as z from "zod";

/** The gravest first. */
export const severities = ["critical", "high", "medium", "low"] as const;
export type Severity = (typeof severities)[number];

export const rank = (severity: Severity): number => severities.indexOf(severity);

const Finding = z.strictObject({
  summary: z.string().min(1),
  severity: z.enum(severities),
  file: z.string().min(1).optional(),
  line: z.number().int().positive().optional(),
  mechanism: z.string().min(1),
  evidence: z.string().min(1),
  suggestedFix: z.string().min(1).optional(),
});
export type Finding = z.infer<typeof Finding>;

export const Findings = z.strictObject({ findings: z.array(Finding) });

export const Verdict = z.strictObject({ refuted: z.boolean(), reasoning: z.string().min(1) });
