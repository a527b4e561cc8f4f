import type { Code } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { parse } from "unbash";
import { isScore } from "./minimum-score.ts";
import {
  descendants,
  type Entry,
  entriesOf,
  firstLine,
  flattened,
  folded,
  type Page,
  placeOf,
  type Section,
} from "./page.ts";
import { quote, type Reading } from "./reading.ts";

/** Statements that prove nothing, but set the scene for those after them. */
const preparation = /^(?:(?:cd|export|unset|set|source|\.) [^&|]*|\w+=(?:[^\s"']|"[^"]*"|'[^']*')*)$/;
/** A command's name is not capitalised, and is not Chinese. */
const prose = /^(?:[A-Z][a-z]+(?:[ :]|$)|[^ -~]|\*\*)/;

/** Each statement is a check of its own, so that one which passes cannot hide the failure of one before it. */
function commandsInBlock(reading: Reading, page: Page, code: Code): string[] {
  const lines = code.value.split("\n");
  // In a transcript, the lines with no prompt are output.
  const script = lines.some((line) => line.startsWith("$ "))
    ? lines.map((line, at) => (line.startsWith("$ ") ? line.slice(2) : lines[at - 1]?.endsWith("\\") ? line : ""))
    : lines;
  const text = script.join("\n");
  const { commands, errors = [] } = parse(text);
  const hereDocument = JSON.stringify(commands).includes('"type":"HereDoc"');
  const [error] = errors;
  if (error || hereDocument) {
    const line = firstLine(code) + text.slice(0, error?.pos ?? 0).split("\n").length;
    const fault = error ? `is not valid shell (${error.message})` : "has a here-document; move it to a script";
    return reading.mistake({ file: page.file, line }, `this block of checks ${fault}`) ?? [];
  }
  const scene: string[] = [];
  return commands.flatMap(({ pos, end }) => {
    const command = text.slice(pos, end);
    if (!preparation.test(command))
      return [...scene, scene.length > 0 && command.includes("||") ? `(${command})` : command].join(" && ");
    scene.push(command);
    return [];
  });
}

/** Checks run without asking, so text counts as a command only where it can mean nothing else. */
function commandsIn(reading: Reading, entry: Entry): string[] {
  const { text, isBullet, children } = entry;
  const spans = descendants(fromMarkdown(text)).filter((node) => node.type === "inlineCode");
  if (spans.length === 0) {
    if (!isBullet || text === "" || children.length > 0 || /[:：]\**$/.test(text)) return [];
    if (!prose.test(text)) return [text.replace(/(?<!\\)\n/g, " ")];
    return (
      reading.mistake(entry, `${quote(text)} reads as prose; put a command in backticks, and prose in the criteria`) ??
      []
    );
  }
  const ends = [0, ...spans.map(({ position }) => position?.end.offset)];
  const [before = "", ...others] = ends.map((end, at) => folded(text.slice(end, spans[at]?.position?.start.offset)));
  const after = others.pop() ?? "";
  const stands = /^(|run|运行|执行)$/i.test(before)
    ? isBullet || /^[.。]?$/.test(after)
    : before.endsWith(":") && /^[.。]?$/.test(after);
  if (stands && others.every((between) => /^[,、;]? ?(and|then|和)?$/.test(between)))
    return spans.map(({ value }) => value.trim()).filter(Boolean);
  const fix = "give each command a bullet that starts with it, in backticks";
  if (isBullet) reading.mistake(entry, `it is not clear what ${quote(text)} would run; ${fix}`);
  else reading.warn(entry, `nothing in this line is run; ${fix}`);
  return [];
}

/** The commands of a `## Checks` section: bullets, inline code and code blocks, in the order written. */
export function readChecks(reading: Reading, page: Page, { head, blocks }: Section): string[] {
  const mistakesBefore = reading.mistakes;
  const inBlocks = blocks
    .flatMap(descendants)
    .filter((node) => node.type === "code")
    .map((code) => ({ line: firstLine(code), commands: commandsInBlock(reading, page, code) }));
  const inText = flattened(entriesOf(page, blocks))
    .filter((entry) => !isScore(entry))
    .map((entry) => ({ line: entry.line, commands: commandsIn(reading, entry) }));
  const checks = [...inBlocks, ...inText].sort((a, b) => a.line - b.line).flatMap(({ commands }) => commands);
  if (checks.length === 0 && blocks.length > 0 && reading.mistakes === mistakesBefore)
    reading.mistake(placeOf(page, head), "this section has no command; give each a bullet, or remove the section");
  return checks;
}
