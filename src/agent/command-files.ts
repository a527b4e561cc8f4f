import { hasOption, operandsOf, programOf, type Word } from "./command-words.ts";
import { isStream, type ShellCommand } from "./shell-line.ts";

const changesOperands = new Set(["tee", "touch", "mkdir", "rm", "rmdir", "unlink", "shred", "truncate", "mv"]);
const changesLaterOperands = new Set(["chmod", "chown", "chgrp"]);
const copiers = new Set(["cp", "ln", "install", "rsync"]);
const printers = new Set(["echo", "printf"]);
/** Their first operand is a pattern or a script, unless an option supplies it. */
const filters = new Set(["grep", "egrep", "fgrep", "rg", "sed", "awk", "jq"]);
/** Their value is a pattern or a message, and no file is opened by that name. */
const textOption = /^(-(i?name|i?path|a?m|g)|--(exclude|exclude-dir|ignore|glob|message))$/;

/** The files that a command plainly changes: its redirects, and the operands of the common file programs. */
export function filesWritten({ words, writes }: ShellCommand): Word[] {
  return [...writes, ...operandsWritten(programOf(words), words.slice(1)).filter((word) => !isStream(word))];
}

function operandsWritten(program: string, args: Word[]): Word[] {
  const operands = operandsOf(args);
  if (changesOperands.has(program)) return operands;
  if (changesLaterOperands.has(program)) return operands.slice(1);
  if (program === "dd") return args.filter(({ text }) => text.startsWith("of=")).map(fileIn);
  if (program === "sed" && hasOption(args, "i", "--in-place")) return operands.slice(1).filter(isNoScript(args));
  if (!copiers.has(program)) return [];
  const named = args.filter(({ text }, at) => text.startsWith("--target-directory=") || args[at - 1]?.text === "-t");
  return named.length > 0 && program !== "rsync" ? named.map(fileIn) : operands.slice(-1);
}

const isNoScript = (args: Word[]) => {
  const scripts = new Set(args.filter((_, at) => args[at - 1]?.text === "-e"));
  return (word: Word) => !scripts.has(word);
};

/** Every word of a command that may name a file that it opens. */
export function filesNamed({ words, reads, writes }: ShellCommand): Word[] {
  const program = programOf(words);
  const args = printers.has(program) ? [] : words.slice(1);
  const pattern =
    filters.has(program) && !hasOption(args, "ef", "--regexp", "--file") ? operandsOf(args)[0] : undefined;
  const isText = (word: Word, at: number) =>
    word === pattern || textOption.test(word.text.split("=", 1)[0] ?? "") || textOption.test(args[at - 1]?.text ?? "");
  return [...reads, ...writes, ...args.filter((word, at) => !isText(word, at)).map(fileIn)];
}

/** The file in `--file=path`, `of=path` or `@path`; any other word as it is. */
const fileIn = (word: Word): Word => ({ ...word, text: word.text.replace(/^([\w-]+=)?@?/, "") });
