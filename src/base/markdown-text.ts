import { oneLine, printable } from "./text.ts";

/**
 * Untrusted text as Markdown that shows it and does nothing else. Whatever could act goes into a code span, since a
 * backslash does not keep GitHub from linking an address, a mention or an issue.
 */

const longestTicks = (text: string) => (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);

/** Parsers limit the length of a delimiter, so a very long run of backticks is cut short. */
const shown = (text: string) => printable(text.toWellFormed()).replace(/`{33,}/g, `${"`".repeat(31)}…`);

const line = (text: string, limit: number) => oneLine(shown(oneLine(text, limit)), limit);

function span(text: string): string {
  const ticks = "`".repeat(longestTicks(text) + 1);
  return text && (/^`|`$|^ .*[^ ].* $/.test(text) ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`);
}

/** One line of code. */
export const code = (text: string, limit: number): string => span(line(text, limit));

/** The same in a table. Parsers disagree on a pipe after a backslash, so that one stands between two spans. */
export const codeCell = (text: string, limit: number): string =>
  line(text, limit)
    .split(/(?<=\\)\|/)
    .map((part) => span(part).replaceAll("|", "\\|"))
    .join("\\|");

export function codeBlock(text: string, language: "text" | "diff" = "text"): string {
  const body = shown(text.replaceAll("\r\n", "\n")).trimEnd();
  const fence = "`".repeat(Math.max(3, longestTicks(body) + 1));
  return `${fence}${language}\n${body}\n${fence}`;
}

/** Chinese has no spaces, so its characters end a word too. A code span may hold either. */
const words = /(?:`[^`]+`|[^\s\p{sc=Han}\u3000-\u303f\uff00-\uffef])+/gu;
/** Markup, entities, mathematics, mentions, issues, addresses, emoji and commit hashes. */
const active = /[\\`*_~[\]|$@]|<.|&.|#.|:\/|www\.|gh-\d|:[\w+-]+:|\b(?=[a-f]*\d)[\da-f]{7,40}\b/i;
const opensBlock = /^(?:[-+=#><:]|\d+[.)]$)/;

function defuse(word: string, at: number): string {
  if (at === 0 && opensBlock.test(word)) return span(word);
  if (word === "<" || !active.test(word)) return word;
  const [, opening, core = "", closing] = /^([("']*)(.+?)((?<=`)'s|[)"']*[.,;:!?]*)$/.exec(word) ?? [];
  if (/^`[^`]+`$/.test(core)) return `${opening}${core}${closing}`;
  const [, whole = "", stop] = /^(.+?)((?:(?<!\(.*)\))?[.,;]?)$/.exec(word) ?? [];
  return `${span(whole)}${stop}`;
}

/** One line of prose, which keeps its own code spans. It may begin a paragraph or a list item. */
export const prose = (text: string, limit: number): string => line(text, limit).replace(words, defuse);
