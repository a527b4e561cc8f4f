import { closeSync, constants, ftruncateSync, openSync, readFileSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { hostname } from "node:os";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf } from "../base/errors.ts";

type Addon = { tryLock(fd: number, offset: number, length: number, exclusive: boolean): void };
let addon: Addon | undefined;

/** The package's version is pinned. Its own loader reads 17 files to find this one, and takes longer than most resumes. */
function loadAddon(): Addon {
  const require = createRequire(import.meta.url);
  const folder = dirname(require.resolve("fs-native-extensions"));
  return require(`${folder}/prebuilds/${process.platform}-${process.arch}/fs-native-extensions.node`);
}

/** A kernel lock dies with its process, so there is no stale lock to guess about. */
function lock(fd: number, shared: boolean): boolean {
  addon ??= loadAddon();
  try {
    addon.tryLock(fd, 0, 0, !shared);
    return true;
  } catch (error) {
    if (codeOf(error) === "EAGAIN") return false;
    throw error;
  }
}

/** A reader that asks who holds the lock takes it for an instant, so a writer tries a few times. */
const tries = 8;

/** The descriptor that holds the lock until it is closed, or undefined if another writer has it. */
export async function takeLock(file: string): Promise<number | undefined> {
  const fd = openSync(file, constants.O_RDWR | constants.O_CREAT | constants.O_NOFOLLOW);
  try {
    for (let tried = 1; !lock(fd, false); tried++) {
      if (tried === tries) return void closeSync(fd);
      await sleep(10);
    }
    ftruncateSync(fd, writeSync(fd, `process ${process.pid} on ${hostname()}`, 0));
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

/** Like `takeLock`, but any number of holders can share it, and it waits for as long as a writer has it. */
export async function shareLock(file: string): Promise<number> {
  const fd = openSync(file, constants.O_RDONLY | constants.O_CREAT | constants.O_NOFOLLOW);
  try {
    while (!lock(fd, true)) await sleep(10);
    return fd;
  } catch (error) {
    closeSync(fd);
    throw error;
  }
}

export function lockHolder(file: string): string | undefined {
  let fd: number;
  try {
    fd = openSync(file, "r");
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
  try {
    return lock(fd, true) ? undefined : readFileSync(fd, "utf8") || "another process";
  } finally {
    closeSync(fd);
  }
}
