import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isSecretPath } from "vera";
import { type FileChange, isBinary } from "./changes.ts";
import { decode, items, listOf } from "./git.ts";
import { indexEntry, modes, type Version } from "./raw-diff.ts";
import { line, type Repository } from "./repository.ts";

/** The project after the change. */
export interface Snapshot {
  /** A private copy, for the agents' tools. */
  workspace: string;
  has(path: string): boolean;
  /** 0 for a file that is missing or binary. */
  lineCount(path: string): Promise<number>;
}

export async function takeSnapshot(repository: Repository, tree: string, changes: FileChange[]): Promise<Snapshot> {
  const { git, scratch } = repository;
  const entries = changes.length === 0 ? [] : items(await git(["ls-tree", "-r", "-z", tree]));
  const files = entries.map((entry) => {
    const [, mode = "", id = "", path = ""] = /^(\d+) \w+ (\w+)\t(.*)$/s.exec(entry) ?? [];
    return { mode, id, path };
  });
  const byPath = new Map(files.map((file) => [decode(file.path), file]));
  const workspace = join(scratch, "project");
  await checkOut(repository, workspace, await forReading(repository, files, changes));
  return {
    workspace,
    has: (path) => byPath.has(path),
    async lineCount(path) {
      const file = byPath.get(path);
      const content = file && file.mode !== modes.submodule ? await git(["cat-file", "blob", file.id]) : "";
      return content && !isBinary(content) ? content.replace(/\n$/, "").split("\n").length : 0;
    },
  };
}

/** Leaves out secrets, and disarms whatever would make a tool skip a file or leave the copy. */
async function forReading({ git }: Repository, files: Version[], changes: FileChange[]): Promise<Version[]> {
  const changed = new Map(changes.map((change) => [change.path, change]));
  const readable: Version[] = [];
  for (let { mode, id, path } of files) {
    const change = changed.get(decode(path));
    if (mode === modes.submodule || change?.omitted === "secret" || isSecretPath(path)) continue;
    if (change?.hunks.flat().some(({ text }) => text.includes("\0"))) {
      const content = await git(["cat-file", "blob", id]);
      id = line(await git(["hash-object", "-w", "--stdin"], content.replaceAll("\0", "\\0")));
    }
    // With this mode, a link is a file that holds the link's text.
    readable.push({ mode: modes.file, id, path: path.replace(/(^|\/)\.gitignore$/i, "$&.inactive") });
  }
  return readable;
}

/** The copy is a repository because the tools search a folder such as node_modules only for files that git tracks. */
async function checkOut({ git, gitAt, format }: Repository, workspace: string, files: Version[]): Promise<void> {
  const gitDir = join(workspace, ".git");
  await mkdir(join(gitDir, "info"), { recursive: true });
  await git([
    `--git-dir=${gitDir}`,
    `--work-tree=${workspace}`,
    "init",
    "-q",
    "--template=",
    `--object-format=${format}`,
  ]);
  // This outranks the user's global ignore file.
  await writeFile(join(gitDir, "info/exclude"), "!*\n");
  const inCopy = gitAt(workspace, join(gitDir, "index"));
  await inCopy(["update-index", "-z", "--index-info"], listOf(files.map(indexEntry)));
  await inCopy(["checkout-index", "--all", "--force"]);
}
