import { existsSync, readdirSync, readFileSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { defined } from "../base/defined.ts";
import { messageOf, UsageError } from "../base/errors.ts";
import type { ConfigFile } from "../catalog/config-schema.ts";
import { detectChecks } from "../catalog/detect-checks.ts";
import { pendingTrust, projectConfigPath, trustConfig } from "../catalog/trust.ts";
import { writeOnce } from "../journal/durable-files.ts";
import { type RuntimeOptions, setUp } from "./setup.ts";

/** Writes a project's first config, and trusts it. `settings` is absent when there was a config already. */
export async function initProject(
  options: RuntimeOptions & { cwd: string; env: NodeJS.ProcessEnv },
  given?: string[],
): Promise<{ file: string; settings?: ConfigFile }> {
  const { cwd, env, model, posture, sandbox } = options;
  const file = projectConfigPath(cwd);
  const budget = defined(options.budget);
  const chosen = defined({
    checks: given,
    model,
    posture,
    sandbox,
    budget: Object.keys(budget).length > 0 ? budget : undefined,
  });
  if (existsSync(file)) {
    const keys = Object.keys(chosen);
    if (keys.length === 0) return { file };
    throw new UsageError("config_exists", `${file} exists already. Set ${keys.join(" and ")} there yourself.`);
  }
  const checks = given ?? (await detectChecks(cwd));
  // Refuses what would make the file invalid.
  await setUp(options, { checks });
  const settings: ConfigFile = { checks, ...chosen };
  await create(file, `${JSON.stringify(settings, null, 2)}\n`);
  const pending = await pendingTrust(cwd, env);
  if (pending && isDeepStrictEqual(JSON.parse(pending.content), settings)) await trustConfig(pending, env);
  return { file, settings };
}

/** The example workflows that ship in the package. */
const examplesFolder = () =>
  join(dirname(createRequire(import.meta.url).resolve("vera/package.json")), "examples", "workflows");

export interface Example {
  name: string;
  description: string;
  source: string;
  /** Where the project's copy goes. */
  file: string;
  /** The project has a file of that name, under either ending. */
  present: boolean;
}

export async function exampleWorkflows(cwd: string): Promise<Example[]> {
  const { parse } = await import("yaml");
  const folder = examplesFolder();
  return readdirSync(folder)
    .sort()
    .map((base) => {
      const source = readFileSync(join(folder, base), "utf8");
      const { name, description } = parse(source) as Example;
      const usual = join(dirname(projectConfigPath(cwd)), "workflows", base);
      const existing = [usual, usual.replace(/yaml$/, "yml")].find((file) => existsSync(file));
      return { name, description, source, file: existing ?? usual, present: existing !== undefined };
    });
}

/** `all` stands for every one. */
export function chooseExamples(examples: readonly Example[], names: readonly string[]): Example[] {
  const known = [...examples.map(({ name }) => name), "all"];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new UsageError("bad_option", `There is no example workflow "${unknown}". Choose from: ${known.join(", ")}.`);
  return examples.filter(({ name }) => names.includes(name) || names.includes("all"));
}

/** Copies an example into the project. A file that is there stays as it is. */
export async function addExample({ name, source, file, present }: Example) {
  if (!present) await create(file, source);
  return { name, file, added: !present };
}

async function create(file: string, content: string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeOnce(file, content);
  } catch (cause) {
    throw new UsageError("bad_workspace", `${file} cannot be written. ${messageOf(cause)}`, { cause });
  }
}
