import { han, stemsOf, wordReader } from "./words.ts";

/**
 * Whether two findings say the same. A wrong merge loses a lesson and a missed one only repeats it, so the words may
 * change in form and order, or give way to a plain synonym, but no word may give way to another.
 */

const synonyms = new Map(
  [
    "not no never without missing lacks absent nothing none",
    "crash throw thrown threw raise exception",
    "validate verify check",
    "delete remove drop",
    "wrong incorrect incorrectly wrongly",
    "skip ignore",
    "return give yield",
    "argument parameter",
    "folder directory",
    "write written wrote",
    "instead rather",
  ].flatMap((group) => stemsOf(group).map((stem, _, [first]) => [stem, first as string] as const)),
);

const filler = new Set(stemsOf("function method code case currently actually properly correctly passed called"));

/** What stands before and after one of these cannot change places. */
const pivots = new Set(stemsOf("instead than before after to into from"));
const prepositions = new Set(stemsOf("than to into from"));

/** A finding that has one of these says something else than a finding that lacks it. */
const decisive = new Set([...stemsOf("not only non before after except unless too"), ...Array.from("非只前后")]);

const negations =
  /n['’]t\b|\b(?:cannot|fail(?:s|ed)? to)\b|\bun(?=(?:handled|tested|checked|validated|used)\b)|缺少|缺乏|[不没未无]/gi;
const operators = /[<>!=]=+|[<>]|&&|\|\||(?<![\w`])-(?=\d)|""|''|\[\]|\{\}/g;
const fileNames = /\b[\w-]+\.[a-z]{1,4}\b/g;
const tokens = /\p{sc=Han}|[^\p{sc=Han}\p{P}\p{S}\s]+/gu;
const longestPhrase = 6;

function statementOf(text: string) {
  const plain = text.replace(/\b(?:ca|wo)n['’]t\b/gi, "not").replace(negations, " not ");
  const order = wordReader()(plain)
    .flatMap((word) => (han.test(word) ? Array.from(word) : [synonyms.get(word) ?? word]))
    .filter((word) => !filler.has(word));
  const words = new Set([...order.filter((word) => !prepositions.has(word)), ...(text.match(fileNames) ?? [])]);
  const exact = [...words].filter((word) => decisive.has(word) || /\d/.test(word));
  return { order, words, exact: [...exact, ...(text.match(operators) ?? [])].sort().join(" ") };
}

/** The same sentence with two phrases exchanged, as when it is turned around who does what to whom. */
function mirrored(one: string, other: string): boolean {
  const [a = [], b = []] = [one, other].map((text): string[] => text.toLowerCase().match(tokens) ?? []);
  const differing = a.flatMap((word, at) => (word === b[at] ? [] : at));
  if (a.length !== b.length || differing.length === 0) return false;
  const [was = [], is = []] = [a, b].map((words) => words.slice(differing[0], Math.max(...differing) + 1));
  const wanted = is.join(" ");
  for (let left = 1; left <= longestPhrase; left++) {
    for (let right = 1; right <= longestPhrase && left + right < was.length; right++) {
      if ([...was.slice(-right), ...was.slice(left, -right), ...was.slice(0, left)].join(" ") === wanted) return true;
    }
  }
  return false;
}

function swapped(a: readonly string[], b: readonly string[]): boolean {
  const crosses = (from: readonly string[], to: readonly string[], pivot: string) => {
    const next = from.slice(from.indexOf(pivot) + 1).find((word) => !pivots.has(word)) ?? "";
    return to.includes(next) && to.lastIndexOf(next) < to.indexOf(pivot);
  };
  return [...pivots].some((pivot) => crosses(a, b, pivot) && crosses(b, a, pivot));
}

/** The share of the longer finding's words that the shorter one must have. */
const leastShare = 0.8;

export function saysTheSame(one: string, other: string): boolean {
  if (one === other) return true;
  const [a, b] = [statementOf(one), statementOf(other)];
  const [fewer, more] = a.words.size <= b.words.size ? [a.words, b.words] : [b.words, a.words];
  return (
    fewer.size > 0 &&
    fewer.size >= leastShare * more.size &&
    [...fewer].every((word) => more.has(word)) &&
    a.exact === b.exact &&
    !swapped(a.order, b.order) &&
    !mirrored(one, other)
  );
}
