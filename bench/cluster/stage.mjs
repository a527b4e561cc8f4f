// Everything that one measurement needs, made afresh so that none inherits another's data.
import { fork } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { connectCluster } from "../../dist/index.js";
import { startServers } from "../../scripts/cluster/servers.mjs";
import { writeFiles } from "../../scripts/workflows/scratch.mjs";
import { Fleet } from "./fleet.mjs";
import { projectFiles } from "./job.mjs";

async function startModel(latencyMs) {
  const child = fork(new URL("model.mjs", import.meta.url), [String(latencyMs)], { env: {} });
  const [settings] = await once(child, "message");
  const model = { settings, pid: child.pid, calls: 0, stop: () => child.kill() };
  child.on("message", () => model.calls++);
  return model;
}

/** Gives `work` the servers, the model, a fleet with no workers yet, and clients of Vera and of Temporal. */
export async function onStage({ latencyMs, concurrency }, work) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "vera-bench-")));
  const undo = [() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 })];
  const held = (thing, release) => {
    undo.unshift(() => thing[release]());
    return thing;
  };
  try {
    const servers = held(await startServers({ folder: join(folder, "servers") }), "stop");
    const model = held(await startModel(latencyMs), "stop");
    const config = { cluster: servers.config, sandbox: "off", ...model.settings };
    const fleet = held(new Fleet({ folder, config, concurrency }), "stop");

    const cwd = join(folder, "project");
    writeFiles(cwd, projectFiles);
    const env = { PATH: process.env.PATH, HOME: mkdtempSync(join(folder, "submitter-")) };
    const cluster = held(await connectCluster({ cwd, env, config: { cluster: servers.config } }), "close");
    const connection = held(await Connection.connect({ address: servers.config.temporal }), "close");
    return await work({ servers, model, fleet, cluster, temporal: new Client({ connection }) });
  } finally {
    for (const step of undo) await step();
  }
}
