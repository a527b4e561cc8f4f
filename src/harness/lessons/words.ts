import { stemmer } from "stemmer";

/** Text as the words that carry its meaning, whatever their form. */

const functionWords = new Set(
  `a about all also am an and any are as at be because been being but by can could did do does doing each for given
  had has have here how i if in is it its just may me might must my of on or our please s shall should so some still
  such that the their them then there these they this those us was we were what when whenever where whether which
  while who will with would you your`.split(/\s+/),
);

/** The characters that do the same work in Chinese. */
const functionCharacters = /[的了是在和与及或把被将对为时会有请这那个也都就并且中里地得着]/g;

export const han = /\p{sc=Han}/u;

const pieces = /\p{sc=Han}+|\p{Lu}?[\p{Ll}\p{M}]+|\p{Lu}+(?!\p{Ll})|\p{N}+|(?:(?!\p{sc=Han})[\p{L}\p{M}])+/gu;
const asciiPieces = /[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+/g;

/** Stemming takes most of a search's time, and the same words keep coming back. */
export function wordReader(): (text: string) => string[] {
  const known = new Map<string, string[]>();
  const read = (piece: string) => {
    if (han.test(piece)) return piece.split(functionCharacters).filter(Boolean);
    const word = piece.toLowerCase();
    return functionWords.has(word) ? [] : [stemmer(word)];
  };
  /** Identifiers and paths come apart at case and punctuation. A run of Chinese stays in one piece. */
  return (text) => {
    const words: string[] = [];
    for (const piece of (/[^ -~…]/.test(text) ? text.normalize("NFKC").match(pieces) : text.match(asciiPieces)) ?? []) {
      const found = known.get(piece) ?? read(piece);
      known.set(piece, found);
      for (const word of found) words.push(word);
    }
    return words;
  };
}

export const stemsOf = (list: string): string[] => list.split(/\s+/).map((word) => stemmer(word));
