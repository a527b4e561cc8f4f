import type { Heading, Nodes, Paragraph, RootContent } from "mdast";
import { toString as textOf } from "mdast-util-to-string";
import type { FrontMatter } from "../../catalog/front-matter.ts";
import type { Place } from "./reading.ts";

/** A Markdown file of a flow. Its lines have the numbers that they have in the file. */
export interface Page {
  file: string;
  matter: FrontMatter;
  /** With blank lines in place of the front matter. */
  source: string;
  /** The top level, without comments. */
  blocks: RootContent[];
}

/** A bullet with its wrapped lines, or one line of a paragraph outside a list. */
export interface Entry extends Place {
  /** As it is written, less a task-list box. */
  text: string;
  endLine: number;
  isBullet: boolean;
  children: Entry[];
}

export const firstLine = (node: Nodes): number => node.position?.start.line ?? 1;
export const lastLine = (node: Nodes): number => node.position?.end.line ?? 1;
export const placeOf = ({ file }: Page, node: Nodes): Place => ({ file, line: firstLine(node) });

export const sourceOf = ({ source }: Page, { position }: Nodes): string =>
  source.slice(position?.start.offset, position?.end.offset);

export const descendants = (node: Nodes): Nodes[] => [
  node,
  ...("children" in node ? node.children.flatMap(descendants) : []),
];

/** Text to compare: full-width forms become ASCII, and the marks of bold and code go. */
export const folded = (text: string): string =>
  text
    .normalize("NFKC")
    .replace(/[*`\p{Cf}]|\b__|__\b/gu, "")
    .replace(/\s+/g, " ")
    .trim();

export const headingText = (heading: Heading | Paragraph): string => folded(textOf(heading, { includeHtml: false }));

/** The name of a section, without the number, icon, aside or colon around it. */
export const plainTitle = (text: string): string =>
  folded(text)
    .replace(/^(?:[一二三四五六七八九十]+、)?\P{L}*/u, "")
    .replace(/ ?\([^()]*\)/, "")
    .replace(/[ :]+$/, "")
    .toLowerCase();

/** The blocks after the one at `at`, up to the next heading of its rank. Every heading outranks a paragraph. */
export function blocksUnder(blocks: readonly RootContent[], at: number): RootContent[] {
  const head = blocks[at];
  const rank = head?.type === "heading" ? head.depth : 6;
  const end = blocks.findIndex((block, index) => index > at && block.type === "heading" && block.depth <= rank);
  return blocks.slice(at + 1, end < 0 ? undefined : end);
}

export interface Section {
  head: RootContent;
  blocks: RootContent[];
}

/** Every section with this title. A bold line, or one that ends in a colon, serves as a heading too. */
export function sectionsOf(page: Page, title: RegExp, others?: RegExp): Section[] {
  const isTitled = (block: RootContent, pattern: RegExp) =>
    (block.type === "heading" || (block.type === "paragraph" && /^(\*\*|__)|[:：]$/.test(sourceOf(page, block)))) &&
    plainTitle(headingText(block))
      .split(/ ?[/|] ?/)
      .some((part) => pattern.test(part));
  return page.blocks.flatMap((head, at) => {
    if (!isTitled(head, title)) return [];
    const blocks = blocksUnder(page.blocks, at);
    const end = blocks.findIndex((block) => isTitled(block, title) || (others && isTitled(block, others)));
    return { head, blocks: end < 0 ? blocks : blocks.slice(0, end) };
  });
}

/** Inside backticks a comment is text, and may be part of a command. */
export const withoutComments = (text: string) =>
  text.replace(/(?<![`\\])(`+)(?!`)(?:(?!\n\n).)*?(?<!`)\1(?!`)|<!--.*?-->/gs, (found, ticks) => (ticks ? found : ""));

export function entriesOf(page: Page, blocks: readonly RootContent[]): Entry[] {
  const { file } = page;
  return blocks.flatMap((block): Entry[] => {
    if (block.type === "blockquote") return entriesOf(page, block.children);
    if (block.type === "paragraph")
      return sourceOf(page, block)
        .split("\n")
        .map((text, at) => {
          const line = firstLine(block) + at;
          // Text from a word processor, or typed with no space after the dash, is a list to all but Markdown.
          const [marker = ""] = /^\s*(?:[•·●－]|-(?!-)|\d+[、．）])\s*/.exec(text) ?? [];
          const rest = withoutComments(text.slice(marker.length)).trim();
          return { file, line, endLine: line, text: rest, isBullet: marker !== "", children: [] };
        });
    if (block.type !== "list") return [];
    return block.children.map((item) => {
      const paragraphs = item.children.filter(({ type }) => type === "paragraph");
      const lists = item.children.filter(({ type }) => type === "list");
      const text = withoutComments(paragraphs.map((paragraph) => sourceOf(page, paragraph)).join("\n"))
        .replace(/^\[[ xX]\](\s+|$)/, "")
        .replace(/\n\s+/g, "\n")
        .trim();
      const endLine = lastLine(paragraphs.at(-1) ?? item);
      return { ...placeOf(page, item), endLine, text, isBullet: true, children: entriesOf(page, lists) };
    });
  });
}

export const flattened = (entries: readonly Entry[]): Entry[] =>
  entries.flatMap((entry) => [entry, ...flattened(entry.children)]);
