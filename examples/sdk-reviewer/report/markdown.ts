import { printable } from "vera";
import type { JudgedFinding, Report } from "./report.ts";
import { appendices, cost, details, headline, place } from "./wording.ts";

// All that a model or the change wrote goes inside code. Escaping is not enough: GitHub finds mentions and addresses
// in the text after it has removed the escapes.

/** More backticks in a row than `text` holds. */
function fence(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

const span = (text: string) => `${fence(text, 1)} ${printable(text).replace(/\s+/g, " ")} ${fence(text, 1)}`;
const block = (text: string) => `${fence(text, 3)}text\n${printable(text)}\n${fence(text, 3)}`;

/** Code does not wrap by itself. */
const wrapped = (text: string) => text.replace(/(?=.{101})(.{40,100}) /g, "$1\n  ");

const showFinding = (finding: JudgedFinding) => [
  `### ${finding.severity}${finding.verdict === "unverified" ? " (unverified)" : ""}: ${span(finding.summary)}`,
  `At ${span(place(finding))}`,
  block(
    details(finding)
      .map(([label, text]) => wrapped(`${label}: ${text}`))
      .join("\n\n"),
  ),
];

export function toMarkdown(report: Report): string {
  const lists = appendices(report).flatMap(([title, rows]) => [
    `### ${title}`,
    rows.map((row) => `- ${span(row)}`).join("\n"),
  ]);
  const footer = cost(report) ? [span(cost(report))] : [];
  return `${["## Vera review", `**${headline(report)}**`, ...report.findings.flatMap(showFinding), ...lists, ...footer].join("\n\n")}\n`;
}
