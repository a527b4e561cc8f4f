import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type * as Bash from "unbash";
import { oneLine } from "../base/text.ts";
import { operandsOf, programOf, type Word } from "./command-words.ts";
import { wrappedBy } from "./wrapped-commands.ts";

/** One command of a line. A bare assignment, or the redirects of a group, is a command without words. */
export interface ShellCommand {
  words: Word[];
  /** It has leading variable assignments. */
  assigns: boolean;
  /** The files that its redirects read and write. */
  reads: Word[];
  writes: Word[];
  /** Where earlier `cd`s have plainly led, relative to the workspace or absolute. */
  folder: string;
  /** The command that runs this one, such as `xargs` or `bash -c`. */
  wrapper?: ShellCommand | undefined;
}

export interface ShellLine {
  commands: ShellCommand[];
  /** Why the line may run more than `commands`. */
  unclear?: string;
}

/** Wrappers within wrappers. Real lines have two or three. */
const maxDepth = 12;
/** Any word may be a path, and resolving one takes many system calls. Here-documents do not count. */
const maxWords = 2000;
const maxFolderLength = 1024;
/** Writing to these changes no file. */
const streams = /^\/dev\/(null|stdout|stderr|tty|fd\/\d+)$/;
const home = /^(~|\$HOME|\$\{HOME\})(?=\/|$)/;

/** Finds every command that a line of bash would run, as far as its text shows. Nothing is executed. */
export async function parseLine(text: string): Promise<ShellLine> {
  const { parse, forEachChild } = await import("unbash");
  const line: ShellLine = { commands: [] };
  let folder = ".";
  let wordCount = 0;

  function visit(node: Bash.SyntaxNode, wrapper: ShellCommand | undefined, depth: number): void {
    const outerFolder = folder;
    if (node.type === "Script" && node.errors?.length) {
      line.unclear ??= `it cannot be parsed (${oneLine(node.errors[0]?.message ?? "", 80)})`;
    }
    if (node.type === "Command" || node.type === "Redirected") {
      const words = node.type === "Command" && node.name ? [node.name, ...node.args].map(wordOf) : [];
      const assigns = node.type === "Command" && node.prefix.some(({ type }) => type === "Assignment");
      const { input, ...files } = redirectsOf(node.redirects);
      const hasEffect = node.type === "Command" || files.reads.length + files.writes.length > 0;
      if (hasEffect) add({ words, assigns, ...files, folder, wrapper }, input, depth);
    }
    forEachChild(node, (child) => visit(child, wrapper, depth));
    if (node.type === "Subshell" || node.type === "CommandExpansion") folder = outerFolder;
  }

  function add(command: ShellCommand, input: Word | undefined, depth: number): void {
    const { words } = command;
    wordCount += words.length + command.reads.length + command.writes.length;
    if (wordCount > maxWords) {
      line.unclear ??= `it has more than ${maxWords} words, too many to judge`;
      return;
    }
    line.commands.push(command);
    if (words[0]?.computed || words[0]?.wild) line.unclear ??= "the name of a command is only known when it runs";
    if (/^(cd|pushd)$/.test(programOf(words))) {
      const next = pathOf(operandsOf(words.slice(1))[0] ?? { text: "~" }, folder);
      if (next.length <= maxFolderLength) folder = join(next);
    }
    for (const inner of wrappedBy(words, input)) {
      if (depth === maxDepth) line.unclear ??= "its commands are nested too deeply to follow";
      else if ("hidden" in inner) line.unclear ??= inner.hidden;
      else if ("source" in inner) {
        if (inner.source.computed) line.unclear ??= "it runs a script that is only known when it runs";
        visit(parse(inner.source.text), command, depth + 1);
        if (programOf(words) !== "eval") folder = command.folder;
      } else if (inner.words.length > 0) {
        add({ ...command, ...inner, wrapper: command }, input, depth + 1);
      }
    }
  }

  try {
    visit(parse(text), undefined, 0);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    line.unclear ??= "its commands are nested too deeply to follow";
  }
  return line;
}

/** The path that a word names from `folder`. `..` is left in, because only the real path can resolve it. */
export function pathOf({ text }: Word, folder: string): string {
  const path = text.replace(home, () => homedir());
  return isAbsolute(path) ? path : `${folder}/${path}`;
}

function wordOf(node: Bash.Word | Bash.Assignment): Word {
  if (node.type === "Assignment") return { text: node.text, computed: true };
  const wild = node.parts?.some(({ type }) => type === "Glob" || type === "ExtendedGlob");
  return { text: node.value, computed: node.parts?.some(expands), wild };
}

function expands(part: Bash.WordPart): boolean {
  if (part.type === "DoubleQuoted" || part.type === "LocaleString") return part.parts.some(expands);
  return part.type.endsWith("Expansion") || part.type === "ProcessSubstitution";
}

function redirectsOf(redirects: readonly Bash.Redirection[]) {
  const reads: Word[] = [];
  const writes: Word[] = [];
  let input: Word | undefined;
  for (const redirect of redirects) {
    if (redirect.type === "HereDoc") input = { text: redirect.body.text, computed: redirect.body.parts?.some(expands) };
    else if (redirect.target) {
      const target = wordOf(redirect.target);
      const copiesDescriptor = redirect.operator.endsWith("&") && /^\d*-?$/.test(target.text);
      if (redirect.type === "HereString") input = target;
      else if (!copiesDescriptor && !isStream(target)) (redirect.operator.includes(">") ? writes : reads).push(target);
    }
  }
  return { reads, writes, input };
}

export const isStream = ({ text }: Word): boolean => streams.test(text);
