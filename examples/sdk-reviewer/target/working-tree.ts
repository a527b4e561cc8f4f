import { existsSync } from "node:fs";
import { cp, readdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { decode, type Git, items, listOf } from "./git.ts";
import { indexEntry, parseRaw } from "./raw-diff.ts";
import { gitPath, line, type Repository } from "./repository.ts";
import { findCommit, type Range } from "./revisions.ts";
import { untrackedFiles } from "./untracked.ts";

/** Something in the change whose content no model sees. */
export interface Omission {
  file: string;
  reason: "secret" | "binary" | "submodule" | "nested repository" | "ignored" | "staged, then replaced";
}

/** Stores the staged, unstaged and untracked files as a tree in the private repository. */
export async function uncommittedRange(repository: Repository): Promise<Range & { omitted: Omission[] }> {
  const head = await findCommit(repository, "HEAD");
  const before = head || repository.emptyTree;
  const git = repository.gitAt(repository.top, await copyIndex(repository));
  const inIndex = () => git(["diff-index", "--cached", "--raw", "-z", before, "--"]).then(parseRaw);

  const staged = await inIndex();
  const { shown, newlyIgnored } = await untrackedFiles(repository, before);
  // Before the first commit every rule is new, and setting them aside would send all that they keep out of git.
  const [untracked, ignored] = head ? [[...shown, ...newlyIgnored], []] : [shown, newlyIgnored];
  const isRepository = (path: string) => path.endsWith("/");
  await stage(
    git,
    untracked.filter((path) => !isRepository(path)),
  );

  // An edit that was staged and then undone on disk would still be committed.
  const changed = new Set((await inIndex()).map(({ after }) => after.path));
  const onlyStaged = staged.filter(({ status, after }) => status !== "U" && !changed.has(after.path));
  // A tree cannot hold a file and a folder of one name, and what is on disk comes first.
  const folders = new Set([...changed].flatMap(foldersOf));
  const clashes = ({ after: { path } }: (typeof staged)[number]) =>
    folders.has(path) || foldersOf(path).some((folder) => changed.has(folder));
  const replaced = onlyStaged.filter(clashes).map(({ after }) => after.path);
  const entries = onlyStaged.filter((entry) => !clashes(entry)).map(({ after }) => indexEntry(after));
  await git(["update-index", "-z", "--index-info"], listOf(entries));

  const omit = (paths: string[], reason: Omission["reason"]) => paths.map((path) => ({ file: decode(path), reason }));
  const omitted = [
    ...omit(untracked.filter(isRepository), "nested repository"),
    ...omit(ignored, "ignored"),
    ...omit(replaced, "staged, then replaced"),
  ];
  return { before, after: line(await git(["write-tree"])), omitted };
}

const foldersOf = (path: string) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** The copy knows which files are untouched, so only the others are read. */
async function copyIndex(repository: Repository): Promise<string> {
  const index = await gitPath(repository, "index");
  const copy = join(repository.scratch, "git/index");
  if (!existsSync(index)) return copy;
  // By the index's own time, git notices a file that was edited in the instant in which it was staged.
  await cp(index, copy, { preserveTimestamps: true });
  const splitParts = (await readdir(dirname(index))).filter((name) => name.startsWith("sharedindex."));
  for (const name of splitParts) await cp(join(dirname(index), name), join(dirname(copy), name));
  return copy;
}

/** `git add` would start git inside each submodule, with that one's config and filters. */
async function stage(git: Git, untracked: string[]): Promise<void> {
  const update = (flags: string[], paths: string[]) =>
    git(["update-index", ...flags, "-z", "--stdin"], listOf(paths), true);
  const assumed = items(await git(["ls-files", "-v", "-z"])).filter((entry) => entry.startsWith("h "));
  await update(
    ["--no-assume-unchanged"],
    assumed.map((entry) => entry.slice(2)),
  );

  const touched = parseRaw(await git(["diff-files", "--raw", "-z", "--ignore-submodules=dirty"]));
  const paths = (deleted: boolean) =>
    touched.flatMap(({ status, after }) => ((status === "D") === deleted ? after.path : []));
  await update(["--force-remove"], paths(true));
  await update(["--add", "--remove", "--replace"], [...paths(false), ...untracked]);
}
