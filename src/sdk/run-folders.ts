import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { sha256 } from "../base/text.ts";
import { veraHome } from "../catalog/home.ts";
import { storageFailure } from "../journal/durable-files.ts";
import { FileStore } from "../journal/file-store.ts";
import type { Store } from "../journal/store.ts";

/** Where runs live on disk, and how to find them from elsewhere. */

export const storeIn = (root: string, env: NodeJS.ProcessEnv): FileStore =>
  new FileStore({ folder: join(root, ".chimera"), keyFile: join(veraHome(env), "signing.key") });

export const storeOf = ({
  store,
  cwd,
  env,
}: {
  store?: Store | undefined;
  cwd: string;
  env: NodeJS.ProcessEnv;
}): Store => store ?? storeIn(cwd, env);

export const snapshotsIn = (root: string): string => join(root, ".chimera", "snapshots");

export const queueIn = (root: string): string => join(root, ".chimera", "queue");

/** A name that is no safe folder name on every system, as one with capitals is not, gets a hash. */
export const sessionId = (name: string): string =>
  /^[a-z0-9][a-z0-9_-]{0,63}$/.test(name) ? `session-${name}` : `session.${sha256(name).slice(0, 16)}`;

/** `dir` and each folder above it that has runs, the nearest first. */
export function workspacesAround(dir: string): string[] {
  const here = resolve(dir);
  const above = dirname(here) === here ? [] : workspacesAround(dirname(here));
  return existsSync(join(here, ".chimera", "runs")) ? [here, ...above] : above;
}

export const signpost = (runId: string, env: NodeJS.ProcessEnv): string =>
  join(veraHome(env), "runs", encodeURIComponent(runId));

/** Notes a run's workspace in the user's home, so that its id is enough in any folder. */
export function postSign(runId: string, root: string, env: NodeJS.ProcessEnv): void {
  const file = signpost(runId, env);
  try {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, root);
  } catch (error) {
    throw storageFailure(file, error);
  }
}

export function readSign(runId: string, env: NodeJS.ProcessEnv): string | undefined {
  const file = signpost(runId, env);
  return /^\w/.test(runId) && existsSync(file) ? readFileSync(file, "utf8") : undefined;
}
