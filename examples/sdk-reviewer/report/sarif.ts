import { printable } from "vera";
import { lenses } from "../agents.ts";
import type { Severity } from "../schemas.ts";
import type { JudgedFinding, Report } from "./report.ts";
import { toJson } from "./terminal.ts";
import { describeFailure, details, place } from "./wording.ts";

const levels: Record<Severity, string> = { critical: "error", high: "error", medium: "warning", low: "note" };

/** Even in SARIF's plain text, square brackets make links and braces make placeholders. */
const message = (text: string) => ({
  text: printable(text)
    .replace(/[\\[\]]/g, "\\$&")
    .replace(/[{}]/g, "$&$&"),
});

/**
 * GitHub refuses a whole log for one result with no location, so a finding that has none is put on `anchor`.
 * The message always says what was cited.
 */
function location({ file, line, citation }: JudgedFinding, anchor: string) {
  const path = file === undefined || citation === "no_such_file" ? anchor : file;
  const artifactLocation = { uri: path.split("/").map(encodeURIComponent).join("/"), uriBaseId: "%SRCROOT%" };
  const region = citation === "valid" && line ? { startLine: line } : undefined;
  return { physicalLocation: { artifactLocation, region } };
}

function result(finding: JudgedFinding, anchor: string) {
  const { summary, severity, lenses, verdict, citation } = finding;
  const body = [summary, `At: ${place(finding)}`, ...details(finding).map((row) => row.join(": "))];
  return {
    ruleId: lenses[0],
    level: levels[severity],
    message: message(body.join("\n\n")),
    locations: [location(finding, anchor)],
    properties: { severity, lenses, verdict, citation },
  };
}

export function toSarif({ status, target, findings, failures, omitted }: Report): string {
  const rules = lenses.map(({ name, description }) => ({ id: name, shortDescription: { text: description } }));
  const toolExecutionNotifications = [
    ...failures.map((failure) => ({ level: "error", message: message(describeFailure(failure)) })),
    ...omitted.map(({ file, reason }) => ({ level: "note", message: message(`Not reviewed: ${file} (${reason})`) })),
  ];
  const run = {
    tool: { driver: { name: "vera-review", rules } },
    invocations: [{ executionSuccessful: status !== "incomplete", toolExecutionNotifications }],
    results: findings.map((finding) => result(finding, target.files[0] ?? ".")),
  };
  return toJson({ $schema: "https://json.schemastore.org/sarif-2.1.0.json", version: "2.1.0", runs: [run] });
}
