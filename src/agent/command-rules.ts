import { oneLine } from "../base/text.ts";
import { gitSubcommand, programOf, type Word } from "./command-words.ts";
import type { ShellCommand } from "./shell-line.ts";

/**
 * An allow rule is read narrowly: it must match the command as spelled, and covers no assignment or written file.
 * A rule for a wrapper covers the wrapped command only if it names its program, as `sudo apt-get *` does.
 */
export function allows(rules: readonly string[], command: ShellCommand): boolean {
  const name = command.words[0]?.text;
  if (name === undefined || command.assigns || command.writes.length > 0) return false;
  if (rules.some((rule) => matches(rule, command.words))) return true;
  const naming = rules.filter((rule) => wordsOf(rule).includes(name));
  return command.wrapper !== undefined && allows(naming, command.wrapper);
}

/** Says which deny rule a command matches. Deny rules are read widely: see `spellings`. */
export function denial(rules: readonly string[], commands: readonly ShellCommand[]): string | undefined {
  return deniedBy(firstRule(rules, commands, matches));
}

/** Whether a rule is about MCP tools, and so says nothing of commands. */
export const isMcpRule = (rule: string): boolean => rule.trim().startsWith("mcp__");

/** A tool is allowed by its exact name or by an `mcp__` pattern, so that a rule meant for commands opens no tool. */
export const allowsTool = (rules: readonly string[], name: string): boolean =>
  rules.some((rule) => (isMcpRule(rule) ? fits(rule.trim(), name) : rule.trim() === name));

/** Says which deny rule a tool's name matches. */
export const toolDenial = (rules: readonly string[], name: string): string | undefined =>
  deniedBy(rules.find((rule) => fits(rule.trim(), name)));

const deniedBy = (rule: string | undefined) => rule && `it matches the deny rule "${oneLine(rule, 80)}"`;

/** Says which deny rule a command could match once its arguments are expanded, as `git $action` could. */
export function doubt(rules: readonly string[], commands: readonly ShellCommand[]): string | undefined {
  const rule = firstRule(rules, commands, couldMatch);
  return rule && `once expanded it may match the deny rule "${oneLine(rule, 80)}"`;
}

function firstRule(rules: readonly string[], commands: readonly ShellCommand[], test: typeof matches) {
  const all = commands.flatMap(({ words }) => spellings(words));
  return rules.find((rule) => all.some((words) => test(rule, words)));
}

/** A command as spelled, without its program's folder, and without git's own options. */
function spellings(words: Word[]): Word[][] {
  if (words.length === 0) return [];
  const program = { ...words[0], text: programOf(words) };
  const args = words.slice(1);
  return [words, [program, ...args], ...(program.text === "git" ? [[program, ...gitSubcommand(args)]] : [])];
}

const wordsOf = (rule: string) => rule.trim().split(/\s+/);
const spell = (words: readonly Word[]) => words.map(({ text }) => text).join(" ");

/** A final ` *` also stands for no further words. */
function matches(rule: string, words: readonly Word[]): boolean {
  const pattern = wordsOf(rule).join(" ");
  return fits(pattern, pattern.endsWith(" *") ? `${spell(words)} ` : spell(words));
}

/** `*` stands for any text. No regular expression, so no input can make it slow. */
function fits(pattern: string, text: string): boolean {
  const [head = "", ...pieces] = pattern.split("*");
  const tail = pieces.pop();
  if (tail === undefined) return text === head;
  if (!text.startsWith(head)) return false;
  let at = head.length;
  for (const piece of pieces) {
    const found = text.indexOf(piece, at);
    if (found < 0) return false;
    at = found + piece.length;
  }
  return text.slice(at).endsWith(tail);
}

function couldMatch(rule: string, words: readonly Word[]): boolean {
  const firstComputed = words.findIndex(({ computed }) => computed);
  if (firstComputed < 0) return false;
  const known = `${spell(words.slice(0, firstComputed))} `;
  const [head = "", ...pieces] = wordsOf(rule).join(" ").split("*");
  return `${head} `.startsWith(known) || (pieces.length > 0 && known.startsWith(head));
}
