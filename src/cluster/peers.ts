import { createRequire } from "node:module";
import { UsageError } from "../base/errors.ts";

/** The optional peers. They are some 200 MB, so only those who use a cluster install them. */
const forClients = ["pg", "@temporalio/client", "@temporalio/envconfig"];
const forWorkers = [...forClients, "@temporalio/worker", "@temporalio/workflow", "@temporalio/activity"];

function isInstalled(name: string): boolean {
  try {
    createRequire(import.meta.url).resolve(name);
    return true;
  } catch {
    return false;
  }
}

export function requirePeers(role: "client" | "worker"): void {
  const missing = (role === "worker" ? forWorkers : forClients).filter((name) => !isInstalled(name));
  if (missing.length === 0) return;
  throw new UsageError(
    "peers_missing",
    `${role === "worker" ? "A worker" : "Using a cluster"} needs packages that do not come with Vera. ` +
      `Install them beside it (with -g, if Vera is global):\n  npm install ${missing.join(" ")}`,
  );
}
