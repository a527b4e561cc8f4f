import type { List, Nodes, PhrasingContent, RootContent } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmStrikethroughFromMarkdown } from "mdast-util-gfm-strikethrough";
import { gfmTableFromMarkdown } from "mdast-util-gfm-table";
import { gfmStrikethrough } from "micromark-extension-gfm-strikethrough";
import { gfmTable } from "micromark-extension-gfm-table";
import { cut, widthOf, wrap } from "../layout.ts";
import { paint, safe } from "../terminal.ts";
import { table } from "./table.ts";

/** Markdown as rows for a terminal. */

/** A link definition would change blocks that are already on the screen, so it is read as text. */
const syntax = {
  extensions: [gfmTable(), gfmStrikethrough({ singleTilde: false }), { disable: { null: ["definition"] } }],
  mdastExtensions: [gfmTableFromMarkdown(), gfmStrikethroughFromMarkdown()],
};

/** Pairing the marks of one paragraph takes quadratic time, so beyond this many they are shown as they were written. */
const maxMarks = 2000;
const unmarked = { extensions: [{ disable: { null: ["definition", "attention", "labelEnd"] } }] };
const isCrowded = (source: string) =>
  source.split(/\n\s*\n/).some((paragraph) => paragraph.replace(/[^*_~[\]]+/g, "").length > maxMarks);

/** What is nested deeper than this is shown as it was written. */
const maxDepth = 16;

export interface Block {
  /** Where its first line begins in the source. */
  start: number;
  /** Nothing that is added to the source can change the blocks before it, or depends on them. */
  apart: boolean;
  rows: string[];
}

/** Code stands at the margin, whatever holds it, so that a copy of it has nothing added. */
type Row = string | { code: string };

export function renderBlocks(source: string, width: number): Block[] {
  const written = ({ position }: Nodes) => safe(source.slice(position?.start.offset, position?.end.offset));

  const isIndentedCode = (node?: Nodes) => node?.type === "code" && /^\s/.test(written(node));

  /** Without colours, the Markdown's own marks do their job. */
  function styled(style: Parameters<typeof paint>[0], mark: string, text: string): string {
    const painted = text
      .split("\n")
      .map((line) => paint(style, line))
      .join("\n");
    return painted === text ? mark + text + mark : painted;
  }

  function inline(nodes: readonly PhrasingContent[], depth: number): string {
    const one = (node: PhrasingContent): string => {
      if (depth > maxDepth) return written(node);
      const inner = "children" in node ? inline(node.children, depth + 1) : "";
      switch (node.type) {
        case "text":
          return safe(node.value);
        case "strong":
          return styled("bold", "**", inner);
        case "emphasis":
          // Within a word, as in 2*3*4, the marks are hardly ever meant as emphasis.
          return /[\p{L}\p{N}]/u.test(source.charAt((node.position?.start.offset ?? 0) - 1))
            ? `*${inner}*`
            : styled("italic", "*", inner);
        case "delete":
          return styled("strikethrough", "~~", inner);
        case "inlineCode":
          return styled("cyan", "`", safe(node.value));
        case "break":
          return "\n";
        case "link":
          return [inner, `mailto:${inner}`].includes(node.url)
            ? inner
            : `${inner} ${paint("dim", `(${safe(node.url)})`)}`;
        default:
          return written(node);
      }
    };
    return nodes.map(one).join("");
  }

  const prefixed = (rows: Row[], first: string, rest: string): Row[] =>
    rows.map((row, at) => (typeof row === "string" ? ((at === 0 ? first : rest) + row).trimEnd() : row));

  const stacked = (parts: Row[][], spaced: boolean) =>
    parts.flatMap((rows, at) => (at > 0 && spaced ? ["", ...rows] : rows));

  function list({ children, ordered, start, spread }: List, room: number, depth: number): Row[] {
    const first = start ?? 1;
    const indent = ordered ? `${first + children.length - 1}. `.length : 2;
    const items = children.map((item, at) => {
      const rows = stacked(
        item.children.map((child) => block(child, room - indent, depth + 1)),
        item.spread === true,
      );
      const marker = (ordered ? `${first + at}. ` : "• ").padStart(indent);
      return prefixed(typeof rows[0] === "string" ? rows : ["", ...rows], marker, " ".repeat(indent));
    });
    return stacked(items, spread === true);
  }

  function block(node: RootContent, room: number, depth: number): Row[] {
    if (depth > maxDepth) return wrap(written(node), room);
    switch (node.type) {
      case "paragraph":
        return wrap(inline(node.children, 0), room);
      case "heading":
        return wrap(`${"#".repeat(node.depth)} ${inline(node.children, 0)}`, room).map((row) => paint("bold", row));
      case "thematicBreak":
        return [rule("", room)];
      case "code":
        return [rule(safe(node.lang ?? ""), width), ...safe(node.value).split("\n"), rule("", width)].map((code) => ({
          code,
        }));
      case "blockquote": {
        const bar = `${paint("dim", "▎")} `;
        return prefixed(
          stacked(
            node.children.map((child) => block(child, room - 2, depth + 1)),
            true,
          ),
          bar,
          bar,
        );
      }
      case "list":
        return list(node, room, depth);
      case "table":
        return table(
          node.children.map((row) => row.children.map((cell) => inline(cell.children, 0))),
          node.align ?? [],
          room,
        );
      default:
        return wrap(written(node), room);
    }
  }

  return fromMarkdown(source, isCrowded(source) ? unmarked : syntax).children.map((node, at, nodes) => {
    const start = source.lastIndexOf("\n", node.position?.start.offset) + 1;
    // It takes a whole first line to say what a block is, and indented code limits which lists can follow it.
    const apart = source.endsWith("\n\n", start) && source.includes("\n", start) && !isIndentedCode(nodes[at - 1]);
    return { start, apart, rows: block(node, width, 0).map((row) => (typeof row === "string" ? row : row.code)) };
  });
}

function rule(label: string, width: number): string {
  const head = label && cut(`── ${label} `, width);
  return paint("dim", head + "─".repeat(Math.max(width - widthOf(head), 0)));
}
