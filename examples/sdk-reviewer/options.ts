import { accessSync, constants, statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { parseArgs } from "node:util";
import { UsageError } from "vera";
import { type Severity, severities } from "./schemas.ts";
import type { Selection } from "./target/capture.ts";

export const defaultBudget = { usd: 5, tokens: 2_000_000 };

export const help = `Usage: vera-review (--uncommitted | --commit REF | --base REF) [options]

What to review
  --uncommitted         staged, unstaged and untracked files, against HEAD
  --commit REF          one commit, against its first parent
  --base REF            the commits of HEAD since its merge base with REF
  --task TEXT           what the change is meant to do
  --dir FOLDER          a folder in the repository (default: this one)

Reports, each to FILE or else to standard output
  --json [FILE]
  --markdown [FILE]
  --sarif [FILE]
  --fail-on SEVERITY    critical, high, medium or low (default: low)

Model
  --model NAME          provider/id, or a name from the config
  --config FILE         laid over ~/.vera/config.json; the repository's own config is never read
  --budget-usd N        for the whole review (default: ${defaultBudget.usd})
  --budget-tokens N     likewise, without cache reads (default: ${defaultBudget.tokens})

Exit codes: 0 clean, 1 findings at --fail-on or above, 2 bad usage, 4 incomplete (even with findings), 130 interrupted
`;

const formats = ["json", "markdown", "sarif"] as const;
export type Format = (typeof formats)[number] | "text";

export interface Options {
  selection: Selection;
  dir: string;
  task: string | undefined;
  failOn: Severity;
  /** The format of standard output. */
  print: Format;
  files: { format: Format; path: string }[];
  model: string | undefined;
  configFile: string | undefined;
  budget: { usd: number | undefined; tokens: number | undefined };
}

const misuse = (problem: string) => new UsageError("bad_usage", `${problem}\nSee vera-review --help.`);

const text = { type: "string" } as const;
const flags = {
  uncommitted: { type: "boolean" },
  commit: text,
  base: text,
  task: text,
  dir: text,
  json: text,
  markdown: text,
  sarif: text,
  "fail-on": text,
  model: text,
  config: text,
  "budget-usd": text,
  "budget-tokens": text,
  help: { type: "boolean", short: "h" },
} as const;

function parse(given: string[]) {
  // parseArgs has no optional values, so a bare report flag is given "-", for standard output.
  const isBare = (arg: string, next = "--") => formats.some((format) => arg === `--${format}`) && /^-./.test(next);
  const args = given.map((arg, index) => (isBare(arg, given[index + 1]) ? `${arg}=-` : arg));
  try {
    const { values, tokens } = parseArgs({ args, options: flags, tokens: true });
    const names = tokens.flatMap((token) => (token.kind === "option" ? token.name : []));
    const repeated = names.find((name, index) => names.indexOf(name) < index);
    if (repeated) throw new Error(`--${repeated} is given twice.`);
    // An unset variable in a script must not pass for a choice.
    const empty = Object.entries(values).find(([name, value]) => value === "" && name !== "task");
    if (empty) throw new Error(`--${empty[0]} needs a value.`);
    return values;
  } catch (error) {
    throw misuse((error as Error).message);
  }
}

export function readOptions(args: string[]): Options | "help" {
  const values = parse(args);
  if (values.help) return "help";

  const selections: Selection[] = [
    ...(values.uncommitted ? [{ kind: "uncommitted" } as const] : []),
    ...(["commit", "base"] as const).flatMap((kind) => (values[kind] ? { kind, ref: values[kind] } : [])),
  ];
  const [selection] = selections;
  if (!selection || selections.length > 1) throw misuse("Give exactly one of --uncommitted, --commit and --base.");

  const failOn = severities.find((severity) => severity === (values["fail-on"] ?? "low"));
  if (!failOn) throw misuse(`--fail-on must be one of ${severities.join(", ")}.`);

  const [print = "text", second] = formats.filter((format) => values[format] === "-");
  if (second) throw misuse(`--${print} and --${second} cannot both print. Give one a file, as --${second} FILE.`);
  const files = formats.flatMap((format) => {
    const path = values[format];
    return path && path !== "-" ? { format, path: writable(path) } : [];
  });
  if (new Set(files.map(({ path }) => path)).size < files.length) throw misuse("Give each report a file of its own.");

  const amount = (flag: "budget-usd" | "budget-tokens") => {
    const value = Number(values[flag]);
    if (values[flag] === undefined) return undefined;
    if (value > 0 && Number.isFinite(value)) return value;
    throw misuse(`--${flag} must be a number above 0.`);
  };
  const budget = { usd: amount("budget-usd"), tokens: amount("budget-tokens") };
  const configFile = values.config && resolve(values.config);
  return {
    selection,
    dir: resolve(values.dir ?? "."),
    task: values.task,
    failOn,
    print,
    files,
    model: values.model,
    configFile,
    budget,
  };
}

/** Finds out before the review is paid for. */
function writable(given: string): string {
  const path = resolve(given);
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing?.isDirectory()) throw new Error("it is a folder");
    accessSync(existing ? path : dirname(path), constants.W_OK);
    return path;
  } catch (error) {
    throw misuse(`Cannot write a report to ${given}: ${(error as Error).message}.`);
  }
}
