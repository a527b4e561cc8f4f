import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { commandOf } from "./programs.mjs";

const hungMs = 120_000;

/**
 * Calls `strike` at a random instant: mostly a moment after one of the run's next signs of work, which reaches every
 * part of a run on a machine of any speed, and otherwise by the clock alone, which also reaches start-up and replay.
 */
function atRandom({ activity }, { below, chance }, strike) {
  let signs = chance(0.2) ? 0 : 1 + below(8);
  const delay = signs === 0 ? below(800) : below(2 ** (1 + below(7)));
  let timer = signs === 0 ? setTimeout(strike, delay) : undefined;
  const count = () => {
    if (--signs === 0) timer = setTimeout(strike, delay);
  };
  activity.on("sign", count);
  return () => {
    clearTimeout(timer);
    activity.off("sign", count);
  };
}

/** Runs one process on the run. If there is a `strike`, it gets the process at a random instant, unless that ends first. */
export async function attempt(world, runId, dice, strike) {
  const { cwd, env, budget } = world;
  const child = spawn(process.execPath, commandOf(world, runId, budget), {
    cwd,
    env,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = Promise.all([text(child.stdout), text(child.stderr)]);
  const disarm = strike && atRandom(world, dice, () => strike(child));
  let hung = false;
  const timer = setTimeout(() => {
    hung = child.kill("SIGKILL");
  }, hungMs);
  const [code, signal] = await once(child, "exit");
  clearTimeout(timer);
  disarm?.();
  const [stdout, stderr] = await output;
  // A process that had ended before the signal came reports its exit code instead.
  return { code, killed: signal === "SIGKILL" && !hung, hung, stdout, stderr };
}
