import { randomUUID } from "node:crypto";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { findPrograms, startServers } from "../../scripts/cluster/servers.mjs";
import { startProvider } from "../../src/testing/index.ts";
import { apiKey, builtCommand, launch } from "./cli.ts";
import { files, honestScript } from "./goal.ts";
import { lacks } from "./needs.ts";
import { git, repository, scratch, writeFiles } from "./scratch.ts";

export const lacksServers = () => Object.entries(findPrograms()).some(([name, path]) => lacks(name, path ?? ""));

/** Real servers for the tests of one `describe`. The object is filled before the first of them. */
export function useServers() {
  const servers = {};
  let folder = "";
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), "vera-cluster-test-"));
    chmodSync(folder, 0o711);
    Object.assign(servers, await startServers({ folder }));
  });
  afterAll(async () => {
    await servers.stop?.();
    rmSync(folder, { recursive: true, force: true });
  });
  return servers;
}

export async function sql(url, text, values) {
  const client = new pg.Client(url);
  await client.connect();
  return client
    .query(text, values)
    .then(({ rows }) => rows)
    .finally(() => client.end());
}

/** The address of a new, empty database. */
export async function newDatabase({ config }) {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await sql(config.postgres, `create database ${name}`);
  return Object.assign(new URL(config.postgres), { pathname: name }).href;
}

export const yaml = (steps, more = {}) => ({
  ".vera/workflows/job.yaml": JSON.stringify({ name: "job", ...more, steps }),
});

/**
 * A submitter and any number of workers, each a process of the built command with a home of its own. They have a
 * database, a queue and a git remote to themselves, and only the workers have a model and its key.
 */
export async function team(servers, script = {}, { cwd = repository(files), config } = {}) {
  const provider = await startProvider({ script: { ...honestScript(), ...script }, apiKey });
  onTestFinished(() => provider.close());
  const gitRemote = scratch();
  git(gitRemote, "init", "-q", "--bare");
  const cluster = { ...servers.config, postgres: await newDatabase(servers), gitRemote, queue: randomUUID() };
  const homeWith = (settings) => scratch({ ".vera/config.json": JSON.stringify({ cluster, ...settings }) });
  const env = { PATH: process.env.PATH, HOME: homeWith(config) };
  const start = (args, options) => launch([...builtCommand, ...args], { cwd, env, ...options });
  const vera = (...args) => start([...args, "--remote"]).done;

  function startWorker({ args = [], config, env } = {}) {
    const HOME = homeWith({
      providers: { mock: provider.config("openai-chat", { apiKeyEnv: "MOCK_KEY" }) },
      model: "mock/worker",
      roles: { planner: "mock/planner", challenger: "mock/challenger" },
      sandbox: "off",
      ...config,
    });
    const { child, done } = start(["worker", ...args], {
      cwd: HOME,
      env: { PATH: process.env.PATH, HOME, MOCK_KEY: apiKey, ...env },
    });
    const worker = { child, done, home: HOME, log: "" };
    child.stderr.on("data", (text) => (worker.log += text));
    return worker;
  }

  const records = async (runId) =>
    (await sql(cluster.postgres, "select record from vera.records where run_id = $1 order by position", [runId])).map(
      ({ record }) => JSON.parse(record),
    );

  return {
    cwd,
    env,
    cluster,
    provider,
    start,
    vera,
    records,
    startWorker,
    add: (more) => writeFiles(cwd, more),
    remote: (...args) => git(gitRemote, ...args),
    async worker(options) {
      const worker = startWorker(options);
      await expect.poll(() => worker.log, { timeout: 60_000 }).toContain("is taking runs");
      return worker;
    },
    async submit(...args) {
      const { json, stderr } = await vera(...args, "--background", "--json");
      expect(json.runId, stderr).toBeTypeOf("string");
      return json.runId;
    },
    /** The run once it has ended or parked. */
    settled: async (runId) => (await vera("show", runId, "--follow", "--json")).json,
    /** The one of `workers` that took the run on last. */
    async holderAmong(workers, runId) {
      const { data } = (await records(runId)).findLast(({ kind }) => kind === "worker");
      return workers.find(({ child }) => data.name.startsWith(`${child.pid}@`));
    },
  };
}
