import { UsageError } from "vera";
import { type FileChange, readChanges } from "./changes.ts";
import { GitError, orNothing } from "./git.ts";
import { openRepository, type Repository } from "./repository.ts";
import { branchRange, commitRange, type Range } from "./revisions.ts";
import { type Snapshot, takeSnapshot } from "./snapshot.ts";
import { type Omission, uncommittedRange } from "./working-tree.ts";

export type Selection = { kind: "uncommitted" } | { kind: "commit" | "base"; ref: string };

/** A change, frozen. Nothing that later happens to the working tree or the refs alters it. */
export interface Target extends Snapshot {
  id: Selection & Range;
  changes: FileChange[];
  omitted: Omission[];
}

/** The target lives in the folder `scratch`. The user's repository is left as it is. */
export async function capture(
  selection: Selection,
  dir: string,
  scratch: string,
  signal: AbortSignal,
): Promise<Target> {
  const repository = await openRepository(dir, scratch, signal);
  const { omitted = [], ...range } = await rangeOf(repository, selection);
  try {
    const changes = await readChanges(repository.git, range);
    const withheld = changes.flatMap(({ path, omitted }) => (omitted ? { file: path, reason: omitted } : []));
    const snapshot = await takeSnapshot(repository, range.after, changes);
    return { ...snapshot, id: { ...selection, ...range }, changes, omitted: [...withheld, ...omitted] };
  } catch (error) {
    return explain(error, repository);
  }
}

function rangeOf(repository: Repository, selection: Selection): Promise<Range & { omitted?: Omission[] }> {
  if (selection.kind === "uncommitted") return uncommittedRange(repository);
  return (selection.kind === "commit" ? commitRange : branchRange)(repository, selection.ref);
}

/** The private repository has no remote from which to fetch what a partial clone left out. */
async function explain(error: unknown, { ask }: Repository): Promise<never> {
  if (!(error instanceof GitError)) throw error;
  if (!(await ask(["config", "--get-regexp", "^remote\\..*\\.promisor$"]).catch(orNothing))) throw error;
  const fix = "Clone it again without --filter.";
  throw new UsageError("partial_clone", `This partial clone lacks files of the change. ${fix}`, { cause: error });
}
