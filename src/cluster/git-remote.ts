import pRetry from "p-retry";
import { messageOf, StorageError, UsageError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { GitFailure, git } from "../workspace/git.ts";
import type { Store } from "../workspace/snapshots/store.ts";
import { isGitPlace, lineOf } from "../workspace/worktree/user-git.ts";
import { shownAddress } from "./address.ts";

export interface RemoteOptions {
  /** An address, a path from `cwd`, or the name of a remote of the repository there. */
  remote: string;
  cwd: string;
  /** For the user's credentials: their helpers, keys and agent. */
  env: NodeJS.ProcessEnv;
  /** How long a transfer outlasts an outage. */
  patienceMs: number;
}

const longestTransferMs = 30 * 60_000;
/** The remote was reached, and said no. Two pushes that only met at a lock are tried again. */
const refusal =
  /\[(remote )?rejected\](?! .*\((failed to update ref|cannot lock|reference already exists))|couldn't find remote ref/;

/** The repository through which workspaces travel. No ref on it is ever moved: one is made once, and later deleted. */
export class GitRemote {
  readonly shown: string;
  readonly #address: string;
  readonly #options: RemoteOptions;

  private constructor(address: string, options: RemoteOptions) {
    this.#address = address;
    this.#options = options;
    this.shown = shownAddress(address);
  }

  static async open(options: RemoteOptions): Promise<GitRemote> {
    const { remote, cwd } = options;
    const variables = Object.entries(options.env).filter(([name]) => !isGitPlace(name));
    const env = { ...Object.fromEntries(variables), LC_ALL: "C", GIT_TERMINAL_PROMPT: "0" };
    const address = lineOf(await git(["ls-remote", "--get-url", "--", remote], { cwd, env }));
    return new GitRemote(address, { ...options, env });
  }

  async requireReachable(): Promise<void> {
    await this.#git(undefined, ["ls-remote"], ["HEAD"], 0);
  }

  /** The commits that its branches and tags, and the refs under `also`, point to. */
  async tips(store: Store, also: string): Promise<string[]> {
    const listing = await this.#git(store, ["ls-remote"], ["refs/heads/*", "refs/tags/*", `${also}*`], 0);
    return listing.match(/^[0-9a-f]+/gm) ?? [];
  }

  async refsUnder(store: Store, prefix: string): Promise<string[]> {
    return (await this.#git(store, ["ls-remote"], [`${prefix}*`], 0)).match(/(?<=\t).+/g) ?? [];
  }

  /** Makes refs, each from its commit. One that is there already must be that very commit. */
  async create(store: Store, refs: Record<string, string>, signal?: AbortSignal): Promise<void> {
    const absent = Object.keys(refs).map((ref) => `--force-with-lease=${ref}:`);
    const specs = Object.entries(refs).map(([ref, commit]) => `${commit}:${ref}`);
    await this.#git(store, [...push, ...absent], specs, undefined, signal);
  }

  async remove(store: Store, refs: readonly string[]): Promise<void> {
    await this.#git(
      store,
      push,
      refs.map((ref) => `:${ref}`),
      0,
    );
  }

  /** Fetches a ref with `depth` generations of commits, and none of the history below them. */
  async fetch(store: Store, ref: string, depth: number, signal?: AbortSignal): Promise<void> {
    const quietly = ["--quiet", "--no-tags", "--no-auto-gc", "--no-recurse-submodules"];
    await this.#git(store, ["fetch", ...quietly, `--depth=${depth}`], [`+${ref}:refs/fetched`], undefined, signal);
  }

  async #git(
    store: Store | undefined,
    command: readonly string[],
    rest: readonly string[],
    maxRetryTime = this.#options.patienceMs,
    stop?: AbortSignal,
  ): Promise<string> {
    const { cwd, env } = this.#options;
    const transfer = () => {
      const signal = AbortSignal.any([AbortSignal.timeout(longestTransferMs), ...(stop ? [stop] : [])]);
      return git([...command, "--", this.#address, ...rest], { cwd, env: { ...env, GIT_DIR: store?.dir }, signal });
    };
    const isRefusal = (error: unknown) => error instanceof GitFailure && refusal.test(error.message);
    try {
      return await pRetry(transfer, {
        retries: Number.POSITIVE_INFINITY,
        minTimeout: 200,
        maxTimeout: 5000,
        maxRetryTime,
        shouldRetry: ({ error }) => !isRefusal(error),
        signal: stop,
      });
    } catch (cause) {
      const said = oneLine(messageOf(cause).replaceAll(this.#address, this.shown), 600);
      if (isRefusal(cause)) throw new UsageError("remote_refused", `${this.shown} refused a ${command[0]}: ${said}`);
      throw new StorageError("remote_failed", `Cannot use the cluster's git remote, ${this.shown}: ${said}`);
    }
  }
}

const push = ["push", "--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no"];
