import { constants, type Stats } from "node:fs";
import { access, mkdir, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../base/errors.ts";
import { sha256 } from "../base/text.ts";

const queues = new Map<string, Promise<unknown>>();

/** Runs `work` once all earlier work on the same real path has ended. */
export function inTurn<Result>(real: string, work: () => Promise<Result>): Promise<Result> {
  const turn = (queues.get(real) ?? Promise.resolve()).then(work, work).finally(() => {
    if (queues.get(real) === turn) queues.delete(real);
  });
  queues.set(real, turn);
  return turn;
}

/** Derived from the write itself, so that it can be found again after a crash. */
export const temporaryPath = (real: string, hash: string): string =>
  join(dirname(real), `.vera-${sha256(real + hash).slice(0, 16)}.tmp`);

/** Replaces or creates a file in one step that survives a power cut. `replaced` gives it its mode and owner. */
export async function writeAtomically(real: string, temporary: string, content: Buffer, replaced: Stats | undefined) {
  // A rename would replace a read-only file without complaint.
  if (replaced) await access(real, constants.W_OK);
  else await mkdir(dirname(real), { recursive: true });
  await rm(temporary, { force: true });
  const file = await open(temporary, "wx", replaced ? 0o600 : 0o666);
  try {
    await file.writeFile(content);
    if (replaced) {
      await file.chown(replaced.uid, replaced.gid).catch(unlessUnprivileged);
      await file.chmod(replaced.mode & 0o7777);
    }
    await file.sync();
    await rename(temporary, real);
  } catch (error) {
    await rm(temporary, { force: true });
    throw error;
  } finally {
    await file.close();
  }
  const folder = await open(dirname(real), "r");
  await folder.sync().finally(() => folder.close());
}

/** Only root can give a file away, and in a user namespace only to an owner that is mapped. */
function unlessUnprivileged(error: unknown): void {
  if (codeOf(error) !== "EPERM" && codeOf(error) !== "EINVAL") throw error;
}
