import type { Template } from "../definition.ts";

/** One `${{ }}` of a template. `offset` is where `source` begins in it. */
export interface Hole {
  source: string;
  offset: number;
  closed: boolean;
}

export const opener = "${{";

/** Where the string that opens at `start` ends, or -1. Only a string in triple quotes may span lines. */
function endOfString(text: string, start: number): number {
  const mark = text.charAt(start);
  const quote = text.startsWith(mark.repeat(3), start) ? mark.repeat(3) : mark;
  for (let at = start + quote.length; at < text.length; at += text[at] === "\\" ? 2 : 1) {
    if (text.startsWith(quote, at)) return at + quote.length - 1;
    if (text[at] === "\n" && quote === mark) break;
  }
  return -1;
}

/** Where the `}}` is that stands outside strings and map literals, or -1. */
function closerOf(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    if (depth <= 0 && text.startsWith("}}", at)) return at;
    if (text[at] === "{") depth++;
    else if (text[at] === "}") depth--;
    else if (text[at] === '"' || text[at] === "'") at = endOfString(text, at);
    if (at < 0) break;
  }
  return -1;
}

export function partsOf(template: Template): (string | Hole)[] {
  const parts: (string | Hole)[] = [];
  let done = 0;
  for (let at = template.indexOf(opener); at >= 0; at = template.indexOf(opener, done)) {
    const offset = at + opener.length;
    const closer = closerOf(template, offset);
    const end = closer < 0 ? template.length : closer;
    parts.push(template.slice(done, at), { source: template.slice(offset, end), offset, closed: closer >= 0 });
    done = end + 2;
  }
  return [...parts, template.slice(done)];
}

/** The hole of a template that has nothing else but white space. */
export function soleHole(template: Template): Hole | undefined {
  const [only, another] = partsOf(template).filter((part) => typeof part !== "string" || part.trim() !== "");
  return typeof only === "object" && only.closed && another === undefined ? only : undefined;
}
