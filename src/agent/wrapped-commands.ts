import { afterOptions, gitSubcommand, hasOption, programOf, type Word } from "./command-words.ts";

/** What a command runs in its turn: another command, shell source, or a script that the line does not show. */
export type Wrapped = { words: Word[]; assigns?: boolean } | { source: Word } | { hidden: string };

/** Programs that run their operands, each with the options that take a value. */
const wrappers = new Map<string, RegExp | undefined>([
  ["builtin", undefined],
  ["busybox", undefined],
  ["command", undefined],
  ["doas", /^-\w*[uC]$/],
  ["env", /^(-[iv0]*[uCa]|--(unset|chdir|argv0))$/],
  ["exec", /^-\w*a$/],
  ["flock", /^(-[a-z]*[wE]|--(timeout|wait|conflict-exit-code))$/],
  ["ionice", /^(-[cn]|--class(data)?)$/],
  ["nice", /^(-n|--adjustment)$/],
  ["nohup", undefined],
  ["setsid", undefined],
  ["stdbuf", /^(-[ioe]|--(input|output|error))$/],
  ["sudo", /^(-[AbEHknPS]*[ugChpDRTU]|--(user|group|host|prompt|chdir))$/],
  ["time", /^(-[apv]*[fo]|--(format|output))$/],
  ["timeout", /^(-v?[ks]|--(kill-after|signal))$/],
  ["watch", /^(-n|--interval)$/],
  ["xargs", /^(-[0oprtx]*[adEILnPs]|--(arg-file|delimiter|max-args|max-procs|max-chars))$/],
]);

const shells = new Set(["bash", "sh", "dash", "zsh", "ksh", "ash"]);
const standardInput = /^(-|<\(.*|\/dev\/(stdin|fd\/\d+))$/s;
/** Stands for the arguments that `xargs` adds. */
const piped: Word = { text: "$…", computed: true };

/** `input` is the command's here-document or here-string. */
export function wrappedBy(words: readonly Word[], input: Word | undefined): Wrapped[] {
  const program = programOf(words);
  const args = words.slice(1);
  if (shells.has(program) || program === "source" || program === ".") return scriptOf(program, args, input);
  if (program === "eval") return [joined(afterOptions(args))];
  if (program === "trap")
    return afterOptions(args)
      .slice(0, -1)
      .slice(0, 1)
      .map((source) => ({ source }));
  if (program === "alias")
    return args.map((word) => ({ source: { ...word, text: word.text.replace(/^[^=]*=?/, "") } }));
  if (program === "find") return findActions(args);
  if (program === "git") return gitAliases(args);
  if (!wrappers.has(program)) return [];

  const rest = afterOptions(args, wrappers.get(program));
  const options = args.slice(0, args.length - rest.length);
  switch (program) {
    case "command":
      return hasOption(options, "vV") ? [] : [{ words: rest }];
    case "timeout":
      return [{ words: rest.slice(1) }];
    case "flock":
      return [/^(-c|--command)$/.test(rest[1]?.text ?? "") ? joined(rest.slice(2)) : { words: rest.slice(1) }];
    case "watch":
      return [joined(rest)];
    case "xargs":
      return rest.length > 0 ? [{ words: filledIn(rest, options) }] : [];
    default: {
      const splits = program === "env" && options.some(({ text }) => /^(-[iv0]*S|--s)/.test(text));
      if (splits) return [{ hidden: "env -S builds its command by rules of its own" }];
      const name = rest.findIndex(({ text }) => !/^\w+=/.test(text));
      return name < 0 ? [] : [{ words: rest.slice(name), assigns: name > 0 }];
    }
  }
}

const joined = (words: readonly Word[]): Wrapped => ({
  source: { text: words.map(({ text }) => text).join(" "), computed: words.some(({ computed }) => computed) },
});

/** A script in a file is a program like any other, and is left to the sandbox. */
function scriptOf(program: string, args: Word[], input: Word | undefined): Wrapped[] {
  const rest = afterOptions(args, /^([-+][a-zA-Z]*[oO]|--(rcfile|init-file))$/);
  const options = args.slice(0, args.length - rest.length);
  const [first] = rest;
  if (hasOption(options, "c")) return first ? [{ source: first }] : [];
  if (hasOption(options, "n", "--version", "--help")) return [];
  if (first && !standardInput.test(first.text) && !hasOption(options, "s")) return [];
  return [input ? { source: input } : { hidden: `${program} runs a script that the line does not show` }];
}

/** `xargs` puts what it reads at the end, or with `-I` in the place of a marker. */
function filledIn(words: Word[], options: Word[]): Word[] {
  const [, marker] = /(?:^| )-[0oprtx]*I ?(\S+)/.exec(options.map(({ text }) => text).join(" ")) ?? [];
  return marker ? marked(words, marker) : [...marked(words, "{}"), piped];
}

const marked = (words: Word[], marker: string): Word[] =>
  words.map((word) => (word.text.includes(marker) ? { ...word, computed: true } : word));

function findActions(args: Word[]): Wrapped[] {
  const actions: Word[][] = [];
  let action: Word[] | undefined;
  for (const word of args) {
    if (!action) {
      action = /^-(exec|ok)(dir)?$/.test(word.text) ? [] : undefined;
      if (action) actions.push(action);
    } else if (word.text === ";" || (word.text === "+" && action.at(-1)?.text === "{}")) action = undefined;
    else action.push(word);
  }
  return actions.map((words) => ({ words: marked(words, "{}") }));
}

function gitAliases(args: Word[]): Wrapped[] {
  const subcommand = gitSubcommand(args);
  const defined = args.slice(0, args.length - subcommand.length).some(({ text }) => /(^|=)alias\./i.test(text));
  return defined || subcommand[0]?.computed ? [{ hidden: "its git subcommand is only known when it runs" }] : [];
}
