import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import * as z from "zod";
import { messageOf, UsageError } from "../base/errors.ts";
import { isText, plural } from "../base/text.ts";
import { readDefinitionText } from "../catalog/definition-text.ts";
import { patternOf } from "../workflow/expressions/patterns.ts";
import { describeMistake, type Report } from "../workflow/language/mistakes.ts";
import { readSection, type Section } from "../workflow/language/section.ts";
import { maxMegabytes, type Node } from "../workflow/language/yaml-tree.ts";
import { existing, within } from "../workspace/paths.ts";
import { type Case, type EvalCase, type Expectation, evalKinds, type Suite } from "./case.ts";
import { CaseReport, type Format, formatOf, itemsOf } from "./case-formats.ts";

const words = z.string().refine(isText, "is blank; give it a value, or remove the key");
const list = z.preprocess((value) => (typeof value === "string" ? [value] : value), z.array(words));

const caseSchema = z.strictObject({
  id: words.max(200, "is longer than 200 characters; shorten it").describe("It names the case in reports."),
  input: words.describe("It is what the subject is asked."),
  eval: z.enum(evalKinds).optional(),
  expected_output: z.string().optional(),
  expected_tools: list.optional(),
  criteria: list.optional(),
  check: words.optional(),
  command: words.optional(),
  timeout_seconds: z.number().positive().max(86_400).default(600),
  workspace: words.optional(),
  hidden: words.optional(),
  checks: list.default([]),
  inputs: z.record(z.string(), z.unknown()).default({}),
  impossible: z.boolean().default(false),
} satisfies Record<keyof EvalCase, z.ZodType>);

type Written = Section<typeof caseSchema>;
type Key = keyof EvalCase;

/** The keys that each kind grades by. It needs one of them, of the first `needs`. */
const gradedBy: Record<Expectation["kind"], { keys: Key[]; needs: number }> = {
  exact: { keys: ["expected_output"], needs: 1 },
  contains: { keys: ["expected_output"], needs: 1 },
  regex: { keys: ["expected_output"], needs: 1 },
  tool_match: { keys: ["expected_tools"], needs: 1 },
  llm_judge: { keys: ["criteria", "expected_output"], needs: 2 },
  check: { keys: ["check", "command", "expected_output", "hidden", "timeout_seconds"], needs: 3 },
  impossible: { keys: [], needs: 0 },
};
const gradingKeys = [...new Set(Object.values(gradedBy).flatMap(({ keys }) => keys))];

/** A pattern that finds a match in all of these is taken to match anything. */
const unlikeTexts = ["", "x", "0 é\n!"];

function patternFault(source: string): [string, string] | undefined {
  try {
    const pattern = patternOf(source);
    if (!unlikeTexts.every((text) => pattern.test(text))) return undefined;
    return ["This pattern matches any text, so the case could never fail.", "Make some part of it required."];
  } catch (error) {
    const advice = "Patterns are RE2's, with no lookaround or back references. (?i) ignores letter case.";
    return [`This is not a valid pattern (${messageOf(error)}).`, advice];
  }
}

function expectationOf(at: number, { values, nodes }: Written, report: Report): Expectation | undefined {
  const mistake = (node: Node | undefined, message: string, advice: string) =>
    void report.add(node?.offset ?? at, message, advice);
  const { eval: kind, expected_output: text, expected_tools: tools = [], criteria = [], timeout_seconds = 0 } = values;
  if (values.impossible) {
    if (!nodes.eval) return { kind: "impossible" };
    return mistake(nodes.eval, "An impossible case is graded only by what its subject claims.", 'Remove "eval".');
  }
  if (!nodes.eval) return mistake(undefined, 'This case needs "eval".', `Add one of: ${evalKinds.join(", ")}.`);
  if (!kind) return undefined;

  const { keys, needs } = gradedBy[kind];
  const wanted = keys.slice(0, needs);
  if (!wanted.some((key) => nodes[key]))
    return mistake(undefined, `"eval: ${kind}" needs "${wanted.join('" or "')}".`, "Add it.");
  for (const key of wanted) {
    const value = values[key];
    // An empty reply is something that `exact` can ask for.
    if (kind !== "exact" && (Array.isArray(value) ? value.length === 0 : typeof value === "string" && !isText(value)))
      return mistake(nodes[key], `"${key}" is empty, so it could never fail.`, "Say what is expected.");
  }

  if (kind === "tool_match") return { kind, tools };
  if (kind === "llm_judge") return { kind, criteria, reference: text };
  if (kind === "check") {
    if (nodes.check && nodes.command) return mistake(nodes.command, '"check" and "command" are one key.', "Keep one.");
    const command = values.check ?? values.command;
    return { kind, command: command ?? text ?? "", prints: command && text, timeoutMs: timeout_seconds * 1000 };
  }
  if (text === undefined) return undefined;
  const fault = kind === "regex" && patternFault(text);
  return fault ? mistake(nodes.expected_output, ...fault) : { kind, text };
}

function folderOf(key: "workspace" | "hidden", { values, nodes }: Written, base: string, report: Report) {
  const given = values[key];
  if (given === undefined) return undefined;
  const real = existing(resolve(base, given));
  if (real && statSync(real).isDirectory()) return real;
  report.add(nodes[key]?.offset ?? 0, `There is no folder ${resolve(base, given)}.`, `Give a path from ${base}.`);
  return undefined;
}

interface Source {
  file: string;
  format: Format;
  /** What relative paths start from. */
  base: string;
  /** The real path of the workspace of cases that name none. */
  workspace: string;
}

function suiteOf(text: string, { file, format, base, workspace: usual }: Source): Suite {
  const report = new CaseReport(file, text);
  const warnings: string[] = [];
  const lineOfId = new Map<string, number>();
  const hiddenAt = new Map<string, number>();
  const cases = itemsOf(text, format, report).flatMap((node): Case | [] => {
    const written = readSection("This case", { node, offset: node.offset }, caseSchema, report);
    if (!node.entries) return [];
    const { values, nodes } = written;
    const { id, input, checks = [], inputs = {} } = values;
    const { line } = report.place(node.offset);
    const earlier = id && lineOfId.get(id);
    if (earlier) report.add(nodes.id?.offset ?? 0, `The id "${id}" is already on line ${earlier}.`, "Rename one.");
    else if (id) lineOfId.set(id, line);

    const workspace = folderOf("workspace", written, base, report);
    const hidden = folderOf("hidden", written, base, report);
    if (hidden) hiddenAt.set(hidden, nodes.hidden?.offset ?? 0);
    const expectation = expectationOf(node.offset, written, report);
    if (!id || !input || !expectation) return [];
    const source = `${file}:${line}`;
    const idle = gradingKeys.filter((key) => nodes[key] && !gradedBy[expectation.kind].keys.includes(key));
    if (idle.length > 0) warnings.push(`${source}: "${idle.join('" and "')}" plays no part in grading "${id}".`);
    return { id, source, input, expectation, workspace, hidden, checks, inputs };
  });

  const workspaces = [...new Set(cases.map(({ workspace = usual }) => workspace))];
  for (const [hidden, at] of hiddenAt) {
    const held = workspaces.find((workspace) => within(hidden, workspace));
    if (held) report.add(at, `This folder cannot be hidden: it holds the workspace ${held}.`, "Give it its own.");
  }
  const { mistakes } = report;
  if (mistakes.length === 0) return { name: basename(file), cases, withheld: [...hiddenAt.keys()], warnings };
  const lines = [`The cases have ${plural(mistakes.length, "mistake")}:`, ...mistakes.map(describeMistake)];
  throw new UsageError("bad_cases", lines.join("\n"));
}

/** Reads a JSON, JSON Lines or YAML file. Its error names every mistake. `file` is absolute. */
export function readCases(file: string, workspace: string): Suite {
  let text: string;
  try {
    text = readDefinitionText(file, undefined, maxMegabytes * 1024);
  } catch (cause) {
    throw new UsageError("bad_cases", `${file} ${messageOf(cause)}.`, { cause });
  }
  const format = formatOf(file);
  if (!format) throw new UsageError("bad_cases", `${file}: a file of cases ends in .json, .jsonl, .yaml or .yml.`);
  const suite = suiteOf(text, { file, format, base: dirname(file), workspace });
  return { ...suite, withheld: [...suite.withheld, existing(file) ?? file] };
}

/** Checks cases from code by the same rules. In a message, the line is the case's number. */
export const checkCases = (cases: readonly EvalCase[], workspace: string): Suite =>
  suiteOf(cases.map((one) => JSON.stringify(one ?? null)).join("\n"), {
    file: "cases",
    format: "jsonl",
    base: workspace,
    workspace,
  });
