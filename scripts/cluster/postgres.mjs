import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import * as fs from "node:fs";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { HOST, service, succeeds } from "./service.mjs";

const USER = "vera";
const ENV = { PATH: "/usr/bin:/bin", LC_ALL: "C" };

/** PostgreSQL refuses to run as root, so root runs it as `nobody`. */
function unprivilegedAccount() {
  if (process.getuid() !== 0) return undefined;
  const id = (flag) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }));
  return { uid: id("-u"), gid: id("-g") };
}

/** A PostgreSQL server that is not yet started, and its URL. Its data is created under `folder` on first use. */
export async function preparePostgres(program, folder, port) {
  const home = join(folder, "postgres");
  const account = unprivilegedAccount();
  const beside = (name) => join(dirname(fs.realpathSync(program)), name);
  // The account may be barred from the folders above `home`, such as /root, so it gets in by an open descriptor.
  const inHome = (name) => join(account && process.platform === "linux" ? "/proc/self/fd/3" : home, name);

  function launch(name, args, output) {
    const descriptor = fs.openSync(home, "r");
    const stdio = ["ignore", output, output, descriptor];
    const child = spawn(beside(name), args, { ...account, cwd: "/", env: ENV, detached: true, stdio });
    fs.closeSync(descriptor);
    return child;
  }

  async function create() {
    fs.rmSync(join(home, "unfinished"), { recursive: true, force: true });
    fs.mkdirSync(home, { recursive: true, mode: 0o700 });
    fs.writeFileSync(join(home, "password"), randomBytes(24).toString("hex"), { mode: 0o600 });
    if (account) for (const path of [home, join(home, "password")]) fs.chownSync(path, account.uid, account.gid);
    const settings = [
      `--username=${USER}`,
      `--pwfile=${inHome("password")}`,
      "--auth=scram-sha-256",
      "--encoding=UTF8",
    ];
    const initdb = launch("initdb", ["-D", inHome("unfinished"), ...settings], "pipe");
    initdb.stdout.resume();
    const [[code], complaint] = await Promise.all([once(initdb, "exit"), text(initdb.stderr)]).catch((error) => {
      if (!account || error.code !== "EACCES") throw error;
      throw new Error(`PostgreSQL refuses root, and "nobody" may not run ${program}. Install it outside /root.`);
    });
    if (code !== 0) throw new Error(`initdb could not create a database in ${home}:\n${complaint}`);
    fs.renameSync(join(home, "unfinished"), join(home, "data"));
  }

  if (!fs.existsSync(join(home, "data"))) await create();
  const address = ["-h", HOST, "-p", String(port)];
  const settings = ["-c", "unix_socket_directories=", "-c", "fsync=on"];
  return {
    url: `postgres://${USER}:${fs.readFileSync(join(home, "password"), "utf8")}@${HOST}:${port}/postgres`,
    server: service({
      name: "PostgreSQL",
      port,
      log: join(folder, "postgres.log"),
      launch: (output) => launch("postgres", ["-D", inHome("data"), ...address, ...settings], output),
      answers: () => succeeds(beside("pg_isready"), [...address, "-U", USER, "-d", "postgres"], ENV),
      // SIGQUIT ends all of its processes with no checkpoint, so the next start recovers from the write-ahead log.
      signals: { stop: "SIGINT", kill: "SIGQUIT" },
    }),
  };
}
