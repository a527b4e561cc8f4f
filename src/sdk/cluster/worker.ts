import { mkdirSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, UsageError } from "../../base/errors.ts";
import { veraHome } from "../../catalog/home.ts";
import { clearBerths } from "../../cluster/berth.ts";
import { longestTimerMs } from "../../journal/clock.ts";
import { Casting } from "../casting.ts";
import { shielded } from "../events.ts";
import { anchored } from "../goal-options.ts";
import { routeFor } from "../model-choice.ts";
import { chosen, configuredPermissions } from "../permissions.ts";
import { requireKnown, runtimeOptions, type Setup, setUp } from "../setup.ts";
import { linkTo } from "./link.ts";
import type { ClusterWorker, WorkerOptions } from "./options.ts";
import type { Post } from "./remote-attempt.ts";
import { takeShift } from "./shift.ts";

const mostConcurrent = 1000;
const roundMs = 2000;
/** Folders of dead workers are looked for once in this many rounds. */
const roundsPerClearing = 300;

export async function openWorker(given: WorkerOptions): Promise<ClusterWorker> {
  const own = ["queue", "concurrency", "workflows", "tools", "unattended", "onLog"] as const;
  requireKnown(given, [...runtimeOptions.filter((option) => option !== "project"), ...own]);
  const options = anchored(given);
  const { concurrency = 4 } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > mostConcurrent)
    throw new UsageError("bad_option", `The concurrency must be a whole number from 1 to ${mostConcurrent}.`);
  const names = (options.workflows ?? []).map(({ name }) => name);
  const twice = names.find((name, at) => names.indexOf(name) < at);
  if (twice) throw new UsageError("bad_workflow", `Two of the worker's workflows are named "${twice}".`);

  const log = shielded(options.onLog);
  const setup = await setUp(options);
  setup.warnings.forEach(log);
  const folder = join(veraHome(options.env), "worker");
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const permissions = chosen(configuredPermissions(setup, "auto"), options);
  const casting = new Casting(setup, permissions, options.tools, { root: folder });
  casting.warn = log;
  const link = await linkTo(setup, { role: "worker", queue: options.queue, warn: log });
  const [draining, cuttingOff] = [new AbortController(), new AbortController()];
  const post: Post = {
    name: `${process.pid}@${hostname()}`,
    options: { ...options, env: withoutClusterSecrets(setup) },
    link,
    folder,
    drain: draining.signal,
    cutOff: cuttingOff.signal,
    log,
    async notify(run) {
      const { notify: line } = setup.config;
      if (line) await (await import("../notify.ts")).sendNotice(line, casting, run);
    },
  };
  try {
    await requireModels(setup);
    await Promise.all([requireSandbox(casting), link.remote().then((remote) => remote.requireReachable())]);
    const { name } = post;
    const { queue } = link;
    const advance = (runId: string) => takeShift(post, runId).catch((error) => tellFailure(post, runId, error));
    const { poll } = await import("../../cluster/temporal-worker.ts");
    const polling = await poll({ settings: await link.temporal(), name, queue, concurrency, advance, warn: log });
    const rounds = makeRounds(post);
    const done = polling.done.finally(async () => {
      draining.abort();
      await link.close();
      await rounds;
    });
    const drain: ClusterWorker["drain"] = ({ seconds = 300 } = {}) => {
      polling.stop();
      draining.abort();
      setTimeout(() => cuttingOff.abort(), Math.min(seconds * 1000, longestTimerMs)).unref();
      return done;
    };
    return { name, queue, concurrency, done, drain };
  } catch (error) {
    await link.close();
    throw error;
  }
}

function tellFailure({ log }: Post, runId: string, error: unknown): never {
  if (codeOf(error) !== "handed_over" && codeOf(error) !== "run_locked") log(`Run ${runId}: ${messageOf(error)}`);
  throw error;
}

/** A worker with no model, key or price would take the team's runs only to fail them. */
async function requireModels(setup: Setup): Promise<void> {
  const { planner, worker, challenger } = setup.config.roles;
  for (const model of [planner, worker, challenger]) if (typeof model !== "object") await routeFor(setup, { model });
}

/** Checks are run unasked, so with no sandbox any submitter could read the worker's keys. */
async function requireSandbox({ workspace }: Casting): Promise<void> {
  const { kind, detail } = await workspace.shell.sandbox();
  if (kind !== "unavailable") return;
  const advice = "Where the worker's container is itself the boundary, start it with --sandbox off.";
  throw new UsageError("no_sandbox", `A worker runs other people's commands, and has no sandbox. ${detail} ${advice}`);
}

/** The variables that runs may inherit. Provider keys are withheld further down. */
function withoutClusterSecrets({ env, config }: Setup): NodeJS.ProcessEnv {
  const { postgres = "" } = config.cluster ?? {};
  const isSecret = (name: string, value = "") => /^(TEMPORAL_|PGPASSWORD$)/.test(name) || value.includes(postgres);
  return Object.fromEntries(Object.entries(env).filter(([name, value]) => !isSecret(name, value)));
}

/** Signals the runs whose signal was lost, and clears up after dead workers. */
async function makeRounds({ link, folder, drain, log }: Post): Promise<void> {
  let lastFailure: string | undefined;
  for (let round = 0; !drain.aborted; round++) {
    try {
      if (round % roundsPerClearing === 0) await clearBerths(folder);
      await Promise.all((await link.store.unsignalled(link.queue)).map((runId) => link.wake(runId)));
      lastFailure = undefined;
    } catch (error) {
      if (!lastFailure && !drain.aborted) log(messageOf(error));
      lastFailure = messageOf(error);
    }
    await sleep(roundMs, undefined, { signal: drain }).catch(() => {});
  }
}
