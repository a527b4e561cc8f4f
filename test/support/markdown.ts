import * as fc from "fast-check";
import { micromark } from "micromark";
import { gfm, gfmHtml } from "micromark-extension-gfm";
import { expect } from "vitest";

/** Text that tries every way of becoming more than text, and what a GFM parser makes of it. */

const pieces = [
  ...["![x](http://a.invalid/x.png)", "[x](http://a.invalid)", "[x]: http://a.invalid", "[^1]", "[ ] ", "[", "]("],
  ...["<img src=x>", "</details>", "<!--", "-->", "<http://a.invalid>", "<", ">", "&lt;", "&#64;x", "&"],
  ...["http://a.invalid", "www.a.invalid", "me@a.invalid", "@team", "#12", "GH-12", "a/b#3", "deadbeef1", ":tada:"],
  ...["`", "``", "```", "````", "~~~", "~~", "*", "**", "_", "\\", "|", "\\|", "$x$", "'s", "(", ")", "!", ".", '"'],
  ...["\n", "\n\n", "\r", "\r\n", " ", " ", "    ", "\t", "\u2028", "\u001b[31m", "\0", "\u202e", "\ufeff"],
  ...["# ", "- ", "+ ", "1. ", "2) ", "---", "===", "=======", "word", "中文", "，", "Found in 9 runs", "Evidence: "],
];

export const hostileText = fc
  .array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 14 })
  .map((all) => all.join(""));

export const toHtml = (markdown) =>
  micromark(markdown, { allowDangerousHtml: true, extensions: [gfm()], htmlExtensions: [gfmHtml()] });

/** The tags of a page in order, without those inside a line of text. A list's items count the same, tight or loose. */
export const skeletonOf = (html) => (html.match(/<[^>]*>/g) ?? []).filter((tag) => !/^<\/?(code|p)\b/.test(tag));

/** GitHub links these wherever they stand outside code, whatever was escaped. */
export function expectNothingLinked(html) {
  const outsideCode = html.replace(/<code[^>]*>[^<]*<\/code>/g, " ").replace(/<[^>]*>/g, " ");
  expect(outsideCode).not.toMatch(/@\w|#\d|GH-\d|:\/\/|www\.|\bdeadbeef1\b|:tada:|\$x\$/);
}
