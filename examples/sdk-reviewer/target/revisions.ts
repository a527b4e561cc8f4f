import { UsageError } from "vera";
import { GitError, orNothing } from "./git.ts";
import { line, type Repository } from "./repository.ts";

/** Two object ids, each a commit or a tree. The change is what lies between them. */
export interface Range {
  before: string;
  after: string;
}

const isShallow = async ({ ask }: Repository) => line(await ask(["rev-parse", "--is-shallow-repository"])) === "true";

const shallow = (problem: string, more = "") =>
  new UsageError(
    "shallow_clone",
    `${problem}, and this is a shallow clone. Run \`git fetch --unshallow\`${more}, ` +
      "or in GitHub Actions give actions/checkout `fetch-depth: 0`.",
  );

/** The commit that `ref` names, or "". It is peeled apart from the look-up, where a suffix would join `:/text`. */
export async function findCommit({ ask }: Repository, ref: string): Promise<string> {
  // For a name such as @{u}, git says no with status 128.
  const find = (name: string) =>
    ask(["rev-parse", "--quiet", "--verify", "--end-of-options", name]).catch((error) =>
      error instanceof GitError ? "" : Promise.reject(error),
    );
  const id = line(await find(ref));
  return /^[0-9a-f]+$/.test(id) ? line(await find(`${id}^{commit}`)) : "";
}

async function requireCommit(repository: Repository, ref: string): Promise<string> {
  const id = await findCommit(repository, ref);
  if (id) return id;
  const problem = `${JSON.stringify(ref)} names no commit`;
  if (await isShallow(repository)) throw shallow(problem, " and fetch that branch");
  throw new UsageError("unknown_ref", `${problem} in ${repository.top}. Check the name, or fetch it.`);
}

/** A commit against its first parent. For a merge, that is all that it brought to its branch. */
export async function commitRange(repository: Repository, ref: string): Promise<Range> {
  const after = await requireCommit(repository, ref);
  // At a shallow boundary git's history commands show no parent, but the commit itself still names one.
  const parent = /^tree \w+\nparent (\w+)/.exec(await repository.git(["cat-file", "commit", after]))?.[1];
  if (!parent) return { before: repository.emptyTree, after };
  if (await findCommit(repository, parent)) return { before: parent, after };
  throw shallow(`The parent of ${ref} is missing`);
}

/** HEAD against the commit at which it left `ref`. */
export async function branchRange(repository: Repository, ref: string): Promise<Range> {
  const base = await requireCommit(repository, ref);
  const after = await requireCommit(repository, "HEAD");
  // If history ends on the way to a merge base, the true one may lie in what is missing.
  const ends = () => repository.ask(["rev-list", "--max-parents=0", `${base}...${after}`, "--"]);
  if ((await isShallow(repository)) && (await ends())) throw shallow(`The merge base with ${ref} cannot be found`);
  const before = line(await repository.ask(["merge-base", base, after]).catch(orNothing));
  if (before) return { before, after };
  throw new UsageError("no_merge_base", `HEAD and ${ref} share no history. Name the branch that HEAD started from.`);
}
