import { mkdir } from "node:fs/promises";
import { join, relative, resolve } from "node:path";
import { decode, items, listOf, orNothing } from "./git.ts";
import { line, type Repository } from "./repository.ts";

/** Folders that tools fill. Many put an ignore file inside, which no commit ever holds. */
const toolFolders = [
  "node_modules",
  "__pycache__",
  ".venv",
  "venv",
  ".tox",
  ".*_cache",
  ".chimera",
  ".idea",
  ".jj",
  ".direnv",
];

/**
 * The untracked files that git shows, and those that only an uncommitted `.gitignore` rule hides.
 * Such a rule is part of the change, so it has no say in what is reviewed.
 */
export async function untrackedFiles(repository: Repository, head: string) {
  // The temporary folder may lie in the working tree.
  const ours = `${relative(repository.top, repository.scratch)}/`;
  const others = async (flags: string[], whole: boolean) =>
    items(await repository.ask(["ls-files", "-z", "--others", ...flags], "", whole)).filter(
      (path) => !decode(path).startsWith(ours),
    );
  const [shown, all] = await Promise.all([
    others(["--exclude-standard"], true),
    others(
      toolFolders.map((name) => `--exclude=${name}/`),
      false,
    ),
  ]);
  const isShown = new Set(shown);
  // A Python environment may have any name.
  const environments = all.flatMap((path) => /^(.+\/)pyvenv\.cfg$/s.exec(path)?.[1] ?? []);
  const hidden = all.filter((path) => !isShown.has(path) && !environments.some((folder) => path.startsWith(folder)));
  const ignored = hidden.length > 0 ? await ignoredAt(repository, head, hidden) : new Set();
  return { shown, newlyIgnored: hidden.filter((path) => !ignored.has(path)) };
}

/** Which of `paths` are ignored by the rules in `tree` or by the user's own exclude files. */
async function ignoredAt(
  { top, scratch, ask, gitAt }: Repository,
  tree: string,
  paths: string[],
): Promise<Set<string>> {
  const rules = join(scratch, "rules");
  await mkdir(rules);
  const git = gitAt(rules, join(scratch, "rules-index"));
  await git(["read-tree", tree]);
  await git(["checkout-index", "-z", "--stdin"], await git(["ls-files", "-z", "--", ":(glob)**/.gitignore"]));
  // The leading ./ keeps a name that starts with a colon from being read as a pathspec.
  const input = listOf(paths.map((path) => `./${path}`));
  // A relative name would be looked for in the scratch folder.
  const own = line(await ask(["config", "--path", "core.excludesFile"]).catch(orNothing));
  const settings = own ? ["-c", `core.excludesFile=${resolve(top, own)}`] : [];
  const output = await ask(
    [...settings, `--work-tree=${rules}`, "check-ignore", "--no-index", "-z", "--stdin"],
    input,
  ).catch(orNothing);
  return new Set(items(output).map((path) => path.slice(2)));
}
