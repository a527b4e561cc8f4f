import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { recent } from "../../base/recent.ts";
import { type GitOptions, git } from "../git.ts";

/** Written afresh by each process, so that a copy which came with a clone decides nothing. */
const fixedFiles = {
  ".gitignore": "*\n",
  HEAD: "ref: refs/heads/unused\n",
  config: `[core]
repositoryFormatVersion = 0
fileMode = true
quotePath = false
protectNTFS = false
compression = 1
[index]
version = 4
skipHash = true
`,
  // This outranks the workspace's attributes: bytes are stored as they are, and no file can opt out of a diff.
  "info/attributes": "* -text -filter -ident !eol !working-tree-encoding !diff\n",
};

/** Without the padding, glibc hands zlib's buffers back to the kernel after every file. */
const fixedVariables = { GIT_CONFIG_NOSYSTEM: "1", MALLOC_TOP_PAD_: String(2 ** 24) };

const abandonedMs = 60 * 60 * 1000;

/**
 * The private git directory. It has no lock: git works on temporary files with unique names, and whatever is shared is
 * replaced by a rename.
 */
export class Store {
  readonly root: string;
  readonly dir: string;
  readonly #answers = recent<string>(6);

  constructor(root: string, dir: string) {
    this.root = root;
    this.dir = dir;
    for (const folder of ["objects", "refs", "info", "tmp"]) mkdirSync(join(dir, folder), { recursive: true });
    for (const [name, content] of Object.entries(fixedFiles)) this.write(name, content);
    for (const name of readdirSync(join(dir, "tmp"))) {
      const file = join(dir, "tmp", name);
      const changed = lstatSync(file, { throwIfNoEntry: false })?.ctimeMs ?? 0;
      if (Date.now() - changed > abandonedMs) rmSync(file, { force: true });
    }
  }

  /** A path that nothing else uses. */
  temporary(): string {
    return join(this.dir, "tmp", randomUUID());
  }

  write(name: string, content: string): void {
    const file = this.temporary();
    writeFileSync(file, content);
    renameSync(file, join(this.dir, name));
  }

  /** For a command whose answer never changes, as one that reads only trees and blobs. */
  ask(args: readonly string[]): Promise<string> {
    return this.#answers(args.join("\0"), () => this.git(args));
  }

  /** Without `index`, git sees an empty one. */
  git(args: readonly string[], options: Partial<GitOptions> & { index?: string } = {}): Promise<string> {
    const { cwd = this.root, index = this.temporary() } = options;
    const env = { GIT_DIR: this.dir, GIT_WORK_TREE: cwd, GIT_INDEX_FILE: index, ...fixedVariables };
    return git(args, { ...options, cwd, root: this.root, env });
  }
}
