import { copyFileSync, existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { UsageError } from "../base/errors.ts";
import { fromRaw, items } from "../workspace/git.ts";
import { trace, within } from "../workspace/paths.ts";
import { isSecretPath } from "../workspace/secret-files.ts";
import { rebase } from "../workspace/snapshots/ignore-rules.ts";
import { withIndex } from "../workspace/snapshots/read.ts";
import type { GitRemote } from "./git-remote.ts";
import type { Itinerary } from "./itinerary.ts";
import { Luggage } from "./luggage.ts";

/**
 * A worker's copy of a run's workspace: a shallow repository whose HEAD is the submitter's, so that `git diff` shows
 * there what it would have shown on their machine. Vera's own git directories share its objects.
 */
export interface Checkout {
  top: string;
  project: string;
  luggage: Luggage;
}

/** Makes `gitDir` keep its objects in the checkout's repository. */
export function shareObjects(top: string, gitDir: string): void {
  mkdirSync(gitDir, { recursive: true });
  symlinkSync(join(top, ".git/objects"), join(gitDir, "objects"));
}

/** A journal's word is not enough to write outside the run's folder. */
export function inside(root: string, path: string): string {
  const { real } = trace(join(root, path));
  if (within(root, real)) return real;
  throw new UsageError("bad_run", `The run names ${JSON.stringify(path)}, which is outside its workspace.`);
}

/** Restores the current checkpoint into an empty folder. */
export async function checkOut(
  folder: string,
  { origin, checkpoint, folders }: Itinerary,
  remote: GitRemote,
  signal: AbortSignal,
): Promise<Checkout> {
  const top = join(trace(folder).real, "workspace");
  const project = inside(top, origin.prefix);
  const [repository, gitDir] = [join(top, ".git"), join(dirname(top), "luggage")];
  for (const path of [project, ...["objects", "refs", "info"].map((name) => join(repository, name))])
    mkdirSync(path, { recursive: true });
  writeFileSync(join(repository, "HEAD"), `${origin.head}\n`);
  writeFileSync(join(repository, "config"), "[core]\nrepositoryFormatVersion = 0\nbare = false\n");
  const ignored = await Promise.all(origin.ignored.map((pattern) => rebase(top, relative(top, project), pattern)));
  writeFileSync(join(repository, "info/exclude"), ignored.flat().join("\n"));
  shareObjects(top, gitDir);
  const luggage = new Luggage(project, gitDir);
  const { store } = luggage;

  await remote.fetch(store, checkpoint.ref, checkpoint.depth, signal);
  if (existsSync(join(gitDir, "shallow"))) copyFileSync(join(gitDir, "shallow"), join(repository, "shallow"));
  const index = { index: join(repository, "index"), cwd: top };
  // The first snapshot borrows this index, and so need not read the files again.
  const files = store.git(["read-tree", "--reset", "-u", checkpoint.tree], { index: join(gitDir, "index-restored") });
  const tracked = store.git(["read-tree", origin.head], index).then(async () => {
    // What did not travel has not been deleted.
    const absent = items(await store.git(["ls-files", "-z"], index)).filter(
      (path) => isSecretPath(path) || !fromRaw(path).startsWith(origin.prefix),
    );
    const input = absent.map((path) => `${path}\0`).join("");
    if (input) await store.git(["update-index", "--skip-worktree", "-z", "--stdin"], { ...index, input });
  });
  await Promise.all([files, tracked]);
  rmSync(join(project, ".chimera"), { recursive: true, force: true });
  for (const path of folders) mkdirSync(inside(project, path), { recursive: true });
  return { top, project, luggage };
}

/** Takes back whatever a snapshot would show to differ from `tree`. Ignored files stay. */
export async function putBack({ luggage }: Checkout, tree: string): Promise<void> {
  const { store } = luggage;
  const now = await luggage.pack();
  if (now.tree === tree) return;
  await withIndex(store, async (index) => {
    await store.git(["read-tree", now.tree], { index });
    await store.git(["update-index", "-q", "--refresh"], { index });
    await store.git(["read-tree", "--reset", "-u", tree], { index });
  });
}
