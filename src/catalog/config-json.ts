import { evaluate, type Location, parse, tokenize, type ValueNode } from "@humanwhocodes/momoa";
import type { KeyPath, Problem } from "./config-problems.ts";

interface ParsedJson {
  /** Undefined after a syntax error. */
  value: unknown;
  problems: Problem[];
  /** Where a key is written, or else the nearest key around it. */
  locate(path: KeyPath): Location | undefined;
}

/** Where a key or list item is written, and the same for those inside it. */
interface Place {
  at?: Location;
  children: Map<PropertyKey, Place>;
}

function nearest(place: Place, [key, ...rest]: KeyPath): Location | undefined {
  const child = key !== undefined && place.children.get(key);
  return child ? nearest(child, rest) : place.at;
}

const dialect = { mode: "jsonc", allowTrailingCommas: true } as const;

/** A config is four levels deep. The limit keeps the recursive parser within its stack. */
const maxDepth = 16;

/** Names the likely cause from the text at the fault. The parser's own message would quote what may be a secret. */
function syntaxAdvice(rest: string): string {
  if (rest.includes("\0")) return "the file holds NUL bytes, as UTF-16 does; save it as UTF-8";
  if (/^[,:[{]?\s*$/.test(rest)) return "the file ends early; close every quote and bracket";
  if (/^['‘’“”]/.test(rest)) return 'use straight double quotes (")';
  if (rest.startsWith("```")) return "remove the Markdown fence";
  if (/^[A-Za-z]/.test(rest)) return "keys and text need double quotes; the only bare words are true and false";
  if (rest.startsWith("#")) return "a comment starts with //";
  if (/^[^\S \t\r\n]|^\p{Cf}/u.test(rest)) return "remove the no-break space or invisible character here";
  return "look for a missing comma, quote or bracket, or a \\ that should be \\\\";
}

/** Parses JSON that may have comments and trailing commas. A file with nothing else in it is an empty object. */
export function parseJson(text: string): ParsedJson {
  const problems: Problem[] = [];
  const root: Place = { children: new Map() };
  const locate = (path: KeyPath) => nearest(root, path);

  function build(node: ValueNode, path: KeyPath, { children }: Place): unknown {
    const enter = (key: PropertyKey, at: Location, value: ValueNode) => {
      const place = { at, children: new Map() };
      children.set(key, place);
      return build(value, [...path, key], place);
    };
    if (node.type === "Array") return node.elements.map(({ loc, value }, index) => enter(index, loc.start, value));
    if (node.type !== "Object") return evaluate(node);
    const members = new Map<string, unknown>();
    for (const { name, value, loc } of node.members) {
      const key = String(evaluate(name));
      const refuse = (message: string) => problems.push({ path: [...path, key], at: loc.start, message });
      if (key === "__proto__") refuse("cannot be used as a key");
      else if (members.has(key)) refuse(`is also set on line ${children.get(key)?.at?.line}; keep one`);
      else members.set(key, enter(key, loc.start, value));
    }
    return Object.fromEntries(members);
  }

  try {
    const tokens = tokenize(text, dialect).filter(({ type }) => !type.endsWith("Comment"));
    let depth = 0;
    for (const { type, loc } of tokens) {
      if (type === "RBrace" || type === "RBracket") depth--;
      if ((type === "LBrace" || type === "LBracket") && ++depth > maxDepth) {
        return { value: undefined, problems: [{ path: [], at: loc.start, message: "is nested too deeply" }], locate };
      }
    }
    return { value: tokens.length === 0 ? {} : build(parse(text, dialect).body, [], root), problems, locate };
  } catch (error) {
    if (!(error instanceof Error && "offset" in error)) throw error;
    const at = error as Error & Location;
    const message = `not valid JSON: ${syntaxAdvice(text.slice(at.offset))}`;
    return { value: undefined, problems: [{ path: [], at, message }], locate };
  }
}
