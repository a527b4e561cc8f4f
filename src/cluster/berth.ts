import { closeSync, fstatSync, mkdirSync, readdirSync } from "node:fs";
import { chmod, readdir, rm, rmdir } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../base/errors.ts";
import { storageFailure } from "../journal/durable-files.ts";
import { lockHolder, takeLock } from "../journal/run-lock.ts";

/** A folder of a worker's that one attempt has to itself. */
export interface Berth {
  /** It is empty at first. */
  folder: string;
  /** Removes it. */
  leave(): Promise<void>;
}

/** Commands may leave folders that their owner cannot change, as Go's module cache does. */
async function remove(path: string): Promise<void> {
  const open = async (folder: string): Promise<void> => {
    await chmod(folder, 0o700);
    for (const entry of await readdir(folder, { withFileTypes: true }))
      if (entry.isDirectory()) await open(join(folder, entry.name));
  };
  const once = () => rm(path, { recursive: true, force: true });
  await once().catch(() => open(path).then(once));
}

/** Undefined while some process has it. */
async function occupy(place: string): Promise<Berth | undefined> {
  mkdirSync(place, { recursive: true, mode: 0o700 });
  const lock = await takeLock(join(place, "lock")).catch((error) =>
    codeOf(error) === "ENOENT" ? undefined : Promise.reject(error),
  );
  if (lock === undefined) return undefined;
  // Its last holder has just removed it.
  if (fstatSync(lock).nlink === 0) return void closeSync(lock);
  const folder = join(place, "run");
  // The lock goes last, so that nobody moves in while files are still going.
  const leave = () =>
    remove(folder)
      .then(() => rm(join(place, "lock")))
      .then(() => rmdir(place))
      .catch(() => {})
      .finally(() => closeSync(lock));
  return { folder, leave };
}

/**
 * A run gets the same path on every attempt, since its agents remember absolute paths. Only where a frozen worker on
 * this machine still has that one does it get another.
 */
export async function takeBerth(home: string, runId: string): Promise<Berth> {
  try {
    for (let rival = 0; ; rival++) {
      const berth = await occupy(join(home, rival === 0 ? runId : `${runId}.${rival}`));
      if (!berth) continue;
      await remove(berth.folder);
      mkdirSync(berth.folder);
      return berth;
    }
  } catch (error) {
    throw storageFailure(home, error);
  }
}

/** Removes what dead workers left. */
export async function clearBerths(home: string): Promise<void> {
  for (const name of readdirSync(home))
    if (!lockHolder(join(home, name, "lock"))) await (await occupy(join(home, name)))?.leave();
}
