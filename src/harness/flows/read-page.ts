import type { Code } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { readFrontMatter } from "../../catalog/front-matter.ts";
import { descendants, firstLine, folded, lastLine, type Page, placeOf, sourceOf, withoutComments } from "./page.ts";
import { quote, type Reading } from "./reading.ts";

/** The parser's time grows with the square of these, and real pages stay far below them. */
const most = { levels: 30, marks: 2000 };
const tooDeep = new RegExp(String.raw`^(?:\s*(?:>|[-+*]\s|\d+[.)]\s)){${most.levels + 1}}`);

function isTractable(reading: Reading, file: string, source: string): boolean {
  let marks = 0;
  const at = source.split("\n").findIndex((line) => {
    marks = line.trim() === "" ? 0 : marks + (line.match(/[[*]|\b_/g)?.length ?? 0);
    return marks > most.marks || (tooDeep.test(line) && /[^-*\s]/.test(line));
  });
  const limits = `${most.levels} levels of lists and quotes, or ${most.marks} marks of links and emphasis in one block`;
  if (at >= 0) reading.mistake({ file, line: at + 1 }, `this passes the limit of ${limits}; break it up`);
  return at < 0;
}

const fenceOf = (page: Page, code: Code) => /^(`{3,}|~{3,})/.exec(sourceOf(page, code))?.[0];

/** Finds what makes Markdown drop a heading without a word: a slip in the heading, or an open block before it. */
function findLostHeadings(reading: Reading, page: Page, matters: (title: string) => boolean): void {
  const lines = page.source.split("\n");
  const settled = new Set<number>();
  for (const node of page.blocks.flatMap(descendants)) {
    const fence = node.type === "code" && fenceOf(page, node);
    if (fence && !sourceOf(page, node).slice(fence.length).trimEnd().endsWith(fence))
      reading.mistake(placeOf(page, node), `this code block never ends; close it with a line of ${fence}`);
    if (fence || (node.type === "heading" && page.blocks.includes(node)))
      for (let line = firstLine(node); line <= lastLine(node); line++) settled.add(line);
  }
  for (const block of page.blocks) {
    if (block.type === "html" && block.value.trimStart().startsWith("<!--")) {
      reading.mistake(placeOf(page, block), 'end this comment with "-->", and put nothing after that on its line');
      continue;
    }
    for (let line = firstLine(block); line <= lastLine(block); line++) {
      const [, title] = /^#{1,6} ?(.+)/.exec(folded(lines[line - 1] ?? "")) ?? [];
      if (title && !settled.has(line) && matters(title)) {
        const fix = 'start the line with "#" marks and a plain space, after an empty line';
        reading.mistake({ file: page.file, line }, `Markdown does not read ${quote(title)} as a heading; ${fix}`);
      }
    }
  }
}

/** `matters` picks the headings that must not be lost to a slip. */
export function readPage(
  reading: Reading,
  file: string,
  text: string,
  matters: (title: string) => boolean,
): Page | undefined {
  const matter = readFrontMatter(text);
  const above = text.trimEnd().split("\n").length - matter.body.split("\n").length;
  // Web pages give no-break spaces, and Chinese keyboards wide ones, where Markdown needs a plain one.
  const source = "\n".repeat(above) + matter.body.replace(/^( *(?:#+|[-*+]|\d+\.))[\u00a0\u3000]/gm, "$1 ");
  if (!isTractable(reading, file, source)) return undefined;
  const blocks = fromMarkdown(source).children.filter(
    (block) => block.type !== "html" || withoutComments(block.value).trim() !== "",
  );
  const page = { file, matter, source, blocks };
  findLostHeadings(reading, page, matters);
  return page;
}
