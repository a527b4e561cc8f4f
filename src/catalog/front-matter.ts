import { parseDocument } from "yaml";

/** Something wrong in a file. A fatal one makes the definition unusable. */
export interface Remark {
  line?: number;
  message: string;
  fatal: boolean;
}

/** One top-level key. Each is parsed apart, so that a fault in one cannot cut short or swallow another. */
export interface Field {
  /** As it is written. */
  label: string;
  /** See `plainKey`. */
  key: string;
  line: number;
  /** What follows the colon, and then each further line. */
  lines: string[];
}

export interface FrontMatter {
  /** Undefined where the file has no front matter. */
  fields?: Field[];
  body: string;
  remarks: Remark[];
}

const maxKilobytes = 32;

/** One spelling for `maxTurns`, `max_turns` and `Max-Turns`. */
export const plainKey = (label: string): string => label.toLowerCase().replace(/[\s_-]/g, "");

const keyLine = /^["']?([\p{L}_$][\p{L}\d_. -]{0,63})["']?[ \t]*[:：](.*)$/su;
const isFiller = (line: string) => line.trim() === "" || line.startsWith("#");
const indentOf = (line: string) => line.length - line.trimStart().length;

/** These end a description in any letter case, where `Context:` or `Example 2:` is part of it. */
const settings =
  /^(name|description|model|colou?r|version|license|triggers?|posture|permission(s|mode)?|sandbox\w*|readonly|maxturns|defaultpair|disablemodelinvocation|\w{0,10}tools?)$/;
const isProse = (label: string) =>
  !settings.test(plainKey(label)) && /^(user|assistant|commentary)$|^[^a-z_$]| /.test(label);

/** The last line of an `<example>` that opens on line `at`, or else `at`. */
function endOfExample(lines: string[], at: number, lastClose: number): number {
  const line = lines[at] ?? "";
  if (at >= lastClose || line.lastIndexOf("<example>") <= line.lastIndexOf("</example>")) return at;
  return lines.findIndex((later, index) => index > at && later.includes("</example>"));
}

function fieldsOf(lines: string[], firstLine: number, remarks: Remark[]): Field[] {
  const margin = indentOf(lines.find((line) => !isFiller(line.trim())) ?? "");
  const lastClose = lines.findLastIndex((line) => line.includes("</example>"));
  const fields: Field[] = [];
  let exampleEnd = -1;
  for (const [at, written] of lines.entries()) {
    const text = written.slice(Math.min(margin, indentOf(written)));
    const [, label = "", rest = ""] = keyLine.exec(text) ?? [];
    const last = fields.at(-1);
    const line = firstLine + at;
    if (label && at > exampleEnd && !(last?.key === "description" && isProse(label.trim())))
      fields.push({ label: label.trim(), key: plainKey(label), line, lines: [rest] });
    else if (last && (last.key === "description" || isFiller(text) || /^[\s\]}-]/.test(text))) last.lines.push(text);
    else if (!isFiller(text.trim()) && remarks.length === 0) {
      const fix = /^\p{C}/u.test(text)
        ? "remove the invisible character that starts it"
        : "indent it if it continues a value";
      remarks.push({ line, message: `this line is not "key: value"; ${fix}`, fatal: true });
    }
    if (fields.at(-1)?.key === "description" && at >= exampleEnd) exampleEnd = endOfExample(lines, at, lastClose);
  }
  for (const field of fields)
    field.lines.length =
      1 +
      Math.max(
        0,
        field.lines.findLastIndex((line) => !isFiller(line)),
      );
  return fields;
}

/** Splits a Markdown file whose lines end in line feeds. It never throws, and gives what fields it can of a broken file. */
export function readFrontMatter(text: string): FrontMatter {
  const lines = text.split("\n");
  const start = lines.findIndex((line) => line.trim() !== "");
  if (!/^-{3,}$/.test(lines[start]?.trim() ?? "")) return { body: text.trim(), remarks: [] };
  const margin = indentOf(lines[start] ?? "");
  const end = lines.findIndex((line, at) => at > start && /^-{3,}$/.test(line.trim()) && indentOf(line) <= margin);
  const head = lines.slice(start + 1, end < 0 ? undefined : end).join("\n");
  const limit = maxKilobytes * 1024;
  const remarks: Remark[] = [];
  const fields = fieldsOf(head.slice(0, limit).split("\n"), start + 2, remarks);
  if (end >= 0 && head.length <= limit)
    return {
      fields,
      body: lines
        .slice(end + 1)
        .join("\n")
        .trim(),
      remarks,
    };
  const fault =
    end < 0 ? 'never ends; close it with a line of "---"' : `is larger than the limit of ${maxKilobytes} KB`;
  return { fields, body: "", remarks: [{ line: start + 1, message: `the front matter ${fault}`, fatal: true }] };
}

const plainValue = /^ *(?:(\w[\w./-]*(?:,? \w[\w./-]*)*)|\[(\w[\w./-]*(?:, ?\w[\w./-]*)*)])$/;

/** A field as YAML reads it, with every scalar a string, or undefined where it is not valid YAML. */
export function yamlOf({ lines }: Field): unknown {
  // Most values are a few plain words, or a list of those, and the parser takes twenty times as long over them.
  const [, words, list] = (lines.length === 1 && plainValue.exec(lines[0] ?? "")) || [];
  if (words ?? list) return words ?? list?.split(/, ?/);
  // YAML indents with spaces alone, but editors and web pages also give tabs and no-break spaces.
  const source = lines.map((line) => line.replace(/^[\t\u00a0]\s*/, (indent) => " ".repeat(indent.length))).join("\n");
  try {
    const document = parseDocument(`value: ${source}`, { schema: "failsafe", logLevel: "error", prettyErrors: false });
    const { value, ...others } = document.toJS();
    const isValid = document.errors.length + document.warnings.length + Object.keys(others).length === 0;
    return isValid ? (value ?? "") : undefined;
  } catch {
    // An alias to nothing, or nesting past the stack.
    return undefined;
  }
}

const rawOf = (field: Field) => field.lines.join("\n").trim();

/** The value of a field that is quoted, or a `|` or `>` block, and valid. Only then is it certain where the text ends. */
export function delimitedText(field: Field): string | undefined {
  const value = /^["'|>]/.test(rawOf(field)) ? yamlOf(field) : undefined;
  return typeof value === "string" ? value.trim() : undefined;
}

/** A field as prose. Unquoted text is taken whole: `: `, ` #` and a leading `[` or `*` mean nothing in it. */
export function proseOf(field: Field): string {
  const delimited = delimitedText(field);
  if (delimited !== undefined) return delimited;
  const text = rawOf(field)
    .replace(/^[|>][+-]?[ \t]*\n/, "")
    .replace(/^(["'])(.*)\1$/s, "$2")
    .split("\n")
    .map((line) => line.trim())
    .join("\n");
  // Indented lines fold as YAML folds them. Lines at the margin are laid out as their author wants them.
  const folds = field.lines.slice(1).every((line) => !/^\S/.test(line));
  return folds ? text.replace(/\n(\n*)/g, (_, blanks) => blanks || " ") : text;
}

/** A field as one word or phrase, less any comment. Null is the empty string. */
export function scalarOf(field: Field): string {
  const value = yamlOf(field);
  return (typeof value === "string" ? value.trim() : rawOf(field)).replace(/^(null|~)$/i, "");
}

/** Whether a switch is on. Every switch here restricts something, so only a clear "no" turns it off. */
export const isOn = (field: Field | undefined): boolean => !!field && !/^(false|no|off|0)$/i.test(scalarOf(field));

/** The field that has one of `keys`. A second one is a fatal remark, since either might be the one that was meant. */
export function fieldOf({ fields = [], remarks }: FrontMatter, ...keys: string[]): Field | undefined {
  const [first, second] = fields.filter(({ key }) => keys.includes(key));
  if (first && second) {
    const message = `"${second.label}" repeats "${first.label}" of line ${first.line}; keep one`;
    remarks.push({ line: second.line, message, fatal: true });
  }
  return first;
}
