import { randomUUID } from "node:crypto";
import { link, open, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, messageOf, StorageError, VeraError } from "../base/errors.ts";

/** Makes a folder's entries survive a power cut. */
export async function syncFolder(folder: string): Promise<void> {
  const handle = await open(folder, "r");
  await handle.sync().finally(() => handle.close());
}

/** Creates a file whole or not at all. Where one exists already, it stays as it is. */
export async function writeOnce(path: string, content: string): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  try {
    const handle = await open(draft, "wx");
    await handle
      .writeFile(content)
      .then(() => handle.datasync())
      .finally(() => handle.close());
    await link(draft, path);
    await syncFolder(dirname(path));
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
}

/** Turns a failure of the file system into an error that says what to do. */
export function storageFailure(path: string, error: unknown): VeraError {
  if (error instanceof VeraError) return error;
  if (codeOf(error) === "ENOSPC" || codeOf(error) === "EDQUOT") {
    const message = `The disk is full, so ${path} cannot be written. Free some space, then resume the run.`;
    return new StorageError("disk_full", message, { cause: error });
  }
  return new StorageError("storage_failed", `Cannot use ${path}: ${messageOf(error)}`, { cause: error });
}
