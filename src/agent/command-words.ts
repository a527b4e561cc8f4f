import { basename } from "node:path";

/** One word of a command, with its quotes and backslashes resolved. */
export interface Word {
  text: string;
  /** It holds an expansion, so `text` is only how it was spelled. */
  computed?: boolean;
  /** It holds an unquoted wildcard. */
  wild?: boolean;
}

/** The name of the program, without its folder. */
export const programOf = (words: readonly Word[]): string => basename(words[0]?.text ?? "");

const isOption = ({ text }: Word) => text.startsWith("-") && text !== "-";

function splitAtDashes(args: readonly Word[]): [readonly Word[], readonly Word[]] {
  const end = args.findIndex(({ text }) => text === "--");
  return end < 0 ? [args, []] : [args.slice(0, end), args.slice(end + 1)];
}

export function operandsOf(args: readonly Word[]): Word[] {
  const [mixed, plain] = splitAtDashes(args);
  return [...mixed.filter((word) => !isOption(word)), ...plain];
}

/** Whether any of the short options is given, also in a group, or any of the long ones, also abbreviated. */
export function hasOption(args: readonly Word[], letters: string, ...names: string[]): boolean {
  return splitAtDashes(args)[0]
    .filter(isOption)
    .some(({ text }) =>
      text.startsWith("--")
        ? names.some((name) => name.startsWith(text.replace(/=.*/s, "")))
        : [...letters].some((letter) => text.includes(letter)),
    );
}

/** What follows the leading options. `valued` matches the options that take the next word as their value. */
export function afterOptions(args: readonly Word[], valued?: RegExp): Word[] {
  let at = 0;
  for (let word = args[0]; word && /^[-+]/.test(word.text); word = args[at]) {
    at += valued?.test(word.text) ? 2 : 1;
    if (word.text === "--") break;
  }
  return args.slice(at);
}

/** The words from git's subcommand on, past options such as `-C folder`. */
export const gitSubcommand = (args: readonly Word[]): Word[] =>
  afterOptions(args, /^(-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source))$/);
