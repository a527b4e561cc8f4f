import { statSync } from "node:fs";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import type { Posture } from "../agent/policy.ts";
import { UsageError } from "../base/errors.ts";
import type { HarnessOptions } from "../sdk/goal-options.ts";
import { userEnvironment } from "../workspace/environment.ts";
import { quote } from "../workspace/programs.ts";

export interface Flags {
  dir?: string;
  config?: string;
  model?: string;
  posture?: Posture;
  sandbox?: "off";
  unattended?: boolean;
  budgetUsd?: number;
  budgetTokens?: number;
  budgetMinutes?: number;
  json?: boolean;
  events?: boolean;
  agent?: string;
  /** True for the latest conversation. */
  resume?: string | true;
  check?: string[];
  reviewPlan?: boolean;
  worktree?: boolean;
  unprotect?: string[];
  follow?: boolean;
  stat?: boolean;
  unsure?: boolean;
  note?: string;
  reason?: string;
  yes?: boolean;
  background?: boolean;
  /** This is the process that `--background` started. */
  detached?: boolean;
  remote?: boolean;
  queue?: string;
  module?: string[];
  drainSeconds?: number;
  input?: string[];
  inputFile?: string[];
  workflow?: string[];
  subject?: string[];
  repeat?: number;
  concurrency?: number;
  judge?: string;
  case?: string[];
  junit?: string;
  port?: number;
  olderThan?: string;
  sessions?: boolean;
  dryRun?: boolean;
}

export interface Invocation {
  flags: Flags;
  /** Where the person is. */
  here: string;
  /** The common flags, as the SDK takes them. */
  options: HarnessOptions & { cwd: string; env: NodeJS.ProcessEnv };
  /** What is to be closed when the command ends. */
  opened: { close(): Promise<void> }[];
}

/** The name by which runs record that the commands can resume them. */
export const host = "cli";

const underNpmStart = process.env.npm_lifecycle_event === "start" && process.env.npm_package_name === "vera";

/** A command for the person to type next, the way they typed this one. */
export const commandLine = (args: string): string => `${underNpmStart ? "npm start --" : "vera"} ${args}`;

/** The flags with which a later command finds the same cluster. */
export function remoteFlags(): string {
  const { config } = parseArgs({ options: { config: { type: "string" } }, strict: false }).values;
  return ` --remote${typeof config === "string" ? ` --config ${/^[\w./-]+$/.test(config) ? config : quote(config)}` : ""}`;
}

export function invocation(flags: Flags): Invocation {
  // npm runs scripts in the package's folder, wherever the person is.
  const here = (underNpmStart && process.env.INIT_CWD) || process.cwd();
  const cwd = resolve(here, flags.dir ?? ".");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError("bad_workspace", `--dir: ${cwd} is not a folder.`);
  const { model, posture, sandbox, unattended } = flags;
  const budget = { usd: flags.budgetUsd, tokens: flags.budgetTokens, minutes: flags.budgetMinutes };
  const configFile = flags.config === undefined ? undefined : resolve(here, flags.config);
  return {
    flags,
    here,
    opened: [],
    options: { cwd, env: userEnvironment(process.env), configFile, model, posture, sandbox, unattended, budget, host },
  };
}
