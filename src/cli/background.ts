import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setImmediate } from "node:timers/promises";
import type { Limits } from "../agent/budget.ts";
import { UsageError } from "../base/errors.ts";
import type { RunEvent } from "../sdk/events.ts";
import { isOver } from "../sdk/run-summary.ts";
import { Runs } from "../sdk/runs.ts";
import { exitCodes } from "./exit-codes.ts";
import { commandLine, type Invocation } from "./invocation.ts";
import { result, resultAsJson } from "./terminal.ts";

export const mustDetach = ({ flags }: Invocation): boolean => flags.background === true && !flags.detached;

/**
 * Runs a command as a process of its own, and passes its output on until its run is queued or going. It gives that
 * run's id, or the exit code if there came to be none.
 */
async function launch(
  args: readonly string[],
  show: (child: Record<"stdout" | "stderr", Readable>) => void,
): Promise<string | number> {
  const child = spawn(process.execPath, [...process.execArgv, process.argv[1] ?? "", "--detached", ...args], {
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const output = { stdout: child.stdout as Readable, stderr: child.stderr as Readable };
  show(output);
  const [news] = await Promise.race([once(child, "message"), once(child, "close")]);
  // What it wrote before that message may still be in the pipes.
  await setImmediate();
  for (const stream of Object.values(output)) stream.destroy();
  if (child.connected) child.disconnect();
  child.unref();
  return news ?? exitCodes.failed;
}

type Choices = Pick<Invocation["options"], "configFile" | "model" | "posture" | "sandbox" | "unattended"> & {
  note?: string | undefined;
  budget?: { [Unit in keyof Limits]?: number | undefined } | undefined;
};

function flagsFor({ note, configFile: config, model, posture, sandbox, unattended, budget = {} }: Choices): string[] {
  // The flags take neither zero nor a negative exponent.
  const limits = Object.entries(budget).map(([unit, amount]) => [
    `budget-${unit}`,
    amount === undefined
      ? amount
      : unit === "tokens"
        ? Math.max(Math.floor(amount), 1)
        : Math.max(amount, 1e-6).toFixed(6),
  ]);
  const values = [...Object.entries({ note, config, model, posture, sandbox }), ...limits];
  const flags = values.flatMap(([flag, value]) => (value === undefined ? [] : `--${flag}=${value}`));
  return unattended ? [...flags, "--unattended"] : flags;
}

/** Resumes a stopped run of the command line in the background. */
export async function continueDetached(runId: string, { cwd }: { cwd: string }, choices: Choices = {}): Promise<void> {
  let said = "";
  const news = await launch(
    ["resume", runId, "--background", `--dir=${cwd}`, ...flagsFor(choices)],
    ({ stdout, stderr }) => {
      stdout.resume();
      stderr.setEncoding("utf8").on("data", (text) => (said += text));
    },
  );
  if (typeof news === "string" || isOver((await new Runs({ cwd }).get(runId)).status)) return;
  const [, error] = /^error: (.*)/ms.exec(said) ?? [];
  throw new UsageError("not_resumed", error?.trim() ?? `Its process ended with exit code ${news}.`);
}

/** `--background` runs the same command again, detached. A mistake still shows here, with its exit code. */
export async function detach({ flags, options }: Invocation): Promise<number> {
  const news = await launch(process.argv.slice(2), ({ stdout, stderr }) => {
    stdout.pipe(process.stdout);
    stderr.pipe(process.stderr);
  });
  if (typeof news === "number") return news;
  const { runs, runId } = await Runs.find(news, options);
  const run = await runs.get(runId);
  if (flags.json) resultAsJson(run);
  else {
    result(`Run ${runId} is ${run.status} in the background.\n`);
    result(`Watch:    ${commandLine(`show ${runId} --follow`)}\nCancel:   ${commandLine(`cancel ${runId}`)}`);
  }
  return 0;
}

/** For the detached process. Given each event, it says whether there is still a terminal to tell. */
export function handOver(): (event?: RunEvent) => boolean {
  let runId: string | undefined;
  let detached = false;
  return (event) => {
    if (event?.type === "attempt") runId = event.runId;
    if (event?.type === "queue" && !detached) {
      detached = true;
      // The command that waits for this may have been stopped meanwhile.
      process.send?.(runId, () => {});
    }
    return !detached;
  };
}
