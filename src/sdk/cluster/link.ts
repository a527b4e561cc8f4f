import { messageOf, UsageError } from "../../base/errors.ts";
import type { GitRemote } from "../../cluster/git-remote.ts";
import { requirePeers } from "../../cluster/peers.ts";
import type { PostgresStore } from "../../cluster/postgres-store.ts";
import type { Signaller, TemporalSettings } from "../../cluster/temporal-client.ts";
import type { Setup } from "../setup.ts";

/** A process's connections to a cluster. Temporal's and git's are made when they are first needed. */
export interface Link {
  queue: string;
  store: PostgresStore;
  remote(): Promise<GitRemote>;
  temporal(): Promise<TemporalSettings>;
  /** Signals Temporal that a run is due. A failure only delays the run, so it is a warning, and gives false. */
  wake(runId: string, queue?: string): Promise<boolean>;
  /** True only where Temporal knows of no worker for the queue. It asks once. */
  isDeserted(): Promise<boolean>;
  close(): Promise<void>;
}

export interface LinkOptions {
  role: "client" | "worker";
  queue?: string | undefined;
  warn(text: string): void;
}

/** How long an outage is sat out. A worker may hold a result that would otherwise be lost. */
const patienceMs = { client: { database: 60_000, remote: 5000 }, worker: { database: 600_000, remote: 600_000 } };

function required({ config, untrusted }: Setup, key: "postgres" | "gitRemote"): string {
  const value = config.cluster?.[key];
  if (value) return value;
  const advice = untrusted?.ignored.includes("cluster")
    ? `${untrusted.file} is not trusted, so its cluster is ignored. Run \`vera trust\`.`
    : 'Add "cluster": { "temporal": "host:7233", "postgres": "postgres://…", "gitRemote": "…" } to it.';
  throw new UsageError("no_cluster", `The config has no cluster.${key}. ${advice}`);
}

export async function linkTo(setup: Setup, { role, warn, ...options }: LinkOptions): Promise<Link> {
  const { config, env, dir: cwd } = setup;
  const queue = options.queue ?? config.cluster?.queue ?? "vera";
  if (!/^[\w.-]{1,200}$/.test(queue))
    throw new UsageError("bad_option", "A queue's name has letters, digits, dots, hyphens and underscores only.");
  requirePeers(role);
  const [url, gitRemote] = [required(setup, "postgres"), required(setup, "gitRemote")];
  const [{ Database }, { migrate }, { PostgresStore }] = await Promise.all([
    import("../../cluster/database.ts"),
    import("../../cluster/migrations.ts"),
    import("../../cluster/postgres-store.ts"),
  ]);
  const database = new Database(url, patienceMs[role].database);
  await migrate(database).catch((error) => database.close().then(() => Promise.reject(error)));

  const client = () => import("../../cluster/temporal-client.ts");
  const temporal = async () => (await client()).temporalSettings(config.cluster?.temporal, env);
  let signaller: Promise<Signaller> | undefined;
  let asked = false;
  let remote: Promise<GitRemote> | undefined;

  async function wake(runId: string, on = queue): Promise<boolean> {
    try {
      signaller ??= temporal().then(async (settings) => new (await client()).Signaller(settings));
      await (await signaller).wake(runId, on);
      await store.noteSignalled(runId);
      return true;
    } catch (error) {
      warn(`${messageOf(error)} Run ${runId} is stored, and a worker will tell Temporal of it.`);
      return false;
    }
  }

  const store = new PostgresStore(database, { queue, onAsked: wake });
  return {
    queue,
    store,
    temporal,
    wake,
    async isDeserted() {
      if (asked) return false;
      asked = true;
      return (await (await signaller)?.hasWorkers(queue)) === false;
    },
    remote() {
      const settings = { remote: gitRemote, cwd, env, patienceMs: patienceMs[role].remote };
      remote ??= import("../../cluster/git-remote.ts").then(({ GitRemote }) => GitRemote.open(settings));
      return remote;
    },
    async close() {
      await signaller?.then((opened) => opened.close()).catch(() => {});
      await database.close();
    },
  };
}
