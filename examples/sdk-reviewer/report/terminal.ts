import { printable } from "vera";
import type { JudgedFinding, Report } from "./report.ts";
import { appendices, cost, details, headline, place } from "./wording.ts";

/** Lines of a model's text stay behind a bar, so none can pass for a line of the report, or for a CI runner's command. */
const quoted = (text: string) => text.replaceAll("\n", "\n  | ");

/** Some CI runners take `##[` and `##vso[` for a command anywhere in a line. */
const defused = (text: string) => printable(text).replace(/(?<=##(vso)?)\[/g, "\\u005b");

const showFinding = (finding: JudgedFinding) =>
  [
    quoted(`[${finding.severity}] ${finding.summary}`),
    quoted(`  At: ${place(finding)}`),
    ...details(finding).map(([label, text]) => quoted(`  ${label}: ${text}`)),
  ].join("\n");

export function toText(report: Report): string {
  const lists = appendices(report).map(([title, rows]) =>
    [`${title}:`, ...rows.map((row) => `  - ${quoted(row)}`)].join("\n"),
  );
  const blocks = [...report.findings.map(showFinding), ...lists, `${headline(report)}\n${cost(report)}`.trim()];
  return `${defused(blocks.join("\n\n"))}\n`;
}

/** Characters are spelled as JSON spells them, so the value is unchanged, and safe to show. */
export const toJson = (value: unknown): string => `${defused(JSON.stringify(value, null, 2))}\n`;
