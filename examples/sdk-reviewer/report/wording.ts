import type { Citation } from "../citation.ts";
import type { Failure, JudgedFinding, Report } from "./report.ts";

export const count = (amount: number, noun: string): string => `${amount} ${noun}${amount === 1 ? "" : "s"}`;

export function headline({ status, findings, failures, target }: Report): string {
  const found = count(findings.length, "finding");
  if (status === "incomplete") return `Review incomplete: ${count(failures.length, "failure")}, and ${found} so far.`;
  if (target.files.length === 0) return "Nothing to review: the change is empty.";
  return `${status === "clean" ? "No findings" : found} in ${count(target.files.length, "changed file")}.`;
}

const remarks: Partial<Record<Citation, string>> = {
  deleted: " (removed by the change)",
  no_such_file: " (wrong citation: there is no such file)",
  no_such_line: " (wrong citation: there is no such line)",
};

export const place = ({ file, line, citation }: JudgedFinding): string =>
  file === undefined ? "no file cited" : `${file}${line ? `:${line}` : ""}${remarks[citation] ?? ""}`;

/** A finding's body, as labels with their text. */
export function details(finding: JudgedFinding): [string, string][] {
  const rows: [string, string | undefined][] = [
    ["Mechanism", finding.mechanism],
    ["Evidence", finding.evidence],
    ["Fix", finding.suggestedFix],
    [
      "Also reported as",
      finding.duplicates
        .filter(({ summary }) => summary !== finding.summary)
        .map(({ severity, summary, mechanism }) => `[${severity}] ${summary}: ${mechanism}`)
        .join("\n"),
    ],
    ["Found by", finding.lenses.join(", ")],
    [finding.verdict === "unverified" ? "Unverified, because the refutation failed" : "Upheld", finding.reasoning],
  ];
  return rows.flatMap(([label, text]) => (text ? [[label, text]] : []));
}

export function describeFailure({ pass, files, kind, message }: Failure): string {
  const more = files.length > 3 ? ` and ${files.length - 3} more` : "";
  return `${pass} failed${files.length > 0 ? ` on ${files.slice(0, 3).join(", ")}${more}` : ""} (${kind}): ${message}`;
}

/** The lists that follow the findings, each with its title. Empty ones are left out. */
export function appendices({ failures, omitted, refuted }: Report): [string, string[]][] {
  const lists: [string, string[]][] = [
    ["Failures", failures.map(describeFailure)],
    ["Content not reviewed", omitted.map(({ file, reason }) => `${file} (${reason})`)],
    ["Refuted", refuted.map((finding) => `${place(finding)}: ${finding.summary}`)],
  ];
  return lists.filter(([, rows]) => rows.length > 0);
}

export function cost({ models, usage: { inputTokens, cacheReadTokens, outputTokens, usd } }: Report): string {
  if (models.length === 0) return "";
  const price = usd === null ? "price unknown" : `$${usd.toFixed(2)}`;
  return `${models.join(", ")}: ${inputTokens} tokens in (${cacheReadTokens} cached), ${outputTokens} out, ${price}`;
}
