// Starts a cluster on this machine for trying cluster mode, and runs until Ctrl-C. Its data is kept between starts.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { startServers } from "./cluster/servers.mjs";
import { freePort, HOST } from "./cluster/service.mjs";

const folder = fileURLToPath(new URL("../.cache/cluster", import.meta.url));
const portsFile = join(folder, "ports.json");
const configFile = join(folder, "config.json");

const read = (file) => (existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : {});
const write = (file, value) => writeFileSync(file, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600 });
const quoted = (path) => (/^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`);

async function main() {
  const ports = read(portsFile);
  const config = read(configFile);
  for (const name of ["temporal", "postgres", "ui"]) ports[name] ??= await freePort(Object.values(ports));
  const servers = await startServers({ folder, ports });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, servers.stop);
  write(portsFile, ports);
  write(configFile, { ...config, cluster: { ...config.cluster, ...servers.config } });

  console.log(`A local cluster is up, with its data and ports in ${folder}
Temporal's web UI is at http://${HOST}:${ports.ui}

Start a worker in a terminal that has your model's key, then submit a run from a project's folder:

  vera worker --config ${quoted(configFile)}
  vera run "…" --remote --config ${quoted(configFile)}

To leave out --config, copy that file's "cluster" section into ~/.vera/config.json. Ctrl-C stops the cluster.`);
}

await main().catch((error) => {
  console.error(error.message);
  process.exit(1);
});
