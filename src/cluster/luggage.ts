import { readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { findRepository, git, orNothing, toRaw } from "../workspace/git.ts";
import { trace, within } from "../workspace/paths.ts";
import { ignoredFolders, isSecretPath } from "../workspace/secret-files.ts";
import { outerPatterns, pinnedRules, pinRules, rulesText } from "../workspace/snapshots/ignore-rules.ts";
import { pathsIn } from "../workspace/snapshots/listing.ts";
import { Store } from "../workspace/snapshots/store.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import type { Snapshots } from "../workspace/types.ts";
import { lineOf } from "../workspace/worktree/user-git.ts";
import type { Origin } from "./itinerary.ts";

/** The name under which the luggage's ignore rules are pinned. */
export const luggageSeries = "all";

/** What travels of a project's folder: a snapshot that has the lessons too, and the folders that are empty. */
export class Luggage {
  readonly store: Store;
  readonly #snapshots: Snapshots;

  constructor(project: string, gitDir: string, leftOut: readonly string[] = []) {
    this.store = new Store(project, gitDir);
    this.#snapshots = openSnapshots(project, gitDir, { series: luggageSeries, leftOut, withLessons: true });
  }

  /** Pins the ignore rules as they are now. Otherwise those of the first `pack` stay in force. */
  async readRules(): Promise<void> {
    await pinRules(this.store, luggageSeries, await findRepository(this.store.root));
  }

  /** The ignore rules that do not travel as files. */
  outerRules(): Promise<string[]> {
    return outerPatterns(this.store.root, pinnedRules(this.store, luggageSeries) ?? []);
  }

  /** Whether a new file in this folder would travel. */
  async covers(folder: string): Promise<boolean> {
    const { store } = this;
    const path = join(store.root, folder);
    if (!within(store.root, path) || trace(path).real !== path || isSecretPath(`${folder}/file`)) return false;
    const rules = store.temporary();
    const text = await rulesText(store, pinnedRules(store, luggageSeries) ?? [], { leftOut: [], withLessons: true });
    writeFileSync(rules, text, "latin1");
    const question = ["-c", `core.excludesFile=${rules}`, "check-ignore", "--no-index", "--", join(path, "file")];
    return (await store.git(question).catch(orNothing)) === undefined;
  }

  async pack(): Promise<{ tree: string; folders: string[] }> {
    const tree = await this.#snapshots.take();
    const left = await this.#snapshots.strays(tree);
    const outside = left.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
    return { tree, folders: outside.flatMap((folder) => emptyFolders(this.store.root, folder) ?? []) };
  }

  async commit(tree: string, parents: readonly string[], message: string, signature = signatureOf()): Promise<string> {
    const args = ["commit-tree", tree, ...parents.flatMap((parent) => ["-p", parent])];
    const { dir, root } = this.store;
    return lineOf(await git(args, { cwd: root, env: { GIT_DIR: dir, ...signature }, input: toRaw(`${message}\n`) }));
  }
}

/** Those of `paths` that a tree does not hold. */
export async function lackedBy(store: Store, tree: string, paths: readonly string[]): Promise<string[]> {
  const held = new Set(await pathsIn(store, tree, paths.map(toRaw)));
  return paths.filter((path) => !held.has(toRaw(path)));
}

/** Git's variables for a commit that is the same whichever machine makes it. */
export function signatureOf(author?: Origin["author"], at = 0): NodeJS.ProcessEnv {
  const { name, email } = author ?? { name: "Vera", email: "vera@localhost" };
  const parts = Object.entries({ NAME: name, EMAIL: email, DATE: `@${Math.floor(at / 1000)} +0000` });
  const variables = ["AUTHOR", "COMMITTER"].flatMap((role) => parts.map(([part, is]) => [`GIT_${role}_${part}`, is]));
  return { ...Object.fromEntries(variables), GIT_CONFIG_NOSYSTEM: "1" };
}

/** The innermost folders of one that holds nothing but folders, and undefined for any other. */
function emptyFolders(root: string, folder: string): string[] | undefined {
  if (ignoredFolders.includes(basename(folder))) return undefined;
  try {
    const entries = readdirSync(join(root, folder), { withFileTypes: true });
    if (!entries.every((entry) => entry.isDirectory())) return undefined;
    const inner = entries.map(({ name }) => emptyFolders(root, join(folder, name)));
    return inner.includes(undefined) ? undefined : entries.length > 0 ? (inner.flat() as string[]) : [folder];
  } catch {
    // It cannot be read, or a command has just removed it.
    return undefined;
  }
}
