import { evaluate, parse, type ValueNode } from "@humanwhocodes/momoa";
import { parseJson } from "../catalog/config-json.ts";
import { Report } from "../workflow/language/mistakes.ts";
import { type Node, readYaml } from "../workflow/language/yaml-tree.ts";

/** Reads each format into the same tree, which knows where every value was written. */

export type Format = "json" | "jsonl" | "yaml";

export function formatOf(file: string): Format | undefined {
  if (/\.json$/i.test(file)) return "json";
  if (/\.(jsonl|ndjson)$/i.test(file)) return "jsonl";
  return /\.ya?ml$/i.test(file) ? "yaml" : undefined;
}

const listAdvice = 'Write one list of cases, each with "id", "input" and "eval".';

/** The YAML reader's advice on a whole file is about workflows. */
export class CaseReport extends Report {
  override add(...[at, message, suggestion]: Parameters<Report["add"]>): void {
    super.add(at, message, /^(This file is empty|A second YAML document)/.test(message) ? listAdvice : suggestion);
  }
}

function nodeOf(json: ValueNode, text: string, start: number): Node {
  const node = { value: evaluate(json), offset: start + json.loc.start.offset, height: 0 };
  if (json.type === "Array") return { ...node, items: json.elements.map(({ value }) => nodeOf(value, text, start)) };
  if (json.type !== "Object") {
    const raw = text.slice(json.loc.start.offset, json.loc.end.offset);
    return { ...node, scalar: { raw, text: json.type === "String" ? json.value : raw } };
  }
  // Programs that export tables write null for a column that does not apply.
  const members = json.members.filter(({ value }) => value.type !== "Null");
  const entries = members.map(
    ({ name, value, loc }) =>
      [String(evaluate(name)), { offset: start + loc.start.offset, node: nodeOf(value, text, start) }] as const,
  );
  return { ...node, entries: new Map(entries) };
}

/** `start` is where `text` begins in its file. */
function readJson(text: string, start: number, report: Report, afterword = ""): Node | undefined {
  const { value, problems } = parseJson(text);
  for (const { path, message, at } of problems) {
    const [fault = "", advice = "correct it"] = message.split(/[:;] (.*)/s);
    const whole = fault.startsWith("is ") ? "This" : "This is";
    const subject = path.length > 0 ? `"${String(path.at(-1))}"` : whole;
    const { offset = 0 } = (at ?? {}) as { offset?: number };
    const said = fault.startsWith("is also set") ? "is set twice" : fault;
    report.add(start + offset, `${subject} ${said}.`, `${advice[0]?.toUpperCase()}${advice.slice(1)}.${afterword}`);
  }
  if (value === undefined) return undefined;
  // Nothing but comments reads as `{}` there.
  if (!/^(?!\s*\/[/*])\s*\S/m.test(text)) return { value: [], offset: start, items: [], height: 0 };
  return nodeOf(parse(text, { mode: "jsonc", allowTrailingCommas: true }).body, text, start);
}

/** The items of a file, as far as it can be read. */
export function itemsOf(text: string, format: Format, report: Report): Node[] {
  const items = format === "jsonl" ? linesOf(text, report) : listOf(text, format, report);
  if (items.length === 0 && report.count === 0) report.add(0, "This file has no cases.", listAdvice);
  return items;
}

function linesOf(text: string, report: Report): Node[] {
  // A list over several lines would otherwise be one mistake for each of them.
  if (/^\s*\[\s*\n/.test(text)) return listOf(text, "json", report);
  return [...text.matchAll(/[^\n]+/g)].flatMap(({ 0: line, index }) => {
    const node = readJson(line, index, report, " In JSON Lines, each case is one whole line.");
    return node?.items ?? node ?? [];
  });
}

function listOf(text: string, format: "json" | "yaml", report: Report): Node[] {
  const lines = /^\s*\{.*\}\s*\n\s*\{/.test(text) ? " For one case to a line, name the file .jsonl." : "";
  const root = format === "yaml" ? readYaml(text, report) : readJson(text, 0, report, lines);
  if (root && !root.items) report.add(root.offset, "This is not a list.", listAdvice);
  return root?.items ?? [];
}
