import type { Format } from "./format.ts";
import { blanked, graft, type Span } from "./spans.ts";

/** An item that exists only in tests, or only outside them, with its attributes and the space before it. */
interface TestItem extends Span {
  /** The inline modules that it lies in. */
  module: string;
  /** An attribute of the module itself, such as `#![cfg(not(test))]`. */
  inner: boolean;
}

const aboutTests = /#\s*!?\s*\[\s*(cfg(_attr)?\s*\([^\]]*\btest\b|(\w+\s*::\s*)*(test|rstest|test_case)\b)/;

/** The source with spaces for its comments and literals, so that every bracket left is one of the code's. */
function codeOnly(text: string): string {
  const opening =
    /\/\/.*|\/\*|\b[bc]?r(#*)"[\s\S]*?(?:"\1|$)|"[^"\\]*(?:\\[\s\S][^"\\]*)*"?|'(?:[^'\\]|\\.[^']{0,8})'/gu;
  let code = "";
  for (let found = opening.exec(text); found; found = opening.exec(text)) {
    let end = opening.lastIndex;
    // Block comments nest.
    for (let depth = found[0] === "/*" ? 1 : 0; depth > 0 && end < text.length;) {
      const step = { "/*": 1, "*/": -1 }[text.slice(end, end + 2)];
      depth += step ?? 0;
      end += step ? 2 : 1;
    }
    code += text.slice(code.length, found.index) + blanked(text.slice(found.index, end));
    opening.lastIndex = end;
  }
  return code + text.slice(code.length);
}

function scan(text: string) {
  const code = codeOnly(text);
  const items: TestItem[] = [];
  const bodies = new Map<string, { start: number; end: number }>();
  const at = (pattern: RegExp, position: number) => {
    pattern.lastIndex = position;
    return pattern.exec(code)?.[0] ?? "";
  };
  /** The position after the first of `closers` that leaves no bracket open. */
  const after = (closers: string, position: number, limit: number) => {
    let depth = 0;
    for (; position < limit; position++) {
      const character = code[position] as string;
      depth += "([{".includes(character) ? 1 : ")]}".includes(character) ? -1 : 0;
      if (depth <= 0 && closers.includes(character)) return position + 1;
    }
    return limit;
  };

  function visit(module: string, from: number, limit: number): void {
    let start = from;
    while (start + at(/\s*/y, start).length < limit) {
      const inner = at(/\s*#\s*!/y, start) !== "";
      let head = start;
      while (!inner && at(/\s*#/y, head) && head < limit) head = after("]", head, limit);
      let end = after(inner ? "]" : ";}", head, limit);
      if (code[end - 1] === "}") end = Math.min(limit, end + at(/\s*;/y, end).length);
      const name = inner ? "#!" : at(/[^{;(=]*/y, head).trim();
      if (aboutTests.test(code.slice(start, inner ? end : head))) {
        items.push({ key: `${module} ${name}`, module, inner, start, end });
      } else if (at(/\s*(pub\s*(\([^)]*\))?\s*)?mod\s+\w+\s*\{/y, head)) {
        // Attributes are part of the way, so tests that are moved under `#[cfg(any())]` come back outside it.
        const way = code.slice(start, code.indexOf("{", head)).replace(/\s+/g, "");
        visit(`${module}/${way}`, code.indexOf("{", head) + 1, end - 1);
      }
      start = end;
    }
    bodies.set(module, { start: from, end: start });
  }
  visit("", 0, code.length);
  return { items, bodies };
}

/** Rust keeps unit tests inside the source. */
export const rustSource: Format = {
  parts: (text) =>
    scan(text)
      .items.map(
        ({ module, start, end }) => `${module && `// in ${module.slice(1)}\n`}${text.slice(start, end).trim()}\n`,
      )
      .join(""),
  restore(old, today) {
    const { items, bodies } = scan(today);
    const home = ({ module, inner }: TestItem) =>
      (bodies.get(module) ?? bodies.get(""))?.[inner ? "start" : "end"] ?? 0;
    return graft([today, items], [old, scan(old).items], home);
  },
};
