import { randomUUID } from "node:crypto";
import { mkdir, readFile, realpath, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { messageOf, StorageError } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";
import { findProjectConfig, projectOf, readConfigFile } from "./config-file.ts";
import { visibleJson } from "./config-problems.ts";
import type { ConfigFile } from "./config-schema.ts";
import { veraHome } from "./home.ts";

export { projectConfigPath } from "./config-file.ts";

export interface PendingTrust {
  file: string;
  /** The settings as Vera reads them, without comments and safe to print. `hash` covers exactly these. */
  content: string;
  hash: string;
}

const withSortedKeys = (_key: string, value: unknown) =>
  typeof value === "object" && value !== null && !Array.isArray(value)
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

const hashOf = (settings: ConfigFile) => sha256(JSON.stringify(settings, withSortedKeys));

/**
 * Each config has a record of its own, so writers never contend for a list. The project is part of the record's name:
 * otherwise another project could borrow trust by linking to a trusted file.
 */
async function recordPath(file: string, env: NodeJS.ProcessEnv): Promise<string> {
  const identity = await Promise.all([realpath(projectOf(file)), realpath(file)]);
  return join(veraHome(env), "trusted", sha256(identity.join("\0")));
}

const recordOf = (hash: string) => `${hash}\n`;

/** Whether the user accepted these very settings for this file. A record that cannot be read grants nothing. */
export async function isTrusted(file: string, settings: ConfigFile, env: NodeJS.ProcessEnv): Promise<boolean> {
  const record = await recordPath(file, env)
    .then((path) => readFile(path, "utf8"))
    .catch(() => undefined);
  return record === recordOf(hashOf(settings));
}

/** The project config that governs `dir`, unless there is none or it is trusted as it stands. */
export async function pendingTrust(dir: string, env: NodeJS.ProcessEnv): Promise<PendingTrust | undefined> {
  const file = await findProjectConfig(dir, env);
  const settings = file && (await readConfigFile(file));
  if (!settings || (await isTrusted(file, settings, env))) return undefined;
  return { file, content: visibleJson(settings), hash: hashOf(settings) };
}

/** Trusts what `pendingTrust` showed, in place of any earlier version. A file that has changed since stays untrusted. */
export async function trustConfig(
  { file, hash }: Pick<PendingTrust, "file" | "hash">,
  env: NodeJS.ProcessEnv,
): Promise<void> {
  try {
    const path = await recordPath(file, env);
    const draft = `${path}.${randomUUID()}`;
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, recordOf(hash), { mode: 0o600 })
      .then(() => rename(draft, path))
      .finally(() => rm(draft, { force: true }));
  } catch (cause) {
    const message = `Cannot record trust in ${file}: ${messageOf(cause)}. Check that ${veraHome(env)} is a writable folder, or set VERA_HOME.`;
    throw new StorageError("trust_not_saved", message, { cause });
  }
}
