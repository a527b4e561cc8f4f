import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { codeOf } from "../base/errors.ts";
import { findRepository, fromRaw, items, orNothing, type Repository, toRaw } from "../workspace/git.ts";
import { isSecretPath } from "../workspace/secret-files.ts";
import { statOf } from "../workspace/snapshots/inventory.ts";
import { withIndex } from "../workspace/snapshots/read.ts";
import type { Store } from "../workspace/snapshots/store.ts";
import { lineOf, type UserGit, userGit } from "../workspace/worktree/user-git.ts";
import type { GitRemote } from "./git-remote.ts";
import { type Origin, refsOf } from "./itinerary.ts";
import { type Luggage, signatureOf } from "./luggage.ts";

/** Puts the submitter's tree on the remote. Their index, refs and objects are only read. */

/** A ref for each HEAD that was sent, by which the next submission knows that it need not send that history again. */
const heads = "refs/vera/heads/";

export interface Departure {
  runId: string;
  luggage: Luggage;
  remote: GitRemote;
  env: NodeJS.ProcessEnv;
  warn(text: string): void;
}

export async function depart({ runId, luggage, remote, env, warn }: Departure): Promise<Origin> {
  const { store } = luggage;
  const repository = await findRepository(store.root);
  const git = await userGit(repository?.top ?? store.root, env);
  const head = repository && (await borrow(store, repository, git));
  const gathering = [luggage.pack(), remote.tips(store, heads), authorOf(git), luggage.outerRules()] as const;
  // The caller removes the store after a failure, so nothing may still be writing to it.
  await Promise.allSettled(gathering);
  const [{ tree, folders }, tips, author, ignored] = await Promise.all(gathering);
  const commit = (tree: string, parents: string[], message: string) =>
    luggage.commit(tree, parents, `${message}\n\nVera-Run: ${runId}`, signatureOf(author, Date.now()));

  async function send(from: Pick<Origin, "head" | "start" | "prefix" | "sharesHistory">): Promise<Origin> {
    const ref = `${refsOf(runId)}0`;
    const checkpoint = {
      ref,
      tree,
      commit: await luggage.commit(tree, [from.start], "The workspace as it was submitted"),
      depth: from.start === from.head ? 2 : 3,
    };
    await remote.create(store, { [ref]: checkpoint.commit, ...(from.sharesHistory && { [heads + head]: from.head }) });
    return { ...from, author, checkpoint, folders, ignored };
  }

  if (repository && repository.top !== store.root)
    warn(`Only ${store.root} goes to the worker. For the whole repository, start from ${repository.top}.`);
  if (repository && head) {
    const secret = await secretIn(store, head, tips);
    const prefix = repository.top === store.root ? "" : `${relative(repository.top, store.root)}/`;
    const uncommitted = secret ? undefined : await withUncommitted(store, git, { head, tree, prefix });
    const start = uncommitted ? await commit(uncommitted, [head], "Add the changes that were uncommitted") : head;
    const sent = secret ? undefined : await send({ head, start, prefix, sharesHistory: true }).catch(unlessRefused);
    if (sent) return sent;
    const why = secret ? `it holds the secret file ${secret}` : "the remote does not take it, as with a shallow clone";
    warn(`Your history stays here, since ${why}. So the result's branch will share none with yours.`);
  }
  const root = await commit(tree, [], "Add the files that the run began with");
  return send({ head: root, start: root, prefix: "", sharesHistory: false });
}

const unlessRefused = (error: unknown) => (codeOf(error) === "remote_refused" ? undefined : Promise.reject(error));

/** Lets the store read the repository's objects, and gives its HEAD if the project is committed there. */
async function borrow(store: Store, { top, commonDir }: Repository, git: UserGit): Promise<string | undefined> {
  const head = await git(["rev-parse", "--verify", "--quiet", "HEAD^{commit}"]).then(lineOf, orNothing);
  // Snapshots are SHA-1, and cannot descend from a repository of another format.
  if (head?.length !== 40) return undefined;
  if ((await git(["cat-file", "-t", `${head}:${relative(top, store.root)}`]).catch(orNothing)) !== "tree\n")
    return undefined;
  mkdirSync(join(store.dir, "objects/info"), { recursive: true });
  store.write("objects/info/alternates", `${join(commonDir, "objects")}\n`);
  if (existsSync(join(commonDir, "shallow"))) store.write("shallow", readFileSync(join(commonDir, "shallow"), "utf8"));
  return head;
}

async function authorOf(git: UserGit): Promise<Origin["author"]> {
  const identity = await git(["-c", "user.useConfigOnly=true", "var", "GIT_AUTHOR_IDENT"]).catch(orNothing);
  const [, name, email] = /^(.+) <(.*)>/.exec(fromRaw(identity ?? "")) ?? [];
  return name && email ? { name, email } : undefined;
}

/** A secret file in any commit that the remote does not have yet. */
async function secretIn(store: Store, head: string, tips: readonly string[]): Promise<string | undefined> {
  const added = ["log", "--format=", "--name-only", "-z", "-m", "--no-renames", "--diff-filter=d"];
  const input = [head, ...tips.map((tip) => `^${tip}`), ""].join("\n");
  return items(fromRaw(await store.git([...added, "--ignore-missing", "--stdin"], { input }))).find(isSecretPath);
}

/** HEAD's tree with the project's uncommitted changes, as far as the snapshot `tree` has them. Undefined if it has none. */
async function withUncommitted(
  store: Store,
  git: UserGit,
  { head, tree, prefix }: { head: string; tree: string; prefix: string },
): Promise<string | undefined> {
  const status = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--", "."];
  const paths = items(await git(status, { cwd: store.root })).map((entry) => entry.slice(3 + toRaw(prefix).length));
  if (paths.length === 0) return undefined;
  // Each item is `<mode> blob <id>\t<path>`.
  const held = new Map(
    items(await store.git(["ls-tree", "-r", "-z", tree])).map((item) => [item.slice(53), item.slice(0, 52)]),
  );
  const entries = paths.flatMap((path) => {
    const entry = held.get(path) ?? (statOf(store.root, path) ? undefined : `0 ${"0".repeat(40)}`);
    return entry ? `${entry}\t${toRaw(prefix)}${path}\0` : [];
  });
  if (entries.length === 0) return undefined;
  return withIndex(store, async (index) => {
    await store.git(["read-tree", head], { index });
    await store.git(["update-index", "-z", "--index-info"], { index, input: entries.join("") });
    return lineOf(await store.git(["write-tree"], { index }));
  });
}
