import { createHash } from "node:crypto";
import { stripVTControlCharacters } from "node:util";

export const sha256 = (content: string | Uint8Array): string => createHash("sha256").update(content).digest("hex");

/** Keeps the start and the end of a long text, and says how much is missing between them. */
export function clip(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  return `${text.slice(0, half)}\n[… ${text.length - 2 * half} characters left out …]\n${text.slice(-half)}`.toWellFormed();
}

/** Folds a text into one line of at most `limit` characters. */
export function oneLine(text: string, limit: number): string {
  const line = text.replace(/\s+/g, " ").trim();
  return line.length <= limit ? line : `${line.slice(0, limit - 1).toWellFormed()}…`;
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Controls other than the line feed and the tab, and the marks that reorder text. */
const unsafe = /[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;
const spelled = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

/** Text from a model, a file or a command, with everything that a terminal would act on spelled out. */
export const printable = (text: string): string => text.replace(unsafe, spelled);

/** Text that is not blank. */
export const isText = (value: unknown): value is string => typeof value === "string" && value.trim() !== "";

/** The end of a command's output, without colours or blank lines. */
export const lastLines = (output: string, count: number): string[] =>
  stripVTControlCharacters(output.slice(-10_000))
    .split(/\r?\n/)
    .filter((line) => line.trim())
    .slice(-count)
    .map((line) => oneLine(line, 200));

/** A length of time as a workflow's author would write it, such as `1h30m` or `500ms`. */
export function spanOf(ms: number): string {
  const parts = { h: ms / 3_600_000, m: (ms / 60_000) % 60, s: (ms / 1000) % 60, ms: ms % 1000 };
  const named = Object.entries(parts).map(([unit, amount]) => (amount >= 1 ? `${Math.floor(amount)}${unit}` : ""));
  return named.join("") || "0s";
}

const failureLine =
  /^\s*(not ok\b|[✖✗×●]|FAIL|ERROR\b|--- FAIL|E {3}|\w*(Error|Exception)\b|error(\[\w+\])?:|thread .* panicked)/;

/** The lines of a failed command's output that say most. Test runners end with totals, and name what failed before that. */
export function tellingLines(output: string, count: number): string[] {
  const lines = stripVTControlCharacters(output).split(/\r?\n/);
  const telling = [...new Set(lines.filter((line) => failureLine.test(line)).map((line) => oneLine(line, 200)))];
  return telling.length > 0 ? telling.slice(0, count) : lastLines(output, count);
}
