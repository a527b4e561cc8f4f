import { diffChars } from "diff";
import { delimitedText, type Field, type FrontMatter, plainKey, type Remark } from "./front-matter.ts";

/** The settings that hold an agent back, each with its keys as `plainKey` spells them. */
export const limitKeys = {
  tools: ["tools", "allowedtools"],
  disallowedTools: ["disallowedtools", "deniedtools", "excludetools"],
  posture: ["posture"],
  permissionMode: ["permissionmode"],
  readonly: ["readonly"],
  maxTurns: ["maxturns", "maxmodelcalls"],
};

const limits = Object.entries(limitKeys);
const limitWith = (key: string) => limits.find(([, keys]) => keys.includes(key))?.[0];
/** Two edits cover a wrong letter, or two letters swapped. The first two tests only spare most keys the search. */
const isNear = (key: string, known: string) =>
  Math.abs([...key].length - known.length) <= 2 &&
  [...key].filter((letter) => !known.includes(letter)).length <= 2 &&
  diffChars(key, known, { maxEditLength: 2 });
const limitNear = (key: string) => limits.find(([, keys]) => keys.some((known) => isNear(key, known)))?.[0];

/** The setting that a line starts with, however it is indented or punctuated. At the margin it may be misspelt too. */
function limitOn(line: string): string | undefined {
  const [, keyed, bare] = /^\P{L}*(?:([\w -]{1,30})["'*]*[:=：]|([a-z][\w-]*) +[A-Z[])/u.exec(line) ?? [];
  return keyed && line.startsWith(keyed) ? limitNear(plainKey(keyed)) : limitWith(plainKey(keyed ?? bare ?? ""));
}

/** The lines of a value that could hold a key: all but the first, which does only in a `{ … }` map. */
function linesWithin(field: Field): string[][] {
  const isMap = field.lines.join("").trim().startsWith("{");
  if (delimitedText(field) !== undefined) return [];
  return field.lines.map((text, at) => (isMap ? text.split(/(?=[{,])/) : at === 0 ? [] : [text]));
}

function unreadKey({ label, key, line }: Field, hasToolList: boolean): Remark[] {
  if (limitWith(key)) return [];
  const meant = limitNear(key);
  if (meant) return [{ line, message: `there is no setting "${label}"; did you mean "${meant}"?`, fatal: true }];
  if (!/tool|permission|allow|deny|sandbox/.test(key)) return [];
  const message = `Vera does not apply "${label}"; say what the agent may do with "tools" and "posture"`;
  return [{ line, message, fatal: !hasToolList }];
}

/**
 * An agent with no limits gets every tool, so a limit that goes unread is the dangerous mistake. This finds those
 * that are misspelt, in an unknown dialect, inside another key's value, or just below the front matter.
 */
export function missedLimits({ fields = [], body }: FrontMatter): Remark[] {
  const set = new Set(fields.map(({ key }) => limitWith(key)));
  const stray = (text: string, where: string, line?: number): Remark[] => {
    const limit = limitOn(text);
    if (!limit || set.has(limit)) return [];
    const message = `"${limit}" would be read as part of ${where}; write "${limit}: …" on a line of its own in the front matter, unindented`;
    return [{ line, message, fatal: true }];
  };
  const opening = body.split("\n\n", 1).flatMap((paragraph) => paragraph.split("\n", 20));
  return [
    ...fields.flatMap((field) => [
      ...unreadKey(field, set.has("tools")),
      ...linesWithin(field).flatMap((parts, at) =>
        parts.flatMap((text) => stray(text, `"${field.label}"`, field.line + at)),
      ),
    ]),
    ...opening.filter((text) => /^[a-z]/.test(text)).flatMap((text) => stray(text, "the instructions")),
  ];
}
