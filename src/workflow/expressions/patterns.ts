import { RE2JS } from "re2js";

/** A macro tries one pattern on every item of a list, so the latest is kept. */
let latest: RE2JS | undefined;

/** CEL's patterns are RE2's, which take time in proportion to the text, whoever wrote it. Throws for a bad one. */
export function patternOf(source: string): RE2JS {
  if (latest?.pattern() !== source) latest = RE2JS.compile(source);
  return latest;
}

export const matches = (text: string, pattern: string): boolean => patternOf(pattern).test(text);
