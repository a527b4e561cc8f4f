import type * as z from "zod";
import { didYouMean, similar } from "../../base/spelling.ts";
import type { Report } from "./mistakes.ts";
import type { Node, Pair } from "./yaml-tree.ts";

const kinds: Record<string, [string, string]> = {
  string: ["text", "Write it on one line in quotes, or as a block after |."],
  number: ["a number", "Write digits, without quotes or a unit."],
  int: ["a whole number", "Write digits only."],
  boolean: ["true or false", "Write one of those words, without quotes."],
  array: ["a list", 'Write it like [a, b], or one item to a line after "- ".'],
  record: ["a map", 'Write "key: value" lines, indented beneath it.'],
};

/** What is wrong, as a phrase to put after the key, and what to do. */
function wordsFor(issue: z.core.$ZodIssue, value: unknown): [string, string] {
  const kind = issue.code === "invalid_type" && kinds[issue.expected];
  if (kind) return [`must be ${kind[0]}`, value === null ? "Give it a value, or remove the key." : kind[1]];
  if (issue.code === "invalid_value")
    return [`cannot be ${JSON.stringify(value)}`, didYouMean(String(value), issue.values.map(String), "choices")];
  if (issue.code === "too_small")
    return [`must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`, "Raise it."];
  if (issue.code === "too_big" && issue.origin !== "string") return [`must be at most ${issue.maximum}`, "Lower it."];
  const [fault = "", advice = "correct it"] = issue.message.split("; ");
  return [fault, `${advice.charAt(0).toUpperCase()}${advice.slice(1)}.`];
}

/** What the author typed, for a scalar such as the `true` of `run: true`, which YAML took for something else. */
export const asText = ({ value, scalar, items }: Node): unknown =>
  items?.map(asText) ?? (value === null ? null : (scalar?.text ?? value));

/** A value that fits its schema, or undefined once the mistake is reported. */
export function readValue<T>(label: string, node: Node, schema: z.ZodType<T>, report: Report): T | undefined {
  if (node.spoiled) return undefined;
  let result = schema.safeParse(node.value);
  if (result.error?.issues.some((issue) => issue.code === "invalid_type" && issue.expected === "string"))
    result = schema.safeParse(asText(node));
  const reported = new Set<Node>();
  for (const issue of result.error?.issues ?? []) {
    const item = node.items?.[Number(issue.path[0])];
    const at = item ?? node;
    if (reported.has(at)) continue;
    reported.add(at);
    const [fault, advice] = wordsFor(issue, at.value);
    report.add(at.offset, `${item ? "An item of " : ""}"${label}" ${fault}.`, advice);
  }
  return result.data;
}

/** Whether the key of a map is a name that its schema allows. */
export const isName = (name: string, { offset }: Pair, schema: z.ZodType, report: Report): boolean =>
  readValue(name, { value: name, offset, height: 0 }, schema, report) !== undefined;

/** The entries of what must be a map. `label` is a phrase, such as `"env"`. */
export function entriesOf(label: string, node: Node | undefined, report: Report): Map<string, Pair> {
  if (node && !node.entries && !node.spoiled) {
    const advice = `Write "key: value" lines, indented beneath it${node.items ? ', with no "- " before them' : ""}.`;
    report.add(node.offset, `${label} must be a map.`, advice);
  }
  return node?.entries ?? new Map();
}

export interface Section<Schema extends z.ZodObject> {
  /** The keys that fit, with defaults. A key that is missing or wrong is absent. */
  values: Partial<z.output<Schema>>;
  /** The keys that were written, whether or not they fit. */
  nodes: { [Key in keyof z.output<Schema>]?: Node };
}

interface SectionOptions {
  /** Keys whose values the caller reads, part by part. */
  nested?: readonly string[];
  /** Advice for an unknown key that is more likely a misunderstanding than a slip. */
  hint?(key: string): string | undefined;
}

/**
 * Reads a map key by key, so that one mistake hides no other. A misspelt key is reported and then read as the key that
 * it resembles, which keeps it from being reported again as missing.
 */
export function readSection<Schema extends z.ZodObject>(
  label: string,
  { node, offset }: Pair,
  { shape }: Schema,
  report: Report,
  { nested = [], hint }: SectionOptions = {},
): Section<Schema> {
  const entries = entriesOf(label, node, report);
  const keys = Object.keys(shape);
  const nodes: Record<string, Node> = {};
  const values: Record<string, unknown> = {};
  for (const [key, pair] of entries) {
    if (keys.includes(key)) {
      nodes[key] = pair.node;
      continue;
    }
    const advice = hint?.(key);
    report.add(pair.offset, `${label} has no key "${key}".`, () => advice ?? didYouMean(key, keys, "keys"));
    const [meant] = advice || report.full ? [] : similar(key, keys);
    if (meant && !entries.has(meant) && (nested.includes(meant) || shape[meant].safeParse(pair.node.value).success))
      nodes[meant] = pair.node;
  }
  for (const key of keys) {
    const schema: z.ZodType = shape[key];
    const written = nodes[key];
    if (written) {
      if (!nested.includes(key)) values[key] = readValue(key, written, schema, report);
      continue;
    }
    const { success, data } = schema.safeParse(undefined);
    if (success) values[key] = data;
    else if (node.entries) report.add(offset, `${label} needs "${key}".`, `Add it. ${schema.description ?? ""}`);
  }
  const present = Object.entries(values).filter(([, value]) => value !== undefined);
  return { values: Object.fromEntries(present), nodes } as Section<Schema>;
}
