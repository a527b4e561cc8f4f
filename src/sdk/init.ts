import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { UsageError } from "../base/errors.ts";
import type { ConfigFile } from "../catalog/config-schema.ts";
import { detectChecks } from "../catalog/detect-checks.ts";
import { pendingTrust, projectConfigPath, trustConfig } from "../catalog/trust.ts";
import { writeOnce } from "../journal/durable-files.ts";
import { defined, type RuntimeOptions, setUp } from "./setup.ts";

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
  await setUp(options, checks);
  const settings: ConfigFile = { checks, ...chosen };
  await mkdir(dirname(file), { recursive: true });
  await writeOnce(file, `${JSON.stringify(settings, null, 2)}\n`);
  const pending = await pendingTrust(cwd, env);
  if (pending && isDeepStrictEqual(JSON.parse(pending.content), settings)) await trustConfig(pending, env);
  return { file, settings };
}
