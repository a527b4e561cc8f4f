import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { codeOf } from "../../base/errors.ts";
import { sha256 } from "../../base/text.ts";
import { modes, staging } from "./edits.ts";
import { namesIn, onDisk, statOf } from "./inventory.ts";
import type { Restoration } from "./restoration.ts";
import type { Store } from "./store.ts";

/** Beside its file, so that a rename puts it in place, and the same each time, so that a second try clears it away. */
const temporaryFor = (path: string) => join(dirname(path), `.vera-undo-${sha256(path).slice(0, 16)}`);

function removeIfEmpty(folder: fs.PathLike): void {
  try {
    fs.rmdirSync(folder);
  } catch (error) {
    if (codeOf(error) !== "ENOTEMPTY") throw error;
  }
}

/** Removes a folder that holds nothing but folders. */
function removeFolders(root: string, folder: string): void {
  for (const inner of namesIn(root, folder) ?? []) removeFolders(root, inner);
  fs.rmdirSync(onDisk(root, folder));
}

function putBack(root: string, source: fs.PathLike, { path, before, permissions }: Restoration["edits"][number]): void {
  const temporary = onDisk(root, temporaryFor(path));
  fs.rmSync(temporary, { force: true });
  if (before?.mode === modes.link) fs.symlinkSync(fs.readlinkSync(source, "buffer"), temporary);
  else {
    // A copy takes its source's permissions, so the content is never open to more people than it should be.
    if (permissions !== undefined) fs.chmodSync(source, permissions | 0o400);
    fs.copyFileSync(source, temporary, fs.constants.COPYFILE_EXCL);
    if (permissions !== undefined) fs.chmodSync(temporary, permissions);
  }
  if (statOf(root, path)?.isDirectory()) removeFolders(root, path);
  fs.renameSync(temporary, onDisk(root, path));
}

/** Each file changes in one step. `begin` is called once everything is at hand, before the first of them. */
export function restore(store: Store, series: string, plan: Restoration, begin: () => Promise<void>): Promise<void> {
  const { root } = store;
  const { edits } = plan;
  const folder = join(store.dir, `undo-${encodeURIComponent(series)}`);
  return staging(store, { edits, side: "before", folder }, async () => {
    await begin();
    // Folders stay open to their owner until their files are back.
    for (const [path, mode] of plan.chmods)
      fs.chmodSync(onDisk(root, path), statOf(root, path)?.isDirectory() ? mode | 0o700 : mode);
    for (const { path, before } of edits) if (!before) fs.unlinkSync(onDisk(root, path));
    for (const path of plan.madeFolders) removeIfEmpty(onDisk(root, path));
    for (const [path, mode] of plan.lostFolders)
      fs.mkdirSync(onDisk(root, path), mode === undefined ? {} : mode | 0o700);
    for (const edit of edits) if (edit.before) putBack(root, onDisk(folder, edit.path), edit);
    for (const [path, mode] of [...plan.chmods, ...plan.lostFolders].reverse())
      if (mode !== undefined) fs.chmodSync(onDisk(root, path), mode);
  });
}
