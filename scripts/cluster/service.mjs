// A server as a child process that can be stopped, crashed and started again, and that never outlives its parent.
import { spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

export const HOST = "127.0.0.1";
const START_SECONDS = 60;

function isFree(port) {
  return new Promise((resolve) => {
    const probe = createServer().once("error", () => resolve(false));
    probe.listen(port, HOST, () => probe.close(() => resolve(true)));
  });
}

/** A free port below the ephemeral range, so that no outgoing connection takes it while its server is down. */
export async function freePort(taken = []) {
  for (;;) {
    const port = randomInt(20_000, 32_000);
    if (!taken.includes(port) && (await isFree(port))) return port;
  }
}

/** Sends `signal` to `child` if this process ends first. A pipe closes even on SIGKILL, which no handler would see. */
export function endWithParent(child, signal) {
  const script = 'read -r _ || kill -s "$0" "$1"';
  const guard = spawn("/bin/sh", ["-c", script, signal.replace("SIG", ""), String(child.pid)], {
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  guard.stdin.on("error", () => {});
  child.once("exit", () => guard.stdin.end("\n"));
}

/**
 * `launch(output)` spawns the server, writing to that file descriptor, and `answers()` says whether it is ready.
 * `signals.stop` asks it for a clean shutdown, and `signals.kill` ends it without one.
 */
export function service({ name, port, log, launch, answers, signals }) {
  let child;
  const running = () => child?.pid !== undefined && child.exitCode === null && child.signalCode === null;

  async function end(signal) {
    if (!running()) return;
    child.kill(signal);
    await once(child, "exit");
  }

  async function start() {
    if (running()) return;
    if (!(await isFree(port))) throw new Error(`${name} cannot start, because ${HOST}:${port} is in use.`);
    const output = openSync(log, "a");
    child = launch(output);
    closeSync(output);
    await once(child, "spawn");
    endWithParent(child, signals.kill);
    const deadline = Date.now() + START_SECONDS * 1000;
    while (running() && Date.now() < deadline) {
      if (await answers()) return;
      await sleep(100);
    }
    const problem = running() ? `did not answer within ${START_SECONDS} seconds` : "ended while starting";
    await end(signals.kill);
    throw new Error(`${name} ${problem}. The end of ${log}:\n${readFileSync(log, "utf8").slice(-1500)}`);
  }

  return {
    start,
    stop: () => end(signals.stop),
    kill: () => end(signals.kill),
    get pid() {
      return running() ? child.pid : undefined;
    },
  };
}

/** Whether a program exits with status 0. */
export async function succeeds(program, args, env) {
  const [code] = await once(spawn(program, args, { env, stdio: "ignore" }), "exit");
  return code === 0;
}
