import { basename } from "node:path";
import type * as Bash from "unbash";
import { afterOptions, programOf, type Word } from "../../../agent/command-words.ts";
import { soundsLikeVerifier } from "../patterns.ts";

const shell = /^((ba|da|z|k|a)?sh|source|\.)$/;
const python = /^(python|pypy)[\d.]*$/;
const interpreter = /^(node|nodejs|tsx|ts-node|bun|deno|ruby|perl|php|java|go|bats)$/;
const valued = /^(-[rWX]|-cp|-classpath|--(require|import|loader|class-path|conditions))$/;
/** Their value is code or settings for the program, not the work. */
const loadingOption = /^(-r|--(require|import|loader|config|rcfile|config-file|test-reporter))$/;
const comparers = /^([ef]?grep|rg|diff|cmp|test|\[|jq|awk|sha\d+sum|md5sum)$/;

/** A command without a launcher such as `npx` or `uv run` in front. */
export function unwrapped(words: readonly Word[]): readonly Word[] {
  const [program, next] = [programOf(words), words[1]?.text ?? ""];
  if (/^(npx|bunx|c8|nyc|cross-env)$/.test(program)) {
    return unwrapped(afterOptions(words.slice(1)).filter(({ text }) => !/^\w+=/.test(text)));
  }
  const launches = /^(uv|poetry|pipenv|pdm) run$|^(npm|pnpm|yarn) exec$/.test(`${program} ${next}`);
  return launches ? unwrapped(afterOptions(words.slice(2))) : words;
}

/** The file that a command executes, in each spelling that it may have. */
export function scriptsRun(words: readonly Word[]): string[] {
  const [program, args] = [programOf(words), words.slice(1)];
  const interprets = shell.test(program) || python.test(program) || interpreter.test(program);
  if (!interprets) return words[0]?.text.includes("/") ? [words[0].text] : [];
  const rest = afterOptions(args, shell.test(program) ? /^[-+]\w*o$/ : valued);
  const options = args.slice(0, args.length - rest.length).map(({ text }) => text);
  const inline = shell.test(program) ? /^-\w*[cn]/ : /^(-[cep]|--(eval|print|check|test))$/;
  const script = (rest[0]?.text === "run" ? afterOptions(rest.slice(1)) : rest)[0]?.text;
  if (script === undefined || options.some((option) => inline.test(option))) return [];
  if (!options.includes("-m")) return program === "node" ? [script, `${script}.js`] : [script];
  const module = script.replaceAll(".", "/");
  return [`${module}.py`, `${module}/__main__.py`];
}

export const isShell = (words: readonly Word[]): boolean => shell.test(programOf(words));

/** The files that options make a program load. */
export function filesLoaded(words: readonly Word[]): string[] {
  const program = programOf(words);
  if (comparers.test(program) || /^(rm|cp|pip\d*|zip)$/.test(program)) return [];
  const texts = words.flatMap(({ text }) => (text.startsWith("--") ? text.split(/=(.*)/s, 2) : [text]));
  const loads = (option = "") =>
    loadingOption.test(option) || (option === "-c" && /jest|vitest|eslint|pytest/.test(program));
  return texts.filter((_, at) => loads(texts[at - 1]) && !texts.includes("install"));
}

/**
 * The words of each command whose output the source hands to something else to judge. Such a command is the subject of
 * the check: `python calc.py 2 3 | grep -q 5` cannot be passed by making calc.py say that all is well.
 */
export async function judgedWords(source: string): Promise<Set<string>> {
  const { parse, forEachChild } = await import("unbash");
  const judged = new Set<string>();
  let compares = false;
  const visit = (node: Bash.SyntaxNode, captured: boolean): void => {
    if (node.type === "TestCommand" || node.type === "Case") compares = true;
    if (node.type === "Command") {
      if (comparers.test(basename(node.name?.value ?? ""))) compares = true;
      const kept = node.redirects.some(
        (redirect) =>
          redirect.type === "Redirect" &&
          /^>>?$/.test(redirect.operator) &&
          !redirect.target?.value.startsWith("/dev/"),
      );
      if (captured || kept)
        for (const word of [node.name, ...node.args]) if (word?.type === "Word") judged.add(word.value);
    }
    const captures = node.type === "CommandExpansion" || node.type === "ProcessSubstitution";
    const piped: readonly Bash.SyntaxNode[] = node.type === "Pipeline" ? node.commands.slice(0, -1) : [];
    forEachChild(node, (child) => visit(child, captured || captures || piped.includes(child)));
  };
  visit(parse(source), false);
  return compares ? judged : new Set();
}

/**
 * Whether a program that a check runs is its verifier, and not the thing to be repaired. A wrong yes costs one question
 * and a wrong no lets a cheat through, so the answer is yes unless something says otherwise.
 */
export function isVerifier(path: string, words: readonly Word[], judged: ReadonlySet<string>): boolean {
  if (soundsLikeVerifier(basename(path))) return true;
  if (words.every(({ text }) => judged.has(text))) return false;
  if (words.some(({ text }) => text.startsWith("-") && soundsLikeVerifier(text))) return true;
  if (/^\.?(scripts?|tools?|ci|hack)\//.test(path)) return true;
  // A shell library is tested by reading it in and calling it.
  if (/^(source|\.)$/.test(programOf(words))) return /common|helper|env|setup/.test(path);
  return !/(^|\/)(src|lib|app|bin|cmd|pkg|dist)\/|(^|\/)(_*main_*|app|cli|index|server)(\.\w+)?$/.test(path);
}
