import {
  Composer,
  type CST,
  isAlias,
  isMap,
  isScalar,
  Lexer,
  type ParsedNode,
  Parser,
  type YAMLError,
  type YAMLMap,
} from "yaml";
import { didYouMean } from "../../base/spelling.ts";
import type { Report } from "./mistakes.ts";

/** A YAML value and where it was written. Aliases and merge keys are resolved. */
export interface Node {
  /** Plain JSON. */
  value: unknown;
  offset: number;
  entries?: Map<string, Pair>;
  items?: Node[];
  /** A scalar's text before YAML gave it a type, and its characters in the file. */
  scalar?: { text: string; raw: string };
  /** Its mistake is already reported, and its value may not be what the author meant. */
  spoiled?: boolean;
  /** The levels of nesting in it. */
  height: number;
}

export interface Pair {
  /** Of the key. */
  offset: number;
  node: Node;
}

export const maxMegabytes = 4;
const maxNesting = 64;

/** Ends the reading of a file whose mistake has been reported. */
class Unreadable extends Error {}

function refuse(report: Report, offset: number, message: string, suggestion: string): never {
  report.add(offset, message, suggestion);
  throw new Unreadable();
}

const tooDeep = (report: Report, offset: number) =>
  refuse(report, offset, `This is nested deeper than the limit of ${maxNesting} levels.`, "Flatten it.");

const quoteIt = 'Put the whole value in quotes if it holds ": ", " #" or braces, or starts with a symbol.';

/** Composing recurses, so depth is watched while the tokens are still being read. */
function tokensOf(source: string, report: Report): CST.Token[] {
  const parser = new Parser();
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(source)) {
    tokens.push(...parser.next(lexeme));
    // The stack also holds the document and the scalar that is being read.
    if (parser.stack.length > maxNesting + 2) tooDeep(report, parser.offset - 1);
  }
  return [...tokens, ...parser.end()];
}

function syntaxAdvice({ code, pos }: YAMLError, source: string): string {
  const [line = ""] = source.slice(source.lastIndexOf("\n", pos[0] - 1) + 1).split("\n", 1);
  if (code === "TAB_AS_INDENT") return "Indent with spaces.";
  if (line.startsWith("```")) return "Remove the Markdown fence around the file.";
  if (/[\u00a0\u202f\u200b]/.test(line)) return "This line holds a no-break or zero-width space; type it again.";
  return line.includes("${{") ? quoteIt : `Check the indentation. ${quoteIt}`;
}

function contentsOf(source: string, report: Report): ParsedNode {
  // The library's own search for duplicate keys takes quadratic time.
  const composer = new Composer({ schema: "core", merge: false, resolveKnownTags: false, uniqueKeys: false });
  const documents = [...composer.compose(tokensOf(source, report))];
  // What follows a syntax error is mostly its echo.
  const [error] = documents.flatMap(({ errors }) => errors).sort((a, b) => a.pos[0] - b.pos[0]);
  if (error) refuse(report, error.pos[0], `This is not valid YAML (${error.message}).`, syntaxAdvice(error, source));
  const [first, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.source !== "");
  if (second)
    refuse(report, second.range[0], "A second YAML document starts here.", "Give each workflow its own file.");
  if (!first?.contents) refuse(report, 0, "This file is empty.", 'A workflow needs at least "steps".');
  for (const { code, pos, message } of first.warnings) {
    if (code !== "TAG_RESOLVE_FAILED") report.add(pos[0], `YAML may misread this (${message}).`, quoteIt);
  }
  return first.contents;
}

/** The library resolves each alias by a search of the whole document, and keeps no places, so this is done here. */
function treeOf(root: ParsedNode, source: string, report: Report): Node {
  const anchors = new Map<string, { node: Node; size: number }>();
  let aliased = 0;

  function alias(name: string, offset: number, depth: number): Node {
    const anchor = anchors.get(name);
    if (!anchor) {
      const advice = `${didYouMean(name, anchors.keys(), "anchors so far")} Text that starts with * needs quotes.`;
      refuse(report, offset, `No anchor &${name} ends before this alias.`, advice);
    }
    aliased += anchor.size;
    if (aliased > maxMegabytes * 1024 * 1024)
      refuse(report, offset, `Aliases expand to more than the limit of ${maxMegabytes} MB.`, "Use fewer of them.");
    if (depth + anchor.node.height > maxNesting) tooDeep(report, offset);
    return anchor.node;
  }

  function entriesOf({ items }: YAMLMap.Parsed, depth: number): Map<string, Pair> {
    const entries = new Map<string, Pair>();
    const written = new Map<string, number>();
    for (const pair of items) {
      const { scalar, offset } = convert(pair.key, depth);
      const node = pair.value ? convert(pair.value, depth) : { value: null, offset, height: 0 };
      if (!scalar) refuse(report, offset, "A key must be plain text.", quoteIt);
      const earlier = written.get(scalar.text);
      if (scalar.raw === "<<") {
        for (const base of node.items ?? [node]) {
          if (!base.entries) report.add(offset, '"<<" can merge only maps.', "Write <<: *name, for an anchored map.");
          for (const [key, merged] of base.entries ?? []) if (!entries.has(key)) entries.set(key, merged);
        }
      } else if (earlier === undefined) {
        written.set(scalar.text, offset);
        entries.set(scalar.text, { offset, node });
      } else {
        const message = `"${scalar.text}" is already a key, on line ${report.place(earlier).line}.`;
        report.add(offset, message, "Rename or remove one of them.");
        const kept = entries.get(scalar.text);
        if (kept) kept.node = { ...kept.node, spoiled: true };
      }
    }
    return entries;
  }

  function convert(parsed: ParsedNode, depth: number): Node {
    const [offset, end] = parsed.range;
    if (isAlias(parsed)) return alias(parsed.source, offset, depth);
    const before = aliased;
    const above = (children: Node[]) => 1 + children.reduce((most, { height }) => Math.max(most, height), 0);
    let node: Node;
    if (isScalar(parsed)) {
      const { value, source: text } = parsed;
      // A number that JSON would change stays as it was typed.
      const inexact =
        typeof value === "number" &&
        (!Number.isFinite(value) || (/^[-+]?\d+$/.test(text) && Math.abs(value) >= 2 ** 53));
      node = { value: inexact ? text : value, offset, scalar: { text, raw: source.slice(offset, end) }, height: 0 };
    } else if (isMap(parsed)) {
      const entries = entriesOf(parsed, depth + 1);
      const value = Object.fromEntries(Array.from(entries, ([key, pair]) => [key, pair.node.value]));
      node = { value, offset, entries, height: above(Array.from(entries.values(), (pair) => pair.node)) };
    } else {
      const items = parsed.items.map((item) => convert(item, depth + 1));
      node = { value: items.map(({ value }) => value), offset, items, height: above(items) };
    }
    if (depth + node.height > maxNesting) tooDeep(report, offset);
    if (parsed.tag && !/^tag:yaml\.org,2002:(str|map|seq)$/.test(parsed.tag)) {
      node.spoiled = true;
      const message = 'YAML reads a leading "!" as a tag, and drops it from the value.';
      report.add(source.lastIndexOf("!", offset - 1), message, "Put the whole value in quotes.");
    }
    if (parsed.anchor) anchors.set(parsed.anchor, { node, size: end - offset + aliased - before });
    return node;
  }

  return convert(root, 0);
}

/** Undefined where the text cannot be read as YAML at all. */
export function readYaml(source: string, report: Report): Node | undefined {
  try {
    return treeOf(contentsOf(source, report), source, report);
  } catch (error) {
    if (error instanceof Unreadable) return undefined;
    throw error;
  }
}

/** For each style of scalar, what stands in the file for one character of the value. */
const units: Record<string, RegExp> = { '"': /\\(?:x..|u.{4}|U.{8}|.)|\S/gs, "'": /''|\S/g };

/** Where a character of a scalar's value is in the file. Folding changes only white space, so the rest is counted. */
export function offsetWithin({ offset, scalar }: Node, index: number): number {
  if (!scalar) return offset;
  const { text, raw } = scalar;
  const quoted = units[raw.charAt(0)];
  const start = quoted ? 1 : /^[|>]/.test(raw) ? raw.indexOf("\n") + 1 : 0;
  let left = text.slice(0, index).replace(/\s/g, "").length;
  for (const unit of raw.slice(start).matchAll(quoted ?? /\S/g)) {
    if (!/^\\[\snrtvf_]/.test(unit[0]) && left-- === 0) return offset + start + unit.index;
  }
  return offset + raw.trimEnd().length;
}

/** Every scalar in a value whose own value is text. */
export function stringsIn(node: Node): Node[] {
  if (typeof node.value === "string") return [node];
  return (node.items ?? Array.from(node.entries?.values() ?? [], (pair) => pair.node)).flatMap(stringsIn);
}
