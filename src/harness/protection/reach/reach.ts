import { basename, dirname, isAbsolute, join } from "node:path";
import { filesNamed } from "../../../agent/command-files.ts";
import { hasOption, operandsOf, programOf, type Word } from "../../../agent/command-words.ts";
import { parseLine, type ShellCommand } from "../../../agent/shell-line.ts";
import { soundsLikeVerifier } from "../patterns.ts";
import type { TreeFiles } from "../tree-files.ts";
import { readMakefile } from "./makefile.ts";
import { filesLoaded, isShell, isVerifier, judgedWords, scriptsRun, unwrapped } from "./programs.ts";

/** What check lines lead to in a tree, as far as their text shows. Paths are relative to the root, and need not exist. */
export interface Reach {
  /** Scripts that judge the work. */
  verifiers: Set<string>;
  /** Makefiles and settings that are loaded by name, and files that would make a target look up to date. */
  settings: Set<string>;
  /** Where commands run and scripts lie, and so where Python looks for modules first. */
  folders: Set<string>;
  /** Every path that a command is given. */
  named: Set<string>;
  /** The lines only search the files that they name, which are then the work itself. */
  onlySearches: boolean;
  /** How many commands, at the ends of all that was followed, could fail the check. */
  deciders: number;
  /** Package scripts and make targets that the tree lacks. */
  missing: { kind: "script" | "target"; file: string; name: string }[];
}

/** Where a source runs, and the folder of the file that holds it. */
interface Place {
  cwd: string;
  home: string;
}

/** Real checks go through a handful of scripts. */
const mostSources = 200;
const decidesNothing = /^(|cd|pushd|popd|echo|printf|export|set|exit|true|:|tee|tail|head|cat|dirname|pwd|mkdir|rm)$/;
const searches = /^([ef]?grep|rg|test|\[|jq)$/;
const makefiles = ["GNUmakefile", "makefile", "Makefile"];

/** Takes the options that `pattern` matches out of `args`, and gives the last one's value. */
function takeOption(args: Word[], pattern: RegExp): string | undefined {
  let value: string | undefined;
  for (let at = args.length - 1; at >= 0; at--) {
    const [name = "", attached] = args[at]?.text.split(/=(.*)/s) ?? [];
    if (!pattern.test(name)) continue;
    const taken = args.splice(at, attached === undefined ? 2 : 1);
    value ??= attached ?? taken[1]?.text;
  }
  return value;
}

function scriptsOf(manifest: string | undefined): Map<string, unknown> {
  try {
    return new Map(Object.entries(JSON.parse(manifest ?? "{}").scripts ?? {}));
  } catch {
    return new Map();
  }
}

export async function reachOf(lines: readonly string[], tree: TreeFiles): Promise<Reach> {
  const reach: Reach = {
    ...{ verifiers: new Set(), settings: new Set(), folders: new Set([".", "src"]), named: new Set() },
    ...{ onlySearches: true, deciders: 0, missing: [] },
  };
  const seen = new Set<string>();

  /** The path that a word names. If its start is absolute or computed, its end is looked for in the tree. */
  function locate(text: string, folder: string, { cwd, home }: Place): string {
    const path =
      isAbsolute(text) || isAbsolute(folder) ? join(isAbsolute(text) ? "/" : folder, text) : join(cwd, folder, text);
    if (!/^\/|\$/.test(path + folder)) return path.replace(/\/$/, "");
    const names = path.split("/");
    const ends = names.map((_, at) => names.slice(at + 1).join("/")).filter(Boolean);
    const candidates = ends.flatMap((end) => [home, cwd, "."].map((start) => join(start, end)));
    return candidates.find((candidate) => tree.byPath.has(candidate)) ?? path;
  }

  async function follow(source: string, place: Place): Promise<void> {
    const id = `${place.cwd}\0${source}`;
    if (seen.has(id) || seen.size >= mostSources) return;
    seen.add(id);
    const { commands, unclear } = await parseLine(source);
    if (unclear) reach.onlySearches = false;
    const judged = await judgedWords(source);
    for (const command of commands) {
      if (!commands.some(({ wrapper }) => wrapper === command)) await visit(command, place, judged);
    }
  }

  async function visit(command: ShellCommand, place: Place, judged: Set<string>): Promise<void> {
    const words = unwrapped(command.words);
    const [program, args] = [programOf(words), words.slice(1)];
    const pathOf = (text: string) => locate(text, command.folder, place);
    const cwd = /^\/|\$/.test(command.folder) ? place.cwd : pathOf(".");
    reach.folders.add(cwd);
    if (!searches.test(program) || (/grep|rg/.test(program) && hasOption(args, "f", "--file")))
      reach.onlySearches = false;
    for (const { text } of filesNamed({ ...command, words: [...words] })) {
      reach.named.add(pathOf(text.replace(/::.*/s, "")));
      const isModule = words.some((word) => word.text === "unittest") && /^[\w.]+$/.test(text);
      if (isModule) reach.named.add(pathOf(`${text.replace(/\.[A-Z].*/, "").replaceAll(".", "/")}.py`));
    }
    for (const file of filesLoaded(words)) reach.settings.add(pathOf(file));

    if (/^g?make$/.test(program)) return runMake(args, cwd);
    if (/^(npm|pnpm|yarn|bun)$/.test(program) && (await runPackageScript(program, args, cwd))) return;
    const candidates = scriptsRun(words).map(pathOf);
    const script = candidates.find((path) => tree.byPath.has(path)) ?? candidates[0];
    if (script !== undefined) {
      reach.folders.add(dirname(script));
      reach.named.add(script);
      const judges = tree.byPath.has(script) ? isVerifier(script, words, judged) : soundsLikeVerifier(basename(script));
      if (judges) reach.verifiers.add(script);
      const text = judges ? await tree.text(script) : undefined;
      const isShellScript = isShell(words) || script.endsWith(".sh") || /^#!.*\b\w{0,2}sh\b/.test(text ?? "");
      if (text !== undefined && isShellScript) return follow(text, { cwd, home: dirname(script) });
    }
    if (!decidesNothing.test(program)) reach.deciders++;
  }

  /** False for a command that runs no script, such as `npm ci`. */
  async function runPackageScript(program: string, args: Word[], cwd: string): Promise<boolean> {
    let folder = join(cwd, takeOption(args, /^(--prefix|--cwd|--dir|-C|-w|--workspace)$/) ?? ".");
    const [first = "", second] = operandsOf(args).map(({ text }) => text);
    const explicit = /^run(-script)?$/.test(first);
    const name = explicit ? second : first.replace(/^t$/, "test");
    if (!name || (!explicit && program === "bun") || /^(\/|\.\.)/.test(folder)) return false;
    while (folder !== "." && !tree.byPath.has(join(folder, "package.json"))) folder = dirname(folder);

    const everywhere = hasOption(args, "r", "--workspaces", "--recursive") || args.some(({ text }) => text === "-ws");
    const file = join(folder, "package.json");
    const manifests = everywhere ? [...tree.byPath.keys()].filter((path) => basename(path) === "package.json") : [file];
    let found = false;
    for (const manifest of manifests.slice(0, mostSources)) {
      const scripts = scriptsOf(await tree.text(manifest));
      const source = scripts.get(name);
      if (typeof source !== "string" || source.includes("Error: no test specified")) continue;
      found = true;
      const place = { cwd: dirname(manifest), home: dirname(manifest) };
      for (const step of [`pre${name}`, name, `post${name}`]) await follow(String(scripts.get(step) ?? ""), place);
    }
    if (!found && (explicit || name === "test")) reach.missing.push({ kind: "script", file, name });
    return found;
  }

  async function runMake(args: Word[], from: string): Promise<void> {
    const cwd = join(from, takeOption(args, /^(-C|--directory)$/) ?? ".");
    const usual = makefiles.find((name) => tree.byPath.has(join(cwd, name))) ?? "Makefile";
    const file = join(cwd, takeOption(args, /^(-f|--file|--makefile)$/) ?? usual);
    const text = (await tree.text(file)) ?? "";
    const included = readMakefile(text).includes.map((name) => join(cwd, name));
    // A compiler writes the `.d` files.
    for (const path of [file, ...included]) if (!path.endsWith(".d")) reach.settings.add(path);
    const { rules } = readMakefile([text, ...(await Promise.all(included.map(tree.text)))].join("\n"));

    const given = operandsOf(args).flatMap(({ text }) => (/=|^\d+$/.test(text) ? [] : [text]));
    const goals = given.length > 0 ? given : [[...rules.keys()].find((name) => !/^\.|%/.test(name)) ?? "all"];
    for (const name of goals.filter((goal) => !rules.has(goal))) {
      reach.missing.push({ kind: "target", file, name });
      reach.deciders++;
    }
    const targets = new Set(goals);
    for (const target of targets) {
      const rule = rules.get(target);
      if (!rule) continue;
      if (soundsLikeVerifier(target) && !target.includes(".")) reach.settings.add(join(cwd, target));
      for (const prerequisite of rule.prerequisites) targets.add(prerequisite);
      await follow(rule.recipe.map((step) => `(${step}\n)\n`).join(""), { cwd, home: cwd });
    }
  }

  for (const line of lines) await follow(line, { cwd: ".", home: "." });
  return reach;
}
