// The servers of a cluster, on loopback: PostgreSQL, Temporal's dev server and a bare git repository.
import { execFileSync, spawn } from "node:child_process";
import { accessSync, constants, existsSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { preparePostgres } from "./postgres.mjs";
import { freePort, HOST, service, succeeds } from "./service.mjs";

const DEBIAN_POSTGRES = "/usr/lib/postgresql";
const INSTALL = {
  temporal: "Temporal's command line is missing. Install `temporalio-cli` from conda-forge, and put it on PATH.",
  postgres: "PostgreSQL is missing. Install `postgresql` from Debian, or from conda-forge and put it on PATH.",
};

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The paths of `temporal` and `postgres`, with undefined for one that is not installed. */
export function findPrograms() {
  const onPath = (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES).sort((a, b) => b - a) : [];
  const debian = versions.map((version) => join(DEBIAN_POSTGRES, version, "bin"));
  const find = (name, folders) => folders.map((folder) => resolve(folder, name)).find(isProgram);
  return { temporal: find("temporal", onPath), postgres: find("postgres", [...onPath, ...debian]) };
}

function temporalServer(program, folder, { temporal: port, ui }) {
  const env = { HOME: folder, TEMPORAL_VERSION_CHECK_DISABLED: "1" };
  const args = ["server", "start-dev", "--ip", HOST, "--port", String(port)];
  args.push("--db-filename", join(folder, "temporal.db"), ...(ui ? ["--ui-port", String(ui)] : ["--headless"]));
  // Priorities hold within one partition of a queue, and one is enough for far more runs than this.
  for (const side of ["Read", "Write"]) args.push("--dynamic-config-value", `matching.numTaskqueue${side}Partitions=1`);
  const probe = ["workflow", "count", "--address", `${HOST}:${port}`, "--command-timeout", "5s"];
  return service({
    name: "Temporal",
    port,
    log: join(folder, "temporal.log"),
    launch: (output) => spawn(program, args, { env, detached: true, stdio: ["ignore", output, output] }),
    answers: () => succeeds(program, probe, env),
    signals: { stop: "SIGINT", kill: "SIGKILL" },
  });
}

/**
 * Starts the servers with their data under `folder`, reusing what is there, and resolves once they answer.
 * `ports` may give `temporal` and `postgres`, which default to free ones, and `ui`, which turns on Temporal's web UI.
 * `config` is the `cluster` section of Vera's config. Each server has `stop()`, `kill()` for a crash, and `start()`,
 * which brings the same data back on the same port.
 */
export async function startServers({ folder, ports = {} }) {
  const programs = findPrograms();
  const missing = Object.keys(INSTALL).filter((name) => !programs[name]);
  if (missing.length > 0) throw new Error(missing.map((name) => INSTALL[name]).join("\n"));

  const root = resolve(folder);
  mkdirSync(root, { recursive: true, mode: 0o700 });
  const gitRemote = join(root, "remote.git");
  execFileSync("git", ["init", "--quiet", "--bare", gitRemote], {
    env: { PATH: process.env.PATH },
  });

  const chosen = { ...ports };
  for (const name of ["temporal", "postgres"]) chosen[name] ??= await freePort(Object.values(chosen));
  const { url, server: postgres } = await preparePostgres(programs.postgres, root, chosen.postgres);
  const temporal = temporalServer(programs.temporal, root, chosen);
  async function stop() {
    await Promise.all([postgres.stop(), temporal.stop()]);
  }

  const failure = (await Promise.allSettled([postgres.start(), temporal.start()])).find(({ reason }) => reason);
  if (failure) {
    await stop();
    throw failure.reason;
  }
  return { config: { temporal: `${HOST}:${chosen.temporal}`, postgres: url, gitRemote }, postgres, temporal, stop };
}
