import { evaluate, type Location, parse, tokenize, type ValueNode } from "@humanwhocodes/momoa";
import { type KeyPath, type Problem, showPath } from "./config-problems.ts";

interface ParsedJson {
  /** Undefined after a syntax error. */
  value: unknown;
  problems: Problem[];
  /** Where a key is written, or else the nearest key around it. */
  locate(path: KeyPath): Location | undefined;
}

const dialect = { mode: "jsonc", allowTrailingCommas: true } as const;

/** A config is four levels deep. The limit keeps the recursive parser within its stack. */
const maxDepth = 16;

/** Names the likely cause from the text at the fault. The parser's own message would quote what may be a secret. */
function syntaxAdvice(rest: string): string {
  if (rest.includes("\0")) return "the file holds NUL bytes, as UTF-16 does; save it as UTF-8";
  if (rest.trim() === "") return "the file ends early; close every quote and bracket";
  if (/^['‘’“”]/.test(rest)) return 'use straight double quotes (")';
  if (rest.startsWith("#")) return "a comment starts with //";
  if (/^[^\S \t\r\n]|^\p{Cf}/u.test(rest)) return "remove the no-break space or invisible character here";
  return "look for a missing comma, quote or bracket, or a \\ that should be \\\\";
}

/** Parses JSON that may have comments and trailing commas. A file with nothing else in it is an empty object. */
export function parseJson(text: string): ParsedJson {
  const problems: Problem[] = [];
  const places = new Map<string, Location>();
  const locate = (path: KeyPath): Location | undefined =>
    path.length === 0 ? undefined : (places.get(showPath(path)) ?? locate(path.slice(0, -1)));

  function build(node: ValueNode, path: KeyPath): unknown {
    if (node.type === "Array") {
      return node.elements.map((element, index) => {
        places.set(showPath([...path, index]), element.loc.start);
        return build(element.value, [...path, index]);
      });
    }
    if (node.type !== "Object") return evaluate(node);
    const members = new Map<string, unknown>();
    for (const { name, value, loc } of node.members) {
      const key = String(evaluate(name));
      const here = { path: [...path, key], at: loc.start };
      if (members.has(key))
        problems.push({ ...here, message: `is also set on line ${locate(here.path)?.line}; keep one` });
      places.set(showPath(here.path), loc.start);
      if (key === "__proto__") problems.push({ ...here, message: "cannot be used as a key" });
      else members.set(key, build(value, here.path));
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
    return { value: tokens.length === 0 ? {} : build(parse(text, dialect).body, []), problems, locate };
  } catch (error) {
    if (!(error instanceof Error && "offset" in error)) throw error;
    const at = error as Error & Location;
    const message = `not valid JSON: ${syntaxAdvice(text.slice(at.offset))}`;
    return { value: undefined, problems: [{ path: [], at, message }], locate };
  }
}
